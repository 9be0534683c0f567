"""pi's session logs. From version 2 a log is a tree, and the branch that ends in its last entry counts."""

from array import array
from collections.abc import Iterator
from typing import Any
from zlib import crc32

from stillroom_harvest.conversation import Transcript, TranscriptTurn
from stillroom_harvest.findings import Findings
from stillroom_harvest.projects import project_of
from stillroom_harvest.readers.base import LogReader, Mark, Reread, string
from stillroom_harvest.readers.spool import Spool
from stillroom_harvest.readers.text import (
    ABANDONED,
    BOOKKEEPING,
    INJECTED,
    TOOL_TRAFFIC,
    UNKNOWN_ROLE,
    Tags,
    count_wordless,
    texts_of,
)
from stillroom_harvest.records import Entry

_EXPANSIONS = Tags(r"(?:skill|file)(?=\s+name=)|skill")
_OTHER_ROLES = dict.fromkeys(("toolResult", "bashExecution"), TOOL_TRAFFIC)
_OTHER_ROLES |= dict.fromkeys(("custom", "hookMessage", "branchSummary", "compactionSummary", "system"), INJECTED)


class Pi(LogReader):
    name = "pi"

    def __init__(self, findings: Findings, state: dict[str, Any]) -> None:
        super().__init__(findings, state)
        self._resumed = bool(state)
        self._leaf: str | None = state.get("leaf")
        self._spool = Spool()
        # The tree costs 16 bytes an entry: its id's hash, and how many turns came before it.
        self._ids = array("q")
        self._turns_before = array("q")
        self._jumps: list[tuple[int, int | None]] = []
        """Entries that do not follow the one before them, with their parent's hash."""

    @staticmethod
    def recognises(entry: Entry) -> bool:
        if entry.get("type") == "session":
            return "id" in entry and "cwd" in entry
        return entry.get("type") == "message" and isinstance(entry.get("message"), dict)

    def take(self, entry: Entry) -> None:
        kind = entry.get("type")
        if kind == "session":
            self.state.setdefault("session", string(entry.get("id")))
            self.state.setdefault("project", project_of(string(entry.get("cwd"))))
            self.state.setdefault("started", string(entry.get("timestamp")))
            self.state.setdefault("original", not (entry.get("parentSession") or entry.get("branchedFrom")))
            return
        if (entry_id := entry.get("id")) is not None:
            parent = entry.get("parentId", self._leaf)
            if parent != self._leaf:
                if self._resumed:
                    raise Reread
                self._jumps.append((len(self._ids), None if parent is None else hash(parent)))
            self._ids.append(hash(entry_id))
            self._turns_before.append(self._spool.count)
            self._leaf = entry_id
        if kind == "message":
            self._message(entry, entry["message"])
        elif kind == "session_info":
            self.title = string(entry.get("name")) or self.title
        else:
            self.skipped[BOOKKEEPING] += 1

    def _message(self, entry: Entry, message: Entry) -> None:
        role = message.get("role")
        if role != "user" and role != "assistant":
            self.skipped[_OTHER_ROLES.get(role or "", UNKNOWN_ROLE)] += 1
            return
        content = message.get("content")
        if not (text := "\n\n".join(texts_of(content)).strip()):
            count_wordless(content, self.skipped)
        elif role == "user" and not (text := _EXPANSIONS.strip(text)):
            self.skipped[INJECTED] += 1
        elif message.get("stopReason") == "error":
            self.skipped["failed reply"] += 1
        else:
            time = entry.get("timestamp") or message.get("timestamp")
            turn_id = entry.get("id") or f"{self.record}-{crc32(text.encode(errors='replace')):08x}"
            self._spool.append((str(turn_id), role, text, time, self.record))

    def finish(self) -> Iterator[Transcript]:
        self.state["leaf"] = self._leaf
        dropped = self._abandoned()
        self.skipped[ABANDONED] += sum(map(len, dropped))
        return self.replay(self._spool.turns(dropped))

    def marks(self, conversation: Transcript, turn: TranscriptTurn) -> tuple[Mark, ...]:
        if turn.time is None:
            return ()
        # A fork copies its parent's entries; moving a log to version 2 gives its entries new ids.
        time = str(turn.time)
        return ("pi", turn.role, time, turn.text), ("said", conversation.id, turn.role, time, turn.text)

    def _abandoned(self) -> list[range]:
        """Climbs from the last entry. It only ever moves towards the file's start, so a cycle cannot hold it."""
        dropped = []
        ids = self._ids.tobytes() if self._jumps else b""
        reached = len(self._ids)
        for index, parent in reversed(self._jumps):
            if index > reached:
                continue
            found = -1 if parent is None else ids.rfind(array("q", [parent]).tobytes(), 0, index * 8)
            # A parent that is missing must not cost the history before it.
            if parent is None or found >= 0:
                reached = found // 8
                dropped.append(range(self._turns_before[reached + 1], self._turns_before[index]))
        return dropped[::-1]
