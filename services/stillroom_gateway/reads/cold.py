"""Candidates from beyond the warm set."""

import asyncio
from dataclasses import replace
from typing import get_args

import numpy as np

from stillroom import metrics
from stillroom.model.memories import Kind
from stillroom.model.view import Condition, View
from stillroom.recall import pool as sizes
from stillroom.recall.corpus import Corpus
from stillroom.recall.item import Item, Vector
from stillroom.recall.query import Query
from stillroom.recall.stats import Stats
from stillroom.recall.terms import terms_of
from stillroom.stores.memories import Memories
from stillroom.stores.vectors import VectorStore

ALL_WARM = "the warm set holds all of this user's memories"
WARM_ALONE = "Qdrant cannot be reached, so the warm set answered alone"
BY_WORDS = "Qdrant cannot be reached and there is no warm set, so the newest memories were matched by words"
NOTHING_LEFT = "so is MongoDB, and there is no warm set to answer from"

_NEWEST = 1000


async def pool(
    vectors: VectorStore, view: View, query: Query, vector: Vector, stats: Stats | None, limit: int
) -> list[Item]:
    """The nearest by meaning, the best by words, and the turns beside the best of those."""
    metrics.VECTOR_CALLS.inc()
    # A fact and its episode take one place, so a long list needs more candidates than places.
    dense = max(sizes.DENSE, 2 * limit) if vector.any() else 0
    items = await vectors.search(view, vector, query.sparse, dense, max(sizes.SPARSE, 2 * limit))
    if Condition("kind", ("fact",)) not in view.conditions and (seeds := sizes.seeds(items, query, vector, stats)):
        metrics.VECTOR_CALLS.inc()
        items += await vectors.neighbours(view, seeds, [item.record.id for item in items])
    return items


async def newest_without_vectors(memories: Memories, view: View, dimension: int) -> Corpus:
    """From MongoDB, for when Qdrant is down: the newest facts, and the newest episodes."""
    views = (replace(view, conditions=(*view.conditions, Condition("kind", (kind,)))) for kind in get_args(Kind))
    pages = await asyncio.gather(*(memories.page(one, None, _NEWEST, newest_first=True) for one in views))
    blank = np.zeros(dimension, np.float32)
    return await asyncio.to_thread(Corpus, (Item(r, blank, terms_of(r)) for page in pages for r in page if r.indexed))
