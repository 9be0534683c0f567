"""Which facts may stand in every context, and in which group."""

from stillroom.model.memories import MemoryRecord
from stillroom.remember.importance import STANDING, VITAL

GROUPS = ("vital", "written", "instruction", "basic", "constraint")

_WRITTEN_IMPORTANCE = {"procedure": 0.7, "profile": STANDING, "preference": STANDING}
_BASICS = ("name", "residence", "employer", "occupation", "diet")


def group_of(fact: MemoryRecord) -> str | None:
    """Why a fact may stand, if it may."""
    if fact.kind != "fact" or fact.parent_id or fact.role != "user" or fact.space:
        return None
    if fact.origin == "explicit":
        return "written" if fact.importance >= _WRITTEN_IMPORTANCE.get(fact.type, 2) else None
    if fact.importance >= VITAL and (fact.constraint or fact.type in _WRITTEN_IMPORTANCE):
        return "vital"  # a child's allergy too
    if fact.is_about_user and fact.predicate in _BASICS:
        return "basic"
    orders = fact.type == "procedure" or (fact.predicate or "").startswith("instruction:")
    if fact.is_about_user and orders and fact.importance >= _WRITTEN_IMPORTANCE["procedure"]:
        return "instruction"
    lasting = fact.constraint or (fact.is_about_user and fact.type in _WRITTEN_IMPORTANCE)
    return "constraint" if lasting and fact.importance >= STANDING else None


def is_standing(record: MemoryRecord) -> bool:
    return group_of(record) is not None
