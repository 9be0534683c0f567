"""Reads the files that tell the LLM extractor about the user's projects, people and recent work."""

import json
from collections.abc import Sequence
from pathlib import Path

from stillroom.errors import SetupError
from stillroom.model.harvest import MAX_NOTES_CHARACTERS

_MOST_BYTES = 4 * MAX_NOTES_CHARACTERS + 4


def read_notes(paths: Sequence[Path]) -> str | None:
    """None if no file is given, which leaves the stack's notes as they are."""
    if not paths:
        return None
    notes = "\n\n".join(filter(None, map(_text, paths)))
    if len(notes) > MAX_NOTES_CHARACTERS:
        raise _too_long()
    return notes


def _text(path: Path) -> str:
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
        if len(data) > _MOST_BYTES:
            raise _too_long()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise SetupError(f"The notes in {path} cannot be read ({error.strerror}). Name a text file.") from None
    except UnicodeDecodeError:
        raise SetupError(f"The notes in {path} are not UTF-8 text. Save them as UTF-8.") from None
    return text.replace("\r\n", "\n").strip()


def _too_long() -> SetupError:
    return SetupError(f"The notes are over the limit of {MAX_NOTES_CHARACTERS:,} characters in all. Shorten them.")
