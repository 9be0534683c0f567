"""Absolute evidence that a memory bears on a query. A score only says which memory is best, however poor they all are."""

import numpy as np

from stillroom.recall.item import Vector
from stillroom.recall.matching import Match, Numbers
from stillroom.recall.postings import Rows

RELEVANT = 0.25


def evidence_of(match: Match, rows: Rows, vector: Vector) -> Numbers:
    """From 0 to 1."""
    places, held_rows, shares = match.held
    known = sum(match.query.idf)
    covered = (
        np.bincount(held_rows, shares[places], len(match.visible))[rows] * known / (known + match.query.unmatched or 1)
    )
    evidence: Numbers = np.clip(match.corpus.vectors[rows] @ vector + 0.4 * covered, 0, 1)
    return evidence
