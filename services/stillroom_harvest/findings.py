"""What reading a file turned up besides its turns."""

from collections import Counter
from dataclasses import dataclass, field

from stillroom.errors import StillroomError

_MOST_FAULTS = 5


class Unreadable(StillroomError):
    """The rest of a file cannot be read. The text gives the place, the cause and the remedy."""


class NotATranscript(Unreadable):
    """The file is of no known format."""


@dataclass(frozen=True)
class FileProblem:
    file: str
    message: str
    """The place, the cause and the remedy."""

    @classmethod
    def of(cls, file: object, error: OSError) -> "FileProblem":
        return cls(str(file), f"{(error.strerror or 'cannot be read').lower()}; check the path and its permissions")

    def __str__(self) -> str:
        return f"{self.file}: {self.message}."


@dataclass
class Findings:
    skipped: Counter[str] = field(default_factory=Counter)
    """What was left out, by reason."""
    faults: list[str] = field(default_factory=list)
    """Broken places that reading went past."""
    warnings: list[str] = field(default_factory=list)

    def fault(self, text: str) -> None:
        self.skipped["broken record"] += 1
        if len(self.faults) < _MOST_FAULTS:
            self.faults.append(text)

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)
