"""The cold route's pool: what to ask the vector store for, so that ranking a part comes close to ranking the whole."""

from collections.abc import Sequence

import numpy as np

from stillroom.recall.corpus import Corpus
from stillroom.recall.item import Item, Vector
from stillroom.recall.matching import candidates, match_of
from stillroom.recall.query import Query
from stillroom.recall.stats import Stats

DENSE = 30
SPARSE = 40
SEEDS = 10


def seeds(items: Sequence[Item], query: Query, vector: Vector, stats: Stats | None) -> list[Item]:
    """The hits whose neighbouring turns are worth fetching."""
    turns = [item for item in items if item.record.messages]
    if not turns:
        return []
    corpus = Corpus(turns, stats)
    match = match_of(corpus, query, vector, np.ones(len(corpus), bool))
    rows = candidates(match, len(corpus))
    return [corpus.rows[row] for row in rows[match.turns.leader[match.turns.of_row[rows]] == rows][:SEEDS].tolist()]
