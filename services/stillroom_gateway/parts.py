"""Everything that the gateway's features work with, wired in one place."""

from typing import Annotated, Any, TypeVar, cast

from fastapi import Depends, Request

from stillroom.bus.publishing import Publisher
from stillroom.bus.tombstones import Tombstones
from stillroom.bus.versions import Versions
from stillroom.providers.classifier import Classifier
from stillroom.providers.embedders import Embedder
from stillroom.providers.tokens import TokenCounter
from stillroom.recall.corpus import Corpus
from stillroom.recall.settings import RankingSettings
from stillroom.settings import Settings
from stillroom.stores.index import open_index
from stillroom.stores.keys import Keys
from stillroom.stores.record import Record
from stillroom.stores.redis import RedisLink
from stillroom.stores.vectors import VectorStore
from stillroom.stores.warm import WarmSets, open_cache
from stillroom_gateway.health import Health
from stillroom_gateway.keyring import Keyring
from stillroom_gateway.reads.copies import Copies
from stillroom_gateway.reads.observing import Observer, Unobserved
from stillroom_gateway.settings import GatewaySettings

T = TypeVar("T")


class Parts:
    def __init__(
        self,
        settings: Settings,
        own: GatewaySettings,
        embedder: Embedder,
        classifier: Classifier,
        counter: TokenCounter,
    ) -> None:
        self.settings, self.own, self.embedder, self.counter = settings, own, embedder, counter
        self.classifier = classifier
        self.bus, self.cache = RedisLink(settings.redis_url, "bus"), open_cache(settings)
        self.publisher = Publisher(self.bus, settings)
        self.tombstones, self.versions = Tombstones(self.bus), Versions(self.bus)
        self.record, self.vectors = Record(settings), VectorStore(settings)
        self.warm = WarmSets(self.cache, settings)
        self.copies = Copies(self.warm, self._check_vectors, own.gateway_memory_mb << 20)
        self.keyring = Keyring(Keys(self.record.mongo), own)
        self.observer: Observer = Unobserved(RankingSettings.load().load_weights())
        self.health = Health(
            {"bus": self.bus.ping, "cache": self.cache.ping, "mongo": self._check_mongo, "qdrant": self.check_index}
        )
        self._index_is_open = False
        self._kept: dict[type, Any] = {}

    def keep(self, thing: T) -> T:
        """Hold a feature's own state, for `get`."""
        self._kept[type(thing)] = thing
        return thing

    def get(self, kind: type[T]) -> T:
        return cast(T, self._kept[kind])

    async def check_index(self) -> None:
        if self._index_is_open:
            await self.vectors.ping()
        else:
            await open_index(self.vectors, self.record, self.embedder)
            self._index_is_open = True

    async def _check_vectors(self, corpus: Corpus) -> None:
        """After a reindex, a warm set may hold another embedder's vectors. Qdrant is asked only on a sign of that."""
        if "qdrant" in self.health.down or corpus.vectors.shape[1] not in (0, self.embedder.dimension):
            await self.vectors.check_embedder()

    async def _check_mongo(self) -> None:
        await (self.record.mongo.ping() if self.keyring.locked else self.keyring.look_for_keys())


async def _parts(request: Request) -> Parts:
    return cast(Parts, request.app.state.parts)


Gateway = Annotated[Parts, Depends(_parts)]
