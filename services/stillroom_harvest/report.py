"""What a harvest is asked to do, how far it is, and what it found."""

from dataclasses import dataclass, field
from typing import Literal

from stillroom.model.harvest import Run
from stillroom_harvest.findings import FileProblem


@dataclass(frozen=True)
class Options:
    user: str
    user_is_named: bool = False
    """Whether someone chose the user, which a file of many people's chats needs."""
    user_per_record: bool = False
    dry_run: bool = False
    afresh: bool = False
    limit: int | None = None
    """The most sessions to add to."""
    notes: str | None = None
    unpack_limit: int = 1000 << 20


@dataclass
class TranscriptReport:
    """A file, and what was new in it."""

    path: str
    size: int
    state: Literal["new", "grown", "changed"]
    format: str | None = None
    sessions: int = 0
    messages: int = 0


@dataclass(frozen=True)
class Progress:
    bytes_read: int
    bytes_in_all: int
    sent: int
    searchable: int


@dataclass
class HarvestReport:
    run: Run
    transcripts: list[TranscriptReport] = field(default_factory=list)
    """Those that had something new."""
    problems: list[FileProblem] = field(default_factory=list)
    warnings: list[FileProblem] = field(default_factory=list)
    limited: bool = False
    """Whether `limit` left something for a later run."""
    stopped_by: str | None = None
    """Why the run ended early."""
