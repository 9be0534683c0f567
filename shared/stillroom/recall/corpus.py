"""A user's memories as arrays, kept current by deltas."""

import math
import time
import zlib
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from stillroom.heads.labels import FACT_PLACES, LABELS, Labels
from stillroom.model.memories import DOCUMENT, MemoryRecord
from stillroom.model.view import View
from stillroom.recall.item import Item
from stillroom.recall.labelling import packed_labels
from stillroom.recall.postings import Postings
from stillroom.recall.repeats import wording_of
from stillroom.recall.standing import GROUPS, group_of
from stillroom.recall.stats import Stats, on_grid
from stillroom.recall.terms import Mark
from stillroom.recall.words import RESERVED
from stillroom.remember.speakers import PRIVATE_LIFE, is_about_its_speaker

Mask = NDArray[np.bool_]
Numbers = NDArray[np.float64]

ROW_BITS = 22
ROW_MASK = (1 << ROW_BITS) - 1
_MOST_VIEWS = 8
_RECORD_BYTES = 3400
"""A parsed record with one source, and its share of the indexes here, without its text and arrays."""


class Link(IntEnum):
    """Whole numbers for each row. Turns, sessions and speakers are numbered from 1, and 0 is none."""

    TURN = 0
    BEFORE = 1
    TWO_BEFORE = 2
    SESSION = 3
    SPEAKER = 4
    TIE = 5
    """The row in the low bits, below a hash of the id that settles ties whatever the order of insertion."""
    DAY = 6
    EVENT_DAY = 7
    VOICE = 8
    """Tells speakers apart by name and role."""
    MESSAGE = 9
    """The turn that it was first said in. TURN differs only for an outdated episode."""
    ENTRY = 10
    """Orders the messages that share a time."""
    STANDING = 11
    """Its place in the standing section's GROUPS, or -1."""
    SPACE = 12
    MEMBER = 13
    """With SPACE, 0 for a user's own."""
    WORDING = 14


class Trait(IntEnum):
    """Real numbers for each row."""

    FACT = 0
    EXPLICIT = 1
    ASSISTANT = 2
    IMPORTANCE = 3
    CHARACTERS = 4
    TERMS = 5
    SOURCES = 6
    """A logarithm, as is LENGTH."""
    LENGTH = 7
    TIME = 8
    OUTDATED_AT = 9
    INSTRUCTION = 10
    QUOTED = 11
    """The characters of its first quote."""
    EXPIRES_AT = 12
    DOCUMENT = 13
    WORTH = 14
    """The chance that it tells a fact of any type."""
    PERSONAL = 15
    """In a space: 1 if it is about its speaker, and 2 if about their private life."""


class _Numbers(dict[str | None, int]):
    """Numbers its keys as they come."""

    def __init__(self) -> None:
        super().__init__({None: 0})

    def __missing__(self, key: str | None) -> int:
        number = self[key] = len(self)
        return number


class Corpus:
    """Rows are only appended. A removed row is masked, and dropped once a quarter of the rows are.

    With `stats` given, the items are a part of some whole that the caller keeps count of.
    """

    def __init__(self, items: Iterable[Item], stats: Stats | None = None) -> None:
        distinct = list({item.record.id: item for item in items}.values())
        self._counts_itself = stats is None
        self.stats = Stats.of(distinct) if stats is None else stats
        self._build(distinct)

    def __len__(self) -> int:
        return len(self._row_of)

    def __contains__(self, memory_id: object) -> bool:
        return memory_id in self._row_of

    def get(self, memory_id: str) -> Item | None:
        row = self._row_of.get(memory_id)
        return None if row is None else self.rows[row]

    @property
    def items(self) -> list[Item]:
        return [self.rows[row] for row in self._row_of.values()]

    @property
    def nbytes(self) -> int:
        arrays = sum(array.nbytes for array in (self._vectors, self._labels, self._links, self._traits, self._marks))
        return arrays + self.postings.nbytes + self.stats.nbytes + self._item_bytes

    def apply(self, upserts: Iterable[Item], removed_ids: Iterable[str] = ()) -> None:
        """Remove, then add or replace."""
        added = {item.record.id: item for item in upserts}
        gone = [self._row_of.pop(memory_id) for memory_id in (*removed_ids, *added) if memory_id in self._row_of]
        if self._counts_itself:
            self.stats.change(added.values(), [self.rows[row] for row in gone])
        for row in gone:
            self._dead.add(row)
            for mask in self._masks.values():
                if row < len(mask):
                    mask[row] = False
        if 4 * len(self._dead) > len(self.rows):
            self._build([*self.items, *added.values()])
        elif added:
            self._append(list(added.values()))

    def visible(self, view: View) -> Mask:
        """The rows that a view admits. Each row is judged once for a view that keeps being used."""
        mask = self._masks.setdefault(view, bytearray())
        if (start := len(mask)) < len(self.rows):
            mask.extend(view.admits(item.record) for item in self.rows[start:])
            for row in self._dead:
                mask[row] = False
        admitted: Mask = np.frombuffer(bytes(mask), bool)
        return admitted if view.as_of else admitted & (self.traits[Trait.EXPIRES_AT] > time.time())

    def cosines(self, few: NDArray[np.intp], others: NDArray[np.intp]) -> NDArray[np.float32]:
        """`few` by `others`. To copy many rows' vectors out takes longer than to multiply them all."""
        if 4 * len(others) < len(self.rows):
            return self.vectors[few] @ self.vectors[others].T
        return (self.vectors @ self.vectors[few].T)[others].T

    def _build(self, items: Sequence[Item]) -> None:
        self.derived: LRUCache[View, object] = LRUCache(_MOST_VIEWS)
        """What readers have worked out by row. It is dropped when the rows are numbered anew."""
        self.rows: list[Item] = []
        self.public_ids: list[str] = []
        """By row. A passage of a document goes by the document's id."""
        self.turns, self.sessions, self.speakers = _Numbers(), _Numbers(), _Numbers()
        self.spaces, self.members = _Numbers(), _Numbers()
        self.postings = Postings()
        self._vectors, self._labels = np.zeros((0, 0), np.float32), np.zeros((0, len(LABELS)), np.float32)
        self._links, self._traits = np.zeros((len(Link), 0), np.intp), np.zeros((len(Trait), 0))
        self._marks = np.zeros((len(Mark), 0), bool)
        self._show_used(0)
        self._row_of: dict[str, int] = {}
        self._dead: set[int] = set()
        self._masks: LRUCache[View, bytearray] = LRUCache(_MOST_VIEWS)
        self._item_bytes = 0
        if items:
            self._append(items)

    def _append(self, items: Sequence[Item]) -> None:
        start, end = len(self.rows), len(self.rows) + len(items)
        vectors = on_grid(np.array([item.vector for item in items], np.float32))
        if end > len(self._vectors):
            self._grow(end + end // 8 + 8 if start else end, vectors.shape[1])
        self._show_used(end)
        self.vectors[start:] = vectors
        labels = b"".join(item.labels or packed_labels(item.record) for item in items)
        self.labels[start:] = np.frombuffer(labels, np.uint8).reshape(len(items), -1) / np.float32(255)
        self.links[:, start:] = np.array([self._links_of(item.record, row) for row, item in enumerate(items, start)]).T
        self.traits[: Trait.WORTH, start:] = np.array([_traits(item) for item in items], np.float64).T
        self.traits[Trait.WORTH, start:] = self.labels[start:, FACT_PLACES].sum(axis=1)
        for row, item in enumerate(items, start):
            if item.record.space:
                self.traits[Trait.PERSONAL, row] = _how_personal(item.record, Labels(self.labels[row]))
        terms = np.concatenate([item.terms for item in items])
        rows = np.arange(start, end).repeat([len(item.terms) for item in items])
        marks, words = terms < len(Mark), terms >= RESERVED
        self.marks[terms[marks], rows[marks]] = True
        self.postings.add(terms[words], rows[words])
        self._row_of.update((item.record.id, row) for row, item in enumerate(items, start))
        self.rows += self._sharing_vectors(items, start)
        self.public_ids += [item.record.parent_id or item.record.id for item in items]
        self._item_bytes += terms.nbytes + sum(_record_bytes(item.record) for item in items)

    def _show_used(self, count: int) -> None:
        """The public arrays are the used part of larger ones, which leave room to append."""
        self.vectors, self.labels = self._vectors[:count], self._labels[:count]
        self.links, self.traits, self.marks = self._links[:, :count], self._traits[:, :count], self._marks[:, :count]

    def _sharing_vectors(self, items: Sequence[Item], start: int) -> list[Item]:
        """With rows of the matrix as their vectors, so that none is held twice."""
        rows = zip(items, self._vectors[start:], strict=False)
        return [Item(item.record, row, item.terms, item.labels) for item, row in rows]

    def _grow(self, capacity: int, dimension: int) -> None:
        used = len(self.rows)
        self._vectors = np.empty((capacity, dimension), np.float32)
        self._labels = np.empty((capacity, len(LABELS)), np.float32)
        if used:
            self._vectors[:used], self._labels[:used] = self.vectors, self.labels
        self.rows = self._sharing_vectors(self.rows, 0)
        self._links, self._traits, self._marks = (_wider(a, capacity) for a in (self.links, self.traits, self.marks))

    def _links_of(self, record: MemoryRecord, row: int) -> tuple[int, ...]:
        turns, follows = self.turns, record.follows
        day = 0 if record.undated else record.valid_from.toordinal()
        # An outdated episode stands apart, so that it does not drag down the facts of its turn that still hold.
        in_turn = record.messages and not record.outdated_at
        return (
            turns[record.messages[0] if in_turn else record.parent_id or record.id],
            turns[follows[0]] if follows else 0,
            turns[follows[1]] if len(follows) > 1 else 0,
            self.sessions[record.session_id],
            self.speakers[record.speaker],
            zlib.crc32(record.id.encode()) >> 11 << ROW_BITS | row,
            day,
            record.event_date.toordinal() if record.event_date else day,
            2 * self.speakers[record.speaker] + (record.role == "assistant"),
            turns[record.messages[0] if record.messages else record.parent_id or record.id],
            _entry(record),
            GROUPS.index(group) if (group := group_of(record)) else -1,
            self.spaces[record.space],
            self.members[record.user_id if record.space else None],
            wording_of(record),
        )


def _entry(record: MemoryRecord) -> int:
    milliseconds, _, sequence = (record.entry_id or "0-0").partition("-")
    return int(milliseconds) % (1 << 42) << 20 | int(sequence) % (1 << 20)


def _traits(item: Item) -> tuple[float, ...]:
    record = item.record
    return (
        record.kind == "fact",
        record.origin == "explicit",
        record.role == "assistant",
        record.importance,
        len(record.text),
        len(item.terms),
        math.log(len(record.messages) or 1),
        math.log((len(record.text) + 10) / 100),
        record.valid_from.timestamp(),
        record.outdated_at.timestamp() if record.outdated_at else np.inf,
        record.type == "procedure",
        len(record.sources[0].quote) if record.sources else 0,
        record.expires_at.timestamp() if record.expires_at else np.inf,
        record.type == DOCUMENT,
    )


def _how_personal(record: MemoryRecord, labels: Labels) -> int:
    topics = record.topics or labels.topics
    return bool(record.user_id) * is_about_its_speaker(record, topics) * (2 - PRIVATE_LIFE.isdisjoint(topics))


def _record_bytes(record: MemoryRecord) -> int:
    size = _RECORD_BYTES + record.text.__sizeof__() + sum(400 + source.quote.__sizeof__() for source in record.sources)
    return size + 4 * len(repr(record.metadata)) if record.metadata else size


def _wider(columns: NDArray[Any], capacity: int) -> NDArray[Any]:
    wider = np.zeros((len(columns), capacity), columns.dtype)
    wider[:, : columns.shape[1]] = columns
    return wider
