"""The labels that the index keeps of a memory: what the heads say of its text, and what its extractor found."""

import numpy as np

from stillroom.heads.labels import FACT_PLACES, FACT_TYPES, KINDS, LABELS, PLACE, Chances, Labels
from stillroom.model.fields import digest
from stillroom.model.memories import DOCUMENT, MemoryRecord
from stillroom.recall.item import Item
from stillroom.recall.repeats import wording_of
from stillroom.remember.importance import STANDING, VITAL

_UNREAD = {"event": 0.3, "task": 0.4, "idle": 0.3, "substance": 0.7}
"""For an episode that the heads have not read: one of format 1, or one that comes from MongoDB in an outage."""
_FULL = np.float32(255)
_FOUND = 0.8
_LEAST_WORTH, _LEAST_CHANGE = 0.1, 0.05

CHANGE_TAG, FOREIGN_TAG = "changes", "foreign"


def packed_labels(record: MemoryRecord, chances: Chances | None = None) -> bytes:
    """One byte for each of LABELS."""
    if chances is None:
        chances = np.array([_UNREAD.get(name, 0.0) for name in LABELS], np.float32)
    if record.kind == "fact":
        chances = _of_a_fact(record, chances.copy())
    return bytes(np.rint(_FULL * chances).astype(np.uint8))


def topic_tag(topic: str) -> str:
    return f"topic:{topic}"


def session_tag(session_id: str) -> str:
    return f"session:{digest(session_id)[:12]}"


def wording_tag(wording: int) -> str:
    return f"wording:{wording:x}"


def search_tags(item: Item) -> list[str]:
    """What Qdrant can filter by, for a context that needs more than the memories that resemble its request."""
    record, packed = item.record, item.labels or packed_labels(item.record)
    labels = Labels(np.frombuffer(packed, np.uint8).astype(np.float32) / _FULL)
    tags = [session_tag(record.session_id)] if record.session_id else []
    tags += [wording_tag(wording_of(record))] if record.kind == "episode" else []
    if (record.role == "user" or record.speaker) and record.type != DOCUMENT and labels.worth >= _LEAST_WORTH:
        tags += [*map(topic_tag, labels.topics), *[CHANGE_TAG] * (labels["change"] >= _LEAST_CHANGE)]
    return tags + [FOREIGN_TAG] * (labels["foreign"] > 0.5)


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
