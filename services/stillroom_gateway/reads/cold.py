"""Candidates from beyond the warm set."""

import asyncio
from typing import get_args

import numpy as np

from stillroom import metrics
from stillroom.model.memories import Kind, View
from stillroom.model.owner import Owner
from stillroom.recall import pool as sizes
from stillroom.recall.corpus import Corpus
from stillroom.recall.item import Item, Vector
from stillroom.recall.query import Query
from stillroom.recall.stats import Stats
from stillroom.recall.terms import terms_of
from stillroom.stores.memories import Listing
from stillroom.stores.vectors import VectorStore
from stillroom_gateway.parts import Parts

WARM_ALONE = "Qdrant cannot be reached, so the warm set answered alone"
BY_WORDS = "Qdrant cannot be reached and there is no warm set, so the newest memories were matched by words"
NOTHING_LEFT = "so is MongoDB, and there is no warm set to answer from"

_NEWEST = 1000


async def pool(
    vectors: VectorStore, owner: Owner, view: View, query: Query, vector: Vector, stats: Stats | None, limit: int
) -> list[Item]:
    """The nearest by meaning, the best by words, and the turns beside the best of those."""
    metrics.VECTOR_CALLS.inc()
    # A fact and its episode take one place, so a long list needs more candidates than places.
    dense = max(sizes.DENSE, 2 * limit) if vector.any() else 0
    items = await vectors.search(owner, view, vector, query.sparse, dense, max(sizes.SPARSE, 2 * limit))
    if view.kind != "fact" and (seeds := sizes.seeds(items, query, vector, stats)):
        metrics.VECTOR_CALLS.inc()
        items += await vectors.neighbours(owner, view, seeds, [item.record.id for item in items])
    return items


async def newest_without_vectors(parts: Parts, owner: Owner, view: View) -> Corpus:
    """From MongoDB, for when Qdrant is down: the newest facts, and the newest episodes."""
    listings = [
        Listing(None if view.as_of else "active", kind, metadata=view.metadata, entity=view.entity, newest_first=True)
        for kind in ([view.kind] if view.kind else get_args(Kind))
    ]
    pages = await asyncio.gather(*(parts.record.memories.page(owner, one, None, _NEWEST) for one in listings))
    blank = np.zeros(parts.embedder.dimension, np.float32)
    return await asyncio.to_thread(Corpus, (Item(r, blank, terms_of(r)) for records in pages for r in records))
