"""The interface of a reader, and what the readers of logs share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from stillroom.model.fields import digest
from stillroom_harvest.conversation import Transcript, TranscriptTurn
from stillroom_harvest.findings import Findings
from stillroom_harvest.records import Entry, Record

Mark = tuple[str | None, ...]

STRETCH_TURNS = 1000
STRETCH_CHARACTERS = 1 << 21
MOST_REMEMBERED = 100_000
"""How far back a reader looks for a repeat in a file. The stack catches those that lie further apart."""


class Reread(Exception):
    """What was added to a log changes the meaning of what came before, so it must be read from its start."""


class FormatReader(ABC):
    name: ClassVar[str]
    many_people: ClassVar[bool] = False
    """Whether one file may hold the chats of many people."""

    def __init__(self, findings: Findings, state: dict[str, Any]) -> None:
        self.findings = findings
        self.skipped = findings.skipped
        self.state = state
        """What is needed to go on where this read ends. The stack keeps it, so it holds no text."""
        self.record = 0
        self.ready: list[Transcript] = []

    @staticmethod
    @abstractmethod
    def recognises(entry: Entry) -> bool: ...

    @abstractmethod
    def take(self, entry: Entry) -> None:
        """Reads one record, and puts what is complete in `ready`."""

    def finish(self) -> Iterator[Transcript]:
        """What is left at the end of the file."""
        return iter(())

    def marks(self, conversation: Transcript, turn: TranscriptTurn) -> tuple[Mark, ...]:
        """What knows the turn again where it comes back with another id or in another conversation."""
        return ()

    def read(self, records: Iterable[Record]) -> Iterator[Transcript]:
        take, ready = self.take, self.ready
        for self.record, entry in records:
            try:
                take(entry)
            except (AttributeError, LookupError, TypeError, ValueError):
                self.findings.fault(f"record {self.record}: not shaped like a {self.name} record; repair or remove it")
            if ready:
                yield from ready
                ready.clear()
        yield from self.finish()


class LogReader(FormatReader):
    """Reads a file that is one session, of any length, and gives it in stretches."""

    def __init__(self, findings: Findings, state: dict[str, Any]) -> None:
        super().__init__(findings, state)
        self.title: str | None = None
        self._turns: list[TranscriptTurn] = []
        self._characters = 0

    def add(self, turn: TranscriptTurn) -> None:
        self._turns.append(turn)
        self._characters += len(turn.text)
        if self._characters > STRETCH_CHARACTERS or len(self._turns) == STRETCH_TURNS:
            self.cut()

    def cut(self) -> None:
        if not self._turns:
            return
        state, first = self.state, self._turns[0]
        if not state.get("session"):  # a log that lost its header
            state["session"] = f"{self.name}-{digest(str(first.time), first.text)}"
        about = self.title, state.get("project"), state.get("started"), state.get("origin"), bool(state.get("original"))
        self.ready.append(Transcript(state["session"], self._turns, *about))
        self._turns, self._characters = [], 0

    def finish(self) -> Iterator[Transcript]:
        self.cut()
        yield from self.ready

    def replay(self, turns: Iterable[TranscriptTurn]) -> Iterator[Transcript]:
        for turn in turns:
            self.add(turn)
            if self.ready:
                yield self.ready.pop()
        self.cut()
        yield from self.ready


def string(value: object) -> str | None:
    return value if isinstance(value, str) and value else None
