"""The gateway's copies of warm sets: ready to rank, kept current by deltas, and bounded in size."""

import asyncio
import time
from dataclasses import dataclass
from weakref import WeakValueDictionary

from cachetools import TLRUCache

from stillroom import metrics
from stillroom.erasure.tombstones import Scope
from stillroom.model.owner import Owner
from stillroom.recall.corpus import Corpus
from stillroom.recall.item import Item
from stillroom.recall.stats import Stats
from stillroom.stores.vectors import VectorStore
from stillroom.stores.warm import WarmMark, WarmSets, WarmState, WarmUpdate
from stillroom_gateway.health import Health

_BYTES_BESIDE_THE_CORPUS = 4000
_ITEMS_WORTH_A_THREAD = 200
_SWEEP_SECONDS = 10


@dataclass
class Copy:
    corpus: Corpus
    mark: WarmMark
    state: WarmState
    expires_at: float

    @property
    def nbytes(self) -> int:
        return self.corpus.nbytes + _BYTES_BESIDE_THE_CORPUS

    def serves(self, epoch: str, version: int) -> bool:
        return self.state.is_current(epoch, version)


def _corpus(update: WarmUpdate) -> Corpus:
    return Corpus(map(Item.unpack, update.packed.values()), Stats.unpack(update.stats) if update.stats else None)


class Copies:
    def __init__(self, sets: WarmSets, vectors: VectorStore, dimension: int, health: Health, max_bytes: int) -> None:
        self._sets, self._vectors, self._dimension, self._health = sets, vectors, dimension, health
        self._held: TLRUCache[str, Copy] = TLRUCache(
            max_bytes, lambda _key, copy, _now: copy.expires_at, getsizeof=lambda copy: min(copy.nbytes, max_bytes)
        )
        self._fetching: WeakValueDictionary[Owner, asyncio.Lock] = WeakValueDictionary()
        metrics.WARM_BYTES.set_function(lambda: self._held.currsize)

    def peek(self, owner: Owner) -> Copy | None:
        """As it was last seen, so it may be stale."""
        return self._held.get(owner.key)

    async def current(self, owner: Owner, required: tuple[str, int] | None) -> Copy | None:
        """The copy, if it or the cache has the version that the bus requires."""
        if required is None:
            self._held.pop(owner.key, None)
            return None
        if (copy := self.peek(owner)) and copy.serves(*required):
            return copy
        async with self._fetching.setdefault(owner, asyncio.Lock()):
            if not ((copy := self.peek(owner)) and copy.serves(*required)):
                copy = await self._fetch(owner, copy)
                self._held.pop(owner.key, None)
                if not (copy and copy.serves(*required)):
                    return None
                self._held[owner.key] = copy
            return copy

    async def _fetch(self, owner: Owner, copy: Copy | None) -> Copy | None:
        update = await self._sets.read(owner, copy.mark if copy else WarmMark())
        if update is None:
            return None
        if copy and not update.whole:
            corpus, changes = copy.corpus, update.packed
            corpus.apply(
                [Item.unpack(data) for data in changes.values() if data], [i for i in changes if not changes[i]]
            )
        else:
            large = len(update.packed) > _ITEMS_WORTH_A_THREAD
            corpus = await asyncio.to_thread(_corpus, update) if large else _corpus(update)
            # After a reindex, a warm set may hold another embedder's vectors. Qdrant is asked only on a sign of that.
            if "qdrant" in self._health.down or corpus.vectors.shape[1] not in (0, self._dimension):
                await self._vectors.check_embedder()
        return Copy(corpus, update.mark, update.state, time.monotonic() + max(update.seconds_left, 1))

    async def on_erase(self, scope: Scope) -> None:
        self._held.pop(scope.owner.key, None)

    async def sweep(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            self._held.expire()
