"""The embed step. It loads, writes, reads again and repeats, so a slow replica cannot undo an edit or a delete."""

from collections.abc import Mapping, Sequence

from stillroom import metrics
from stillroom.bus.consumer import Delivery
from stillroom.bus.outcome import Outcome
from stillroom.model.owner import Owner
from stillroom.providers.classifier import Classifier
from stillroom.providers.embedders import Embedder
from stillroom.providers.indexing import items_of
from stillroom.stores.memories import Memories
from stillroom.stores.vectors import VectorStore

_MEMORIES_AT_ONCE = 256


class Embedding:
    def __init__(self, memories: Memories, vectors: VectorStore, embedder: Embedder, classifier: Classifier) -> None:
        self._memories, self._vectors, self._embedder, self._classifier = memories, vectors, embedder, classifier

    async def handle(self, deliveries: Sequence[Delivery]) -> Outcome:
        named = list({i: d.job.owner for d in deliveries for i in d.job.memory_ids}.items())
        for start in range(0, len(named), _MEMORIES_AT_ONCE):
            await self.index(dict(named[start : start + _MEMORIES_AT_ONCE]))
        outcome = Outcome()
        for delivery in deliveries:
            outcome.changed(delivery.job)
        return outcome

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
