"""Our collections, and the alias that names the one in use.

A collection gets the alias only once it is whole. Its dense vector is named after its embedder, so Qdrant itself
refuses the vectors of any other.
"""

import re
from dataclasses import dataclass

from qdrant_client import AsyncQdrantClient
from qdrant_client.http import models as m

from stillroom.model.fields import digest
from stillroom.settings import FORMAT_VERSION
from stillroom.stores.qdrant.connection import Refused, answer
from stillroom.stores.qdrant.points import INDEXES, SPARSE
from stillroom.stores.vector_settings import VectorSettings


@dataclass(frozen=True)
class VectorSpace:
    """The model that a collection's vectors come from."""

    embedder: str
    dimension: int

    @property
    def vector_name(self) -> str:
        return f"dense-{digest(self.embedder, self.dimension)[:12]}"

    def __str__(self) -> str:
        return f"{self.embedder} with {self.dimension} dimensions"


class Catalogue:
    def __init__(self, client: AsyncQdrantClient, alias: str, settings: VectorSettings) -> None:
        self.alias = alias
        self._client = client
        self._settings = settings

    def name(self, generation: int) -> str:
        return f"{self.alias}-index-{generation}"

    async def generations(self) -> dict[str, int]:
        """Every collection of ours, one being built included."""
        listed = await answer(self._client.get_collections())
        ours = (re.fullmatch(rf"{re.escape(self.alias)}-index-(\d+)", each.name) for each in listed.collections)
        return {match[0]: int(match[1]) for match in ours if match}

    async def current(self) -> str | None:
        listed = await answer(self._client.get_aliases())
        return next((each.collection_name for each in listed.aliases if each.alias_name == self.alias), None)

    async def other_space(self, collection: str, space: VectorSpace) -> VectorSpace | None:
        """What the collection was built with, unless that is `space`."""
        config = (await answer(self._client.get_collection(collection))).config
        vectors = config.params.vectors if isinstance(config.params.vectors, dict) else {}
        if space.vector_name in vectors:
            return None
        embedder = (config.metadata or {}).get("embedder", "another embedder")
        return VectorSpace(embedder, next((params.size for params in vectors.values()), 0))

    async def create(self, collection: str, space: VectorSpace) -> None:
        """Of several that race, one creates it and all see it through to its indexes."""
        if collection not in await self.generations():
            try:
                await answer(self._create_bare(collection, space))
            except Refused:
                if collection not in await self.generations():
                    raise
        for field, schema in INDEXES.items():
            await answer(self._client.create_payload_index(collection, field, schema, wait=True))

    async def _create_bare(self, collection: str, space: VectorSpace) -> None:
        replicas = self._settings.qdrant_replicas
        # Vectors are of unit length, so their dot product is their cosine.
        dense = m.VectorParams(size=space.dimension, distance=m.Distance.DOT, datatype=m.Datatype.FLOAT16)
        await self._client.create_collection(
            collection,
            vectors_config={space.vector_name: dense},
            sparse_vectors_config={SPARSE: m.SparseVectorParams()},
            # No search spans users, so there is a graph for each user and none for the whole.
            hnsw_config=m.HnswConfigDiff(m=0, payload_m=16),
            shard_number=self._settings.qdrant_shards,
            replication_factor=replicas,
            write_consistency_factor=replicas and replicas // 2 + 1,
            metadata={"embedder": space.embedder, "dimension": space.dimension, "format": FORMAT_VERSION},
        )

    async def switch(self, collection: str) -> None:
        """Atomic: an alias that exists is replaced."""
        create = m.CreateAliasOperation(create_alias=m.CreateAlias(collection_name=collection, alias_name=self.alias))
        await answer(self._client.update_collection_aliases([create]))

    async def drop(self, collection: str) -> None:
        await answer(self._client.delete_collection(collection))
