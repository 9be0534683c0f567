"""What a gateway holds for routing: embedded descriptions, and each tenant's active router."""

from collections.abc import Sequence

from cachetools import LRUCache, TTLCache

from stillroom.erasure.tombstones import Scope
from stillroom.learning.router.model import Option, Router, RoutingTask, question_of
from stillroom.learning.serving import FRESH_SECONDS, Serving
from stillroom.learning.stores import LearningStores
from stillroom.providers.embedders import Embedder
from stillroom.recall.item import Vector

_MOST_DESCRIPTIONS = 4000
_MOST_CASE_BYTES = 32 << 20


class ServedRouters:
    def __init__(self, stores: LearningStores, serving: Serving, embedder: Embedder) -> None:
        self._stores, self._serving, self.embedder = stores, serving, embedder
        self._descriptions: LRUCache[str, Vector] = LRUCache(_MOST_DESCRIPTIONS)
        self._routers: TTLCache[str, tuple[str, Router]] = TTLCache(
            _MOST_CASE_BYTES, FRESH_SECONDS, getsizeof=lambda held: min(held[1].cases.nbytes, _MOST_CASE_BYTES)
        )

    async def question(self, task: str, options: Sequence[Option]) -> RoutingTask:
        embedded = {text: await self._described(text) for option in options for text in option.texts}
        return question_of(await self.embedder.embed_query(task), options, embedded)

    async def _described(self, text: str) -> Vector:
        """One at a time: a vector depends a little on its batch, and replicas should give the same advice."""
        if (vector := self._descriptions.get(text)) is None:
            vector = self._descriptions[text] = (await self.embedder.embed([text]))[0]
        return vector

    async def active(self, tenant: str) -> tuple[str, Router]:
        """The active version's name, and the router."""
        head = await self._serving.head(tenant)
        if (key := head.key("router")) is None:
            return head.name("router"), Router.named({})
        if (held := self._routers.get(tenant)) is None or held[0] != key:
            held = self._routers[tenant] = key, await self._stores.router(tenant, key, self.embedder.name)
        return head.name("router"), held[1]

    def drop(self, tenant: str) -> None:
        self._routers.pop(tenant, None)

    async def on_erase(self, scope: Scope) -> None:
        self.drop(scope.tenant)
