"""What is taken out of a text before a model reads it."""

from stillroom.remember.secrets import secret_spans
from stillroom.remember.unspoken import unspoken_spans

REMOVED = "[removed]"


def redacted(text: str, role: str = "user") -> str:
    """The text with a mark in place of each secret and each part that nobody said."""
    pieces: list[str] = []
    position = 0
    for start, end in sorted([*secret_spans(text), *unspoken_spans(text, role)]):
        if start >= position:
            pieces += [text[position:start], REMOVED]
        position = max(position, end)
    return "".join(pieces) + text[position:]
