"""Statistics over all of one user's memories. Both routes rank by these, so a small pool scores like the whole."""

import json
import struct
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray

from stillroom.recall.item import Item, Vector

GRID = 2048
"""Vectors are rounded to multiples of 1/GRID. Their sums and dot products are then exact, whatever the order."""

_HEADER = struct.Struct("<III")
_MOST_PENDING = 2048
_MOST_SPEAKERS = 256


def on_grid(vectors: Vector) -> Vector:
    rounded: Vector = np.rint(vectors * np.float32(GRID))
    rounded /= np.float32(GRID)
    return rounded


class Stats:
    def __init__(self) -> None:
        self.count = 0
        self.length = 0
        """Terms in all memories together."""
        self.turns = 0
        self.long_turns = 0
        """Turns that were split into passages."""
        self.speakers: Counter[str] = Counter()
        """Turns by each named speaker."""
        self._sum: NDArray[np.float64] = np.zeros(0)
        self._terms = np.zeros(0, np.uint32)
        self._holders = np.zeros(0, np.int32)
        # Small changes wait here, since the sorted arrays are costly to insert into.
        self._pending: dict[int, int] = {}
        self._parts: Sequence[Stats] = ()

    @classmethod
    def of(cls, items: Iterable[Item]) -> Self:
        stats = cls()
        stats.change(items, ())
        return stats

    @classmethod
    def joint(cls, parts: Sequence["Stats"]) -> Self:
        """Over several owners' memories, for one read."""
        stats = cls()
        stats._parts = parts
        for name in ("count", "length", "turns", "long_turns"):
            setattr(stats, name, sum(getattr(part, name) for part in parts))
        stats.speakers = sum((part.speakers for part in parts), Counter())
        if sums := [part._sum for part in parts if len(part._sum)]:
            stats._sum = np.sum(sums, axis=0)
        return stats

    def change(self, added: Iterable[Item], removed: Iterable[Item]) -> None:
        """In place. A memory that changed is removed in its old form and added in its new one."""
        for items, sign in ((list(added), 1), (list(removed), -1)):
            if items:
                self._count_turns(items, sign)
                self._count_terms(items, sign)
                total = on_grid(np.array([item.vector for item in items])).sum(axis=0, dtype=np.float64)
                self._sum = (self._sum if len(self._sum) == len(total) else 0) + sign * total

    def holders(self, terms: Sequence[int]) -> list[int]:
        """How many memories hold each term."""
        counts: list[int] = self.holders_of(np.array(terms, np.uint32)).tolist()
        return counts

    def holders_of(self, terms: NDArray[np.uint32]) -> NDArray[np.int32]:
        counts = np.zeros(len(terms), np.int32)
        if len(self._terms):
            at = self._terms.searchsorted(terms)
            counts += self._holders.take(at, mode="clip") * (self._terms.take(at, mode="clip") == terms)
        if self._pending:
            counts += np.fromiter(map(self._pending.get, terms.tolist(), repeat(0)), np.int32, len(terms))
        for part in self._parts:
            counts += part.holders_of(terms)
        return np.maximum(counts, 0)

    def centre(self, dimension: int, prior: int = 0) -> Vector:
        """The mean vector, drawn toward zero as if by `prior` more memories."""
        if len(self._sum) != dimension or self.count <= 0:
            return np.zeros(dimension, np.float32)
        return (self._sum / (self.count + prior)).astype(np.float32)

    @property
    def peers(self) -> float:
        """The chat's shape: 1 for named people in short turns, 0 for a user and an assistant."""
        if len(self.speakers) < 2 or self.turns <= 0:
            return 0.0
        others = (self.speakers.total() - max(self.speakers.values())) / self.turns
        return min(5 * others, 1.0) * min(max(1.25 - 5 * self.long_turns / self.turns, 0.0), 1.0)

    @property
    def nbytes(self) -> int:
        arrays = self._sum.nbytes + self._terms.nbytes + self._holders.nbytes
        return 1000 + arrays + 100 * (len(self._pending) + len(self.speakers))

    def pack(self) -> bytes:
        self._settle()
        speakers = dict(sorted(self.speakers.items(), key=lambda pair: (-pair[1], pair[0]))[:_MOST_SPEAKERS])
        counts = json.dumps([self.count, self.length, self.turns, self.long_turns, speakers]).encode()
        arrays = (self._sum.astype("<f8"), self._terms.astype("<u4"), self._holders.astype("<i4"))
        header = _HEADER.pack(len(self._sum), len(self._terms), len(counts)) + bytes(4)
        return b"".join([header, *(array.tobytes() for array in arrays), counts])

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        dimension, terms, tail = _HEADER.unpack_from(data)
        stats, start = cls(), _HEADER.size + 4
        stats._sum = np.frombuffer(data, "<f8", dimension, start)
        stats._terms = np.frombuffer(data, "<u4", terms, start + 8 * dimension)
        stats._holders = np.frombuffer(data, "<i4", terms, start + 8 * dimension + 4 * terms)
        stats.count, stats.length, stats.turns, stats.long_turns, speakers = json.loads(data[-tail:])
        stats.speakers = Counter(speakers)
        return stats

    def _count_turns(self, items: Sequence[Item], sign: int) -> None:
        self.count += sign * len(items)
        for item in items:
            record = item.record
            self.length += sign * len(item.terms)
            if record.kind == "episode" and record.origin == "extracted" and not record.passage:
                self.turns += sign
                self.long_turns += sign * (record.passage is not None)
                if record.speaker and not record.space:
                    self.speakers[record.speaker] += sign
                    if self.speakers[record.speaker] <= 0:
                        del self.speakers[record.speaker]

    def _count_terms(self, items: Sequence[Item], sign: int) -> None:
        if len(items) > 16:
            terms = np.concatenate([item.terms for item in items]).astype(np.uint64)
            rows = np.repeat(np.arange(len(items), dtype=np.uint64), [len(item.terms) for item in items])
            pairs = np.sort(terms << np.uint64(32) | rows)
            first = np.ones(len(pairs), bool)
            first[1:] = pairs[1:] != pairs[:-1]
            held, counts = np.unique((pairs[first] >> np.uint64(32)).astype(np.uint32), return_counts=True)
            self._merge(held, sign * counts)
            return
        for item in items:
            for term in set(item.terms.tolist()):
                self._pending[term] = self._pending.get(term, 0) + sign
        if len(self._pending) > _MOST_PENDING:
            self._settle()

    def _settle(self) -> None:
        if self._pending:
            pending, self._pending = self._pending, {}
            terms = sorted(pending)
            self._merge(np.array(terms, np.uint32), np.array([pending[term] for term in terms]))

    def _merge(self, terms: NDArray[np.uint32], changes: NDArray[np.int64]) -> None:
        """Add to the counts of sorted, distinct terms."""
        at = self._terms.searchsorted(terms)
        known = self._terms.take(at, mode="clip") == terms if len(self._terms) else np.zeros(len(terms), bool)
        holders = self._holders.copy()
        holders[at[known]] += changes[known]
        holders = np.insert(holders, at[~known], changes[~known])
        kept = holders != 0
        self._terms, self._holders = np.insert(self._terms, at[~known], terms[~known])[kept], holders[kept]
