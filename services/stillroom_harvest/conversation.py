"""What every reader gives."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from stillroom.model.fields import MAX_ID_CHARACTERS, digest, read_time

Speaker = Literal["user", "assistant"]
RawTime = str | float | None


@dataclass(slots=True)
class TranscriptTurn:
    id: str
    role: Speaker
    text: str
    time: RawTime
    """As the file has it. Parsing waits until the turn proves to be new."""
    record: int
    name: str | None = None
    pieces: "list[TranscriptTurn] | None" = None
    """The log entries that it was merged from, if several."""


@dataclass(slots=True)
class Transcript:
    """A conversation, or the next stretch of a long one."""

    id: str
    turns: list[TranscriptTurn] = field(default_factory=list)
    title: str | None = None
    project: str | None = None
    started: RawTime = None
    origin: str | None = None
    """Equal for conversations that may repeat each other's turns under other ids."""
    original: bool = False
    """True where the file says that it copies no other conversation's turns."""


def merged(pieces: list[TranscriptTurn]) -> TranscriptTurn:
    first = pieces[0]
    if len(pieces) == 1:
        return first
    text = "\n\n".join(piece.text for piece in pieces)
    return TranscriptTurn(first.id, first.role, text, first.time, first.record, pieces=pieces)


def moment(time: RawTime) -> datetime | None:
    try:
        return None if time is None else read_time(time)
    except ValueError:
        return None


def well_formed(text: str) -> str:
    """A log may cut an emoji in half, and the half cannot be stored."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def as_id(value: str) -> str:
    """The value itself wherever the gateway takes it as an id."""
    return value if 0 < len(value) <= MAX_ID_CHARACTERS and well_formed(value) == value else digest(value)
