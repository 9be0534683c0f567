"""Shares a step among users, so that one user's book or import does not hold up another's short message.

Users with little work go together, in batches that have places of their own. Each user with much work gets batches to
themselves, and these take turns in other places.
"""

from collections import Counter, deque
from collections.abc import Iterable
from typing import NamedTuple

from stillroom.bus.wire import Entry
from stillroom.model.owner import Owner

_LITTLE = 12_000
"""In characters: about 25 short messages, or three long answers."""
_LARGEST_BATCH = 100_000
_PLACES_FOR_MUCH = 4
_IN_COMPANY = 32
_BYTES_AHEAD = 32 << 20
_CHARACTERS_A_MEMORY = 400


def _bytes(entry: Entry) -> int:
    return sum(map(len, entry.fields.values()))


def _cost(entry: Entry) -> int:
    size = entry.get("size")
    named = int(size) if size.isdecimal() and len(size) < 9 else _CHARACTERS_A_MEMORY * entry.get("memories").count(" ")
    return _bytes(entry) + named + _CHARACTERS_A_MEMORY


class Batch(NamedTuple):
    entries: list[Entry]
    is_shared: bool


class FairQueue:
    def __init__(self, batch: int, batches: int, batches_ahead: int = 16) -> None:
        self._batch, self._batches, self._most_waiting = batch, batches, batch * batches_ahead
        self._waiting: dict[Owner, deque[Entry]] = {}
        self._load: Counter[Owner] = Counter()
        self._running: Counter[Owner] = Counter()
        self._places = {True: batches, False: max(batches, _PLACES_FOR_MUCH)}
        self._count = self._bytes = 0

    def add(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self._waiting.setdefault(entry.owner, deque()).append(entry)
            self._load[entry.owner] += _cost(entry)
            self._count, self._bytes = self._count + 1, self._bytes + _bytes(entry)

    @property
    def is_full(self) -> bool:
        return self._count >= self._most_waiting or self._bytes >= _BYTES_AHEAD

    @property
    def wants_more(self) -> bool:
        """It reads ahead only to get past those with much work. The rest is left to other replicas."""
        return not self.is_full and self._places[True] > 0

    def next(self, *, in_company: bool = False) -> Batch | None:
        """A batch to start now, which is given back to `done`.

        `in_company` says that short messages are coming in. A backlog's batches are then smaller, since each step of a
        batch holds the event loop and the stores for as long as it takes.
        """
        ready = [owner for owner in self._waiting if self._running[owner] < self._batches]
        little = [owner for owner in ready if self._load[owner] <= _LITTLE]
        much = [owner for owner in ready if self._load[owner] > _LITTLE]
        for is_shared, owners in ((True, little), (False, much[:1])):
            if owners and self._places[is_shared]:
                entries: list[Entry] = []
                most = min(self._batch, _IN_COMPANY) if in_company and not is_shared else self._batch
                for owner in owners:
                    if len(entries) < most:
                        entries += self._pop(owner, most - len(entries), _LARGEST_BATCH)
                        self._running[owner] += 1
                self._places[is_shared] -= 1
                return Batch(entries, is_shared)
        return None

    def done(self, batch: Batch) -> None:
        self._places[batch.is_shared] += 1
        self._running -= Counter({entry.owner for entry in batch.entries})
        self._unload(batch.entries)

    def give_up_flood(self) -> list[Entry]:
        """The waiting entries of a user who alone takes half of a full queue, if there is one."""
        owner = max(self._waiting, key=lambda owner: len(self._waiting[owner])) if self.is_full else None
        if owner is None or 2 * len(self._waiting[owner]) < self._count:
            return []
        entries = self._pop(owner, self._count, self._load[owner])
        self._unload(entries)
        return entries

    def _pop(self, owner: Owner, most: int, room: int) -> list[Entry]:
        """The owner goes to the back of the line."""
        waiting, entries = self._waiting.pop(owner), list[Entry]()
        named: set[str] = set()
        while waiting and len(entries) < most:
            # Messages on one subject name the same memories, which a batch indexes once.
            ids = waiting[0].get("memories").split()
            is_repeat = bool(ids) and 2 * len(named.intersection(ids)) > len(ids)
            if room <= 0 and not is_repeat:
                break
            entries.append(waiting.popleft())
            room -= 0 if is_repeat else _cost(entries[-1])
            named.update(ids)
        if waiting:
            self._waiting[owner] = waiting
        self._count, self._bytes = self._count - len(entries), self._bytes - sum(map(_bytes, entries))
        return entries

    def _unload(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self._load[entry.owner] -= _cost(entry)
        self._load = +self._load
