"""Ranking, the same on the warm and the cold route: match, describe, score, and drop repeats."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from stillroom.model.view import View
from stillroom.recall.corpus import Corpus
from stillroom.recall.distinct import distinct
from stillroom.recall.evidence import evidence_of, relevant
from stillroom.recall.features import BASE_FEATURES, FEATURES, Features, features_of
from stillroom.recall.item import Item, Vector
from stillroom.recall.matching import candidates, match_of, share_seen
from stillroom.recall.query import Query
from stillroom.recall.weights import Weights

CANDIDATES = 100


class Hit(NamedTuple):
    item: Item
    score: float
    """From 0 to 1."""
    relevant: bool
    """Whether there is evidence that it bears on the query, whatever its place."""
    row: int
    """Its place in the ranking's `candidate_ids` and `features`."""
    evidence: float = 0.0
    """How surely it answers the query, from 0 to 1, whatever else there is."""


@dataclass(frozen=True, slots=True)
class Ranking:
    hits: list[Hit]
    candidate_ids: list[str]
    """As the API gives them: a passage of a document goes by the document's id."""
    features: Features
    """Candidates by FEATURES. Times `weights.values`, they give the logits of the scores."""
    best_match: float
    """The strongest evidence for any hit, from 0 to 1."""
    weights: Weights
    seen: float = 1.0
    """Of the user's memories that hold the query's words, the share that was ranked. Rare words count most."""

    def explain(self, hit: Hit) -> dict[str, float]:
        """What each feature adds to the logit of a hit's score."""
        return contributions(self.features[hit.row], self.weights)


def contributions(features: Features, weights: Weights) -> dict[str, float]:
    parts = (features * weights.values).reshape(2, -1).sum(axis=0)
    return {name: round(part, 4) for name, part in zip(BASE_FEATURES, parts.tolist(), strict=True) if part}


def rank(
    corpus: Corpus,
    query: Query,
    vector: Vector,
    view: View,
    weights: Weights,
    limit: int,
    usefulness: Mapping[str, float] = MappingProxyType({}),
) -> Ranking:
    """`vector` embeds `query.embed_text`. `usefulness` is by memory id, from -1 to 1."""
    visible = corpus.visible(view)
    if limit < 1 or not visible.any():
        return Ranking([], [], np.zeros((0, len(FEATURES)), np.float32), 0.0, weights)
    match = match_of(corpus, query, vector, visible)
    rows = candidates(match, max(CANDIDATES, 2 * limit))
    ids = [corpus.public_ids[row] for row in rows.tolist()]
    useful = [usefulness.get(memory_id, 0.0) for memory_id in ids] if usefulness else []
    features = features_of(match, rows, view, useful)
    logits = (weights.values @ features.T.astype(np.float64)).round(6)
    order = (-logits).argsort(kind="stable")
    # Repeats are rare, so a few more than are wanted nearly always suffice.
    for looked_at in (order[: limit + limit // 4 + 2], order):
        items = [corpus.rows[row] for row in rows[looked_at].tolist()]
        places = distinct(items, corpus.vectors[rows[looked_at]], limit)
        if len(places) == limit or len(looked_at) == len(order):
            break
    chosen = looked_at[places]
    scores = 0.5 + 0.5 * np.tanh(logits[chosen] / 2)
    evidence = evidence_of(match, rows[chosen])
    strengths, kept = evidence.tolist(), relevant(match, rows[chosen], evidence).tolist()
    hits = list(map(Hit, [items[at] for at in places], scores.tolist(), kept, chosen.tolist(), strengths))
    return Ranking(hits, ids, features, max(strengths), weights, share_seen(match))
