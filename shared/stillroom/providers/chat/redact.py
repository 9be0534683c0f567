"""What is taken out of a text before a model reads it."""

from stillroom.remember.echo import echo_spans
from stillroom.remember.secrets import secret_spans

REMOVED = "[removed]"


def redacted(text: str) -> str:
    """The text with a mark in place of each secret and each echo of our own context block."""
    pieces: list[str] = []
    position = 0
    for start, end in sorted([*secret_spans(text), *echo_spans(text)]):
        if start >= position:
            pieces += [text[position:start], REMOVED]
        position = max(position, end)
    return "".join(pieces) + text[position:]
