"""The last turns of the sessions that are being read, so that most reads need not ask MongoDB."""

import time
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from stillroom.bus.turns import TurnLog, token
from stillroom.bus.wire import Entry, read_message
from stillroom.model.messages import StoredMessage
from stillroom.settings import Settings

K = TypeVar("K")
V = TypeVar("V")

_LIFETIME = 600
_MOST_BYTES = 12 << 20
_BYTES_A_TURN = 3000


class _Bounded(Generic[K, V]):
    def __init__(self, most_bytes: int) -> None:
        self._room, self._largest = most_bytes, most_bytes // 16
        self._held: OrderedDict[K, tuple[V, int, float]] = OrderedDict()

    def get(self, key: K) -> V | None:
        held = self._held.get(key)
        return held[0] if held and time.monotonic() < held[2] else None

    def put(self, key: K, value: V, size: int) -> None:
        moment = time.monotonic()
        self._room += self._held.pop(key, (None, 0))[1]
        if size <= self._largest:
            self._held[key] = (value, size, moment + _LIFETIME)
            self._room -= size
        while self._held and (self._room < 0 or next(iter(self._held.values()))[2] < moment):
            self._room += self._held.popitem(last=False)[1][1]


@dataclass(frozen=True)
class Stored:
    """What MongoDB holds of a session, for one reader."""

    turns: list[StoredMessage]
    summary: str | None = None


def _size(turn: StoredMessage) -> int:
    plain = isinstance(turn.content, str) and not (turn.metadata or turn.tool_calls or turn.extra)
    return _BYTES_A_TURN + 2 * len(turn.text if plain else turn.model_dump_json())


class HeldTurns:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sessions: _Bounded[tuple[str, str | None], tuple[TurnLog, Stored]] = _Bounded(_MOST_BYTES)
        self._entries: _Bounded[str, Entry] = _Bounded(_MOST_BYTES // 3)

    def saw(self, entries: Iterable[Entry]) -> None:
        """Entries that passed through this gateway on their way to being recorded."""
        for entry in entries:
            key = entry.owner.message_key(entry.get("session_id"), entry.message_id)
            self._entries.put(token(key, entry.first_id), entry, _BYTES_A_TURN + sum(map(len, entry.fields.values())))

    def hold(self, session_key: str, reader: str | None, log: TurnLog, stored: Stored) -> None:
        """`log` must have been read before `stored` was."""
        self._sessions.put((session_key, reader), (log, stored), _BYTES_A_TURN + sum(map(_size, stored.turns)))

    def current(self, session_key: str, reader: str | None, log: TurnLog) -> Stored | None:
        """The recent window, if it is held and every change since is a message that passed through here."""
        held = self._sessions.get((session_key, reader))
        if held is None or (changes := log.since(held[0])) is None:
            return None
        if not changes:
            return held[1]
        turns = {turn.key: turn for turn in held[1].turns}
        for change in changes:
            entry = self._entries.get(change)
            if entry is None or (message := read_message(entry, self._settings)).session_key != session_key:
                return None
            if message.visible_to(reader):
                turns[message.key] = message
        window = sorted(turns.values(), key=lambda turn: turn.order)[-self._settings.recent_turns :]
        stored = replace(held[1], turns=window)
        self.hold(session_key, reader, log, stored)
        return stored
