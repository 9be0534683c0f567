"""What is taken out of a text before a model reads it."""

from stillroom.remember.secrets import secrets_after
from stillroom.remember.unspoken import unspoken_spans

REMOVED = "[removed]"


def redacted(text: str, role: str = "user", previous: str = "") -> str:
    """The text with a mark in place of each secret and each part that nobody said.

    `previous` is the turn before it, which may give a secret away.
    """
    pieces: list[str] = []
    position = 0
    for start, end in sorted([*secrets_after(previous, text), *unspoken_spans(text, role)]):
        if start >= position:
            pieces += [text[position:start], REMOVED]
        position = max(position, end)
    return "".join(pieces) + text[position:]
