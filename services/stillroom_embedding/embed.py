"""The embed step. It loads, writes, reads again and repeats, so a slow replica cannot undo an edit or a delete."""

from collections.abc import Iterator, Mapping, Sequence

from stillroom import metrics
from stillroom.bus.consumer import Delivery
from stillroom.bus.names import REPAIR
from stillroom.bus.outcome import Outcome
from stillroom.model.owner import Owner
from stillroom.providers.classifier import Classifier
from stillroom.providers.embedders import Embedder
from stillroom.providers.indexing import items_of
from stillroom.stores.database import Database
from stillroom.stores.vectors import VectorStore

_MEMORIES_AT_ONCE = 64
"""Each slice is written before the next is read, so other users' batches get their turns in between."""


def _slices(ids: Mapping[str, Owner]) -> Iterator[dict[str, Owner]]:
    pairs = list(ids.items())
    return (dict(pairs[start : start + _MEMORIES_AT_ONCE]) for start in range(0, len(pairs), _MEMORIES_AT_ONCE))


class Embedding:
    def __init__(self, database: Database, vectors: VectorStore, embedder: Embedder, classifier: Classifier) -> None:
        self._memories, self._changes = database.memories, database.changes
        self._vectors, self._embedder, self._classifier = vectors, embedder, classifier

    async def handle(self, deliveries: Sequence[Delivery]) -> Outcome:
        sure = {i: d.job.owner for d in deliveries if REPAIR not in d.job.action for i in d.job.memory_ids}
        doubtful = {i: d.job.owner for d in deliveries for i in d.job.memory_ids if i not in sure}
        for ids in _slices(sure):
            await self.index(ids)
        for ids in _slices(doubtful):
            lacking = await self._lacking(ids)
            await self.index(lacking)
            metrics.REPAIRED.inc(len(lacking))
        await self._changes.note(sure | doubtful)
        outcome = Outcome()
        for delivery in deliveries:
            outcome.changed(delivery.job)
        return outcome

    async def _lacking(self, ids: Mapping[str, Owner]) -> dict[str, Owner]:
        indexed = {item.record.id: item.record.revision for item in await self._vectors.fetch(ids)}
        stored = {i: record.revision for i, record in (await self._memories.load(ids)).items() if record.indexed}
        return {i: owner for i, owner in ids.items() if indexed.get(i) != stored.get(i)}

    async def index(self, ids: Mapping[str, Owner]) -> int:
        """Make Qdrant equal to MongoDB for these memories. Returns how many were embedded."""
        embedded = 0
        while ids:
            records, revisions = await self._memories.load_with_revisions(ids)
            items = await items_of([record for record in records if record.indexed], self._embedder, self._classifier)
            kept = {item.record.id for item in items}
            removed = [(owner, memory_id) for memory_id, owner in ids.items() if memory_id not in kept]
            await self._vectors.write(items, removed)
            metrics.MEMORIES_INDEXED.labels("written").inc(len(items))
            metrics.MEMORIES_INDEXED.labels("removed").inc(len(removed))
            latest, embedded = await self._memories.revisions(ids), embedded + len(items)
            ids = {i: owner for i, owner in ids.items() if latest.get(i) != revisions.get(i)}
        return embedded
