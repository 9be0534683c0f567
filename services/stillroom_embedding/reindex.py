"""Rebuild Qdrant from MongoDB in a new collection, and switch to it once it is whole.

Each pass makes the collection agree with MongoDB and embeds only what differs. So the first pass builds, the next
ones catch up on what changed meanwhile, and a run that was stopped goes on where it left off.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from stillroom.bus.versions import Versions
from stillroom.errors import Retryable, Unavailable
from stillroom.model.memories import MemoryRecord
from stillroom.model.owner import Owner
from stillroom.providers.classifier import load_classifier
from stillroom.providers.embedders import Embedder
from stillroom.settings import Settings
from stillroom.stores.database import Database
from stillroom.stores.index import note_index
from stillroom.stores.qdrant.catalogue import VectorSpace
from stillroom.stores.redis import RedisLink
from stillroom.stores.vectors import VectorStore
from stillroom_embedding.embed import Embedding
from stillroom_embedding.reindex_lock import ReindexLock

T = TypeVar("T")

Progress = Callable[[str, int, int], None]
"""Told a stage's name, how many memories it has been through, and how many there are."""

_MOST_CATCH_UPS = 3
_FEW_CHANGES = 100
_TRIES = 6


@dataclass
class ReindexResult:
    collection: str
    embedder: str
    dimension: int
    resumed: bool
    memories: int = 0
    embedded: int = 0


async def reindex(settings: Settings, embedder: Embedder, progress: Progress = lambda *_: None) -> ReindexResult:
    async with AsyncExitStack() as cleanup:
        database = Database(settings)
        cleanup.callback(database.mongo.close)
        vectors = VectorStore(settings)
        cleanup.push_async_callback(vectors.close)
        bus = RedisLink(settings.redis_url, "bus")
        cleanup.push_async_callback(bus.close)
        # The bus is needed only at the end, which is a bad time to learn that it is down.
        await bus.ping()
        await database.mongo.prepare()
        claim = await cleanup.enter_async_context(
            ReindexLock(database.mongo, partial(progress, "Waiting for another run", 0, 0))
        )

        catalogue, space = vectors.catalogue, VectorSpace(embedder.name, embedder.dimension)
        target, resumed = await _target(vectors, claim, space)
        await catalogue.create(target, space)
        vectors.use(target, space)
        result = ReindexResult(target, space.embedder, space.dimension, resumed)
        embedding = Embedding(database, vectors, embedder, await load_classifier(embedder))
        rebuild = _Rebuild(database, vectors, embedding, progress, result)

        await rebuild.agree("Building")
        for _ in range(_MOST_CATCH_UPS):
            if await rebuild.agree("Catching up") <= _FEW_CHANGES:
                break
        await claim.confirm()
        await catalogue.switch(target)
        await note_index(database)
        await _patiently(Versions(bus).retire_all)
        # Until the switch, workers wrote to the old collection only.
        if await rebuild.agree("Finishing"):
            await _patiently(Versions(bus).retire_all)
        await claim.confirm()
        for collection in set(await catalogue.generations()) - {target}:
            await catalogue.drop(collection)
        await claim.aim_at(None)
        return result


async def _target(vectors: VectorStore, claim: ReindexLock, space: VectorSpace) -> tuple[str, bool]:
    """The collection to fill, and whether an earlier run began it."""
    catalogue = vectors.catalogue
    generations = await catalogue.generations()
    if claim.target in generations and not await catalogue.other_space(claim.target, space):
        return claim.target, True
    for abandoned in set(generations) - {await catalogue.current()}:
        await catalogue.drop(abandoned)
    target = catalogue.name(max(generations.values(), default=0) + 1)
    await claim.aim_at(target)
    return target, False


async def _patiently(step: Callable[[], Awaitable[T]]) -> T:
    """A long rebuild meets rate limits and restarts."""
    for attempt in range(_TRIES - 1):
        try:
            return await step()
        except (Unavailable, Retryable) as error:
            asked = error.retry_after if isinstance(error, Unavailable) else None
            await asyncio.sleep(2**attempt if asked is None else asked)
    return await step()


@dataclass
class _Rebuild:
    database: Database
    vectors: VectorStore
    embedding: Embedding
    progress: Progress
    result: ReindexResult

    async def agree(self, stage: str) -> int:
        """One pass over MongoDB and one over the collection. Returns how many points it changed."""
        total = await self.database.mongo.collection("memories").count({"body": {"$exists": True}})
        self.progress(stage, 0, total)
        changed = done = self.result.memories = 0
        async for page in self.database.memories.everyone():
            wanted = [memory for memory in page if memory.indexed]
            changed += await _patiently(partial(self._add_missing, wanted))
            done += len(page)
            self.result.memories += len(wanted)
            self.progress(stage, done, max(done, total))
        async for stale in self._stale_points():
            await _patiently(partial(self._write, stale))
            changed += len(stale)
        return changed

    async def _add_missing(self, memories: list[MemoryRecord]) -> int:
        ids = {memory.id: memory.owner for memory in memories}
        for item in await self.vectors.fetch(ids):
            del ids[item.record.id]
        await self._write(ids)
        return len(ids)

    async def _stale_points(self) -> AsyncIterator[dict[str, Owner]]:
        """Points whose memory has changed or gone."""
        async for page in self.vectors.everyone():
            stored = await self.database.memories.load({point.id: point.owner for point in page})
            yield {point.id: point.owner for point in page if stored.get(point.id) != point}

    async def _write(self, ids: Mapping[str, Owner]) -> None:
        self.result.embedded += await self.embedding.index(ids)
