"""The gateway's copies of warm sets: ready to rank, kept current by deltas, and bounded in size."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from stillroom import metrics
from stillroom.model.owner import Owner
from stillroom.recall.corpus import Corpus
from stillroom.recall.item import Item
from stillroom.recall.stats import Stats
from stillroom.stores.warm import WarmMark, WarmSets, WarmState, WarmUpdate

_BYTES_BESIDE_THE_CORPUS = 4000
_ITEMS_WORTH_A_THREAD = 200
_SWEEP_SECONDS = 10


@dataclass
class Copy:
    corpus: Corpus
    mark: WarmMark
    state: WarmState
    expires_at: float
    nbytes: int = 0

    def serves(self, epoch: str, version: int) -> bool:
        return self.state.epoch == epoch and self.state.version >= version and time.monotonic() < self.expires_at


def _corpus(update: WarmUpdate) -> Corpus:
    return Corpus(map(Item.unpack, update.packed.values()), Stats.unpack(update.stats) if update.stats else None)


class Copies:
    def __init__(self, sets: WarmSets, check: Callable[[Corpus], Awaitable[None]], max_bytes: int) -> None:
        """`check` raises if a newly loaded set cannot be used."""
        self._sets, self._check, self._max_bytes = sets, check, max_bytes
        self._held: OrderedDict[str, Copy] = OrderedDict()
        self._bytes = 0
        self._fetching: dict[str, asyncio.Event] = {}
        metrics.WARM_BYTES.set_function(lambda: self._bytes)

    def peek(self, owner: Owner) -> Copy | None:
        """As it was last seen, so it may be stale."""
        return self._held.get(owner.key)

    async def current(self, owner: Owner, required: tuple[str, int] | None) -> Copy | None:
        """The copy, if it or the cache has the version that the bus requires."""
        if required is None:
            self.drop(owner.key)
            return None
        while not ((copy := self._held.get(owner.key)) and copy.serves(*required)):
            if other := self._fetching.get(owner.key):
                await other.wait()
                continue
            self._fetching[owner.key] = asyncio.Event()
            try:
                copy = await self._fetch(owner, copy)
            finally:
                self._fetching.pop(owner.key).set()
            self.drop(owner.key)
            if not (copy and copy.serves(*required)):
                return None
            self._hold(owner.key, copy)
            break
        self._held.move_to_end(owner.key)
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
            await self._check(corpus)
        return Copy(corpus, update.mark, update.state, time.monotonic() + max(update.seconds_left, 1))

    def _hold(self, owner_key: str, copy: Copy) -> None:
        copy.nbytes = copy.corpus.nbytes + _BYTES_BESIDE_THE_CORPUS
        self._held[owner_key] = copy
        self._bytes += copy.nbytes
        while self._bytes > self._max_bytes and len(self._held) > 1:
            self.drop(next(iter(self._held)))

    def drop(self, owner_key: str) -> None:
        if copy := self._held.pop(owner_key, None):
            self._bytes -= copy.nbytes

    async def sweep(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            for owner_key in [key for key, copy in self._held.items() if copy.expires_at < time.monotonic()]:
                self.drop(owner_key)
