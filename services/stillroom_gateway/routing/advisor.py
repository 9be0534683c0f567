"""What the gateway holds for routing: embedded descriptions, and each tenant's active router."""

import time
from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

from stillroom.learn.router import Option, Question, Router, question_of
from stillroom.providers.embedders import Embedder
from stillroom.recall.item import Vector
from stillroom_gateway.learning.serving import FRESH_SECONDS
from stillroom_gateway.learning.state import Learning

_MOST_DESCRIPTIONS = 4000
_MOST_CASE_BYTES = 32 << 20


class _Loaded(NamedTuple):
    key: str
    router: Router
    at: float


class Advisor:
    def __init__(self, learning: Learning, embedder: Embedder) -> None:
        self._learning, self._embedder = learning, embedder
        self._descriptions: OrderedDict[str, Vector] = OrderedDict()
        self._routers: dict[str, _Loaded] = {}
        learning.on_erase.append(self.forget)

    async def question(self, task: str, options: Sequence[Option]) -> Question:
        embedded = {text: await self._described(text) for option in options for text in option.texts}
        return question_of(await self._embedder.embed_query(task), options, embedded)

    async def _described(self, text: str) -> Vector:
        """One at a time: a vector depends a little on its batch, and replicas should give the same advice."""
        if (vector := self._descriptions.pop(text, None)) is None:
            vector = (await self._embedder.embed([text]))[0]
        self._descriptions[text] = vector
        if len(self._descriptions) > _MOST_DESCRIPTIONS:
            self._descriptions.popitem(last=False)
        return vector

    async def router(self, tenant: str) -> tuple[str, Router]:
        """The active version's name, and the router."""
        head = await self._learning.serving.head(tenant)
        if (key := head.key("router")) is None:
            return head.name("router"), Router.named({})
        loaded = self._routers.get(tenant)
        if loaded is None or loaded.key != key or time.monotonic() - loaded.at > FRESH_SECONDS:
            router = await self._learning.stores.router(tenant, key, self._embedder.name)
            self.forget(tenant)
            while sum(other.router.cases.nbytes for other in self._routers.values()) > _MOST_CASE_BYTES:
                self.forget(next(iter(self._routers)))
            loaded = self._routers[tenant] = _Loaded(key, router, time.monotonic())
        return head.name("router"), loaded.router

    def forget(self, tenant: str) -> None:
        self._routers.pop(tenant, None)
