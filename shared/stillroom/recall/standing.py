"""The facts that bear on almost any answer, and so stand in every context."""

from collections.abc import Iterable

import numpy as np

from stillroom.model.memories import MemoryRecord, View
from stillroom.recall.corpus import Corpus, Trait

MOST_STANDING = 12

_LEAST_IMPORTANCE = {"procedure": 0.7, "profile": 0.8, "preference": 0.8}


def is_standing(record: MemoryRecord) -> bool:
    return (
        record.kind == "fact"
        and record.subject == "user"
        and record.parent_id is None
        and record.importance >= _LEAST_IMPORTANCE.get(record.type, 2)
    )


def standing_among(records: Iterable[MemoryRecord]) -> list[MemoryRecord]:
    """Most important first, then newest."""
    found = sorted(filter(is_standing, records), key=lambda r: (r.importance, r.valid_from, r.id), reverse=True)
    return found[:MOST_STANDING]


def standing_in(corpus: Corpus, view: View) -> list[MemoryRecord]:
    visible = corpus.visible(view)
    important = corpus.traits[Trait.IMPORTANCE][: len(visible)] >= min(_LEAST_IMPORTANCE.values())
    return standing_among(corpus.rows[row].record for row in np.flatnonzero(visible & important).tolist())
