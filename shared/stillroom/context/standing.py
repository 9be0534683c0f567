"""The standing section: a short, current profile that is in every context, whatever is asked."""

import numpy as np

from stillroom.heads.labels import PLACE, TOPIC_PLACES, Needs
from stillroom.model.memories import MemoryRecord
from stillroom.recall.corpus import Corpus, Mask, Trait
from stillroom.remember.importance import STANDING, VITAL

_WRITTEN_IMPORTANCE = {"procedure": 0.7, "profile": STANDING, "preference": STANDING}
_BASICS = ("name", "residence", "employer", "occupation", "diet")
_MOST = {"vital": 12, "written": 12, "instruction": 6, "basic": 4, "constraint": 3}
"""Each group has places of its own, so that many small constraints cannot push out an allergy."""


def group_of(fact: MemoryRecord) -> str | None:
    """Why a fact may stand, if it may."""
    if fact.kind != "fact" or fact.parent_id or fact.role != "user":
        return None
    if fact.origin == "explicit":
        return "written" if fact.importance >= _WRITTEN_IMPORTANCE.get(fact.type, 2) else None
    if fact.importance >= VITAL and (fact.constraint or fact.type in _WRITTEN_IMPORTANCE):
        return "vital"  # a child's allergy too
    if fact.is_about_user and fact.predicate in _BASICS:
        return "basic"
    if fact.is_about_user and fact.type == "procedure" and fact.importance >= _WRITTEN_IMPORTANCE["procedure"]:
        return "instruction"
    lasting = fact.constraint or (fact.is_about_user and fact.type in _WRITTEN_IMPORTANCE)
    return "constraint" if lasting and fact.importance >= STANDING else None


def is_standing(record: MemoryRecord) -> bool:
    return group_of(record) is not None


def standing_rows(corpus: Corpus, visible: Mask, needs: Needs) -> list[tuple[int, str]]:
    """Each with its group, in the order of the groups. In a group, what the request needs comes first."""
    if corpus.stats.peers >= 0.5:  # between named people, nobody is "the user"
        visible = visible & (corpus.traits[Trait.EXPLICIT] > 0)
    facts = visible & (corpus.traits[Trait.FACT] > 0)
    rows = (facts & ((corpus.traits[Trait.IMPORTANCE] >= 0.7) | (corpus.traits[Trait.OWN_FACT] > 0))).nonzero()[0]
    labels, traits = corpus.labels[rows], corpus.traits.take(rows, axis=1)
    weight = labels[:, PLACE["vital"]] + 0.5 * labels[:, PLACE["constraint"]] + labels[:, TOPIC_PLACES] @ needs.topics
    weight = np.where(traits[Trait.EXPLICIT] > 0, traits[Trait.IMPORTANCE], weight.round(2))
    groups: dict[str, list[int]] = {group: [] for group in _MOST}
    for row in rows[np.lexsort((-traits[Trait.TIME], -weight))].tolist():
        if group := group_of(corpus.rows[row].record):
            groups[group].append(row)
    return [(row, group) for group, most in _MOST.items() for row in groups[group][:most]]
