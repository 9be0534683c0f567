"""Which stores answer. Reads skip one that does not, and say so."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping

from stillroom import metrics
from stillroom.errors import StillroomError
from stillroom.logs import log
from stillroom.providers.embedders import Embedder
from stillroom.stores.database import Database
from stillroom.stores.index import open_index
from stillroom.stores.vectors import VectorStore

_PATIENCE = 3.0
_PAUSE_WHILE_UP, _PAUSE_WHILE_DOWN = 1.0, 0.2


class Health:
    def __init__(self, checks: Mapping[str, Callable[[], Awaitable[object]]]) -> None:
        self.checks = checks
        self.down: dict[str, str] = {}
        """By part, what is wrong with it."""

    async def check(self, part: str) -> None:
        try:
            async with asyncio.timeout(_PATIENCE):
                await self.checks[part]()
        except (StillroomError, TimeoutError) as error:
            fault = str(error) or f"{part} is unavailable: it does not answer"
            if part not in self.down:
                log.warning("down", part=part, error=fault)
            self.down[part] = fault
        else:
            if self.down.pop(part, None):
                log.info("up again", part=part)
        metrics.PART_UP.labels(part).set(part not in self.down)

    async def check_all(self) -> None:
        await asyncio.gather(*map(self.check, self.checks))

    async def watch(self) -> None:
        await asyncio.gather(*map(self._watch, self.checks))

    async def _watch(self, part: str) -> None:
        while True:
            await asyncio.sleep(_PAUSE_WHILE_DOWN if part in self.down else _PAUSE_WHILE_UP)
            await self.check(part)


class IndexCheck:
    """Opens the index as soon as Qdrant answers, and from then on checks that it still does."""

    def __init__(self, vectors: VectorStore, database: Database, embedder: Embedder) -> None:
        self._vectors, self._database, self._embedder, self._is_open = vectors, database, embedder, False

    async def __call__(self) -> None:
        if self._is_open:
            await self._vectors.ping()
        else:
            await open_index(self._vectors, self._database, self._embedder)
            self._is_open = True
