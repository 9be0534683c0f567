"""Makes stored text fit for a terminal. A memory may hold anything, and a terminal obeys what it is sent."""

import re

_SEQUENCE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # colours and cursor movements
    r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90-\x9f\n]*(?:\x07|\x1b\\|\x9c)"  # titles, links, clipboard
)
# Control characters but tab and line feed, overrides of the writing direction, and halves of surrogate pairs.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: object) -> str:
    """The text without escape sequences and control characters. Lines and tabs stay."""
    return _CONTROL.sub("", _SEQUENCE.sub("", str(text)))


def one_line(text: object, width: int | None = None) -> str:
    line = " ".join(safe(text).split())
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def safe_json(document: str) -> str:
    """JSON that reads back the same, with what a terminal would obey written as escapes."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", document)
