"""The labels that the index keeps of a memory: what the heads say of its text, and what its extractor found."""

import numpy as np

from stillroom.heads.labels import FACT_PLACES, FACT_TYPES, KINDS, LABELS, PLACE, Chances
from stillroom.model.memories import MemoryRecord
from stillroom.remember.importance import STANDING, VITAL

_UNREAD = {"event": 0.3, "task": 0.4, "idle": 0.3, "substance": 0.7}
"""For an episode that the heads have not read: one of format 1, or one that comes from MongoDB in an outage."""
_FOUND = 0.8


def packed_labels(record: MemoryRecord, chances: Chances | None = None) -> bytes:
    """One byte for each of LABELS."""
    if chances is None:
        chances = np.array([_UNREAD.get(name, 0.0) for name in LABELS], np.float32)
    if record.kind == "fact":
        chances = _of_a_fact(record, chances.copy())
    return np.rint(255 * chances).astype(np.uint8).tobytes()


def _of_a_fact(fact: MemoryRecord, chances: Chances) -> Chances:
    """Its text may be rewritten or in another language, so its extractor's word counts for more than the heads'."""
    kinds = chances[: len(KINDS)]
    kinds *= 0.4
    kinds[PLACE[fact.type] if fact.type in FACT_TYPES else int(kinds[FACT_PLACES].argmax())] += 0.6
    holds = {
        "constraint": fact.constraint or (fact.importance >= STANDING and fact.predicate != "name"),
        "vital": fact.importance >= VITAL,
        "change": fact.revises,
        **{topic: True for topic in fact.topics if topic in PLACE},
    }
    for name in filter(holds.get, holds):
        chances[PLACE[name]] = max(chances[PLACE[name]], _FOUND)
    return chances
