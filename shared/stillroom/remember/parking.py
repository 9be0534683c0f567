"""Keeps a fact that was said thousands of times as cheap to fold as one that was said forty times.

A repeat between a fact's first source and its latest ones changes nothing in it. Such repeats are parked under an
anchor, which is another of the fact's assertions, and are then left out of folds for as long as that holds.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from stillroom.model.claims import Assertion
from stillroom.model.memories import MemoryRecord
from stillroom.remember.fold import MAX_SOURCES


class Parked(NamedTuple):
    anchor: str
    first: str
    last: str
    """With `first`, the orders of the earliest and the latest repeat under this anchor."""


def may_stay(parked: Parked, facts: Sequence[MemoryRecord], folded: Sequence[Assertion]) -> bool:
    """`facts` are the fold of one slot's `folded` assertions, which are those that are not parked."""
    fact = next((fact for fact in facts if parked.anchor in fact.assertions), None)
    gap = fact and _gap(fact, folded)
    return bool(gap and gap[0] < parked.first and parked.last < gap[1])


def to_park(
    fact: MemoryRecord, folded: Sequence[Assertion], anchors: Collection[str], ended: Collection[str]
) -> dict[str, list[Assertion]]:
    """By anchor. `ended` holds the keys of the messages that an assertion of any slot names as ended."""
    if len(fact.assertions) < 2 * MAX_SOURCES or not (gap := _gap(fact, folded)):
        return {}
    own, in_message = set(fact.assertions), Counter(assertion.message_key for assertion in folded)
    said = sorted((a for a in folded if a.id in own and a.verdict == "accepted"), key=lambda a: a.order)
    anchor = next((a for a in said if a.id in anchors), said[0])
    strongest = max(said, key=lambda a: a.claim.importance), max(said, key=lambda a: a.claim.constraint)
    needed = {anchor.id, *anchors, *(a.id for a in strongest)}
    idle = [
        a
        for a in said
        if gap[0] < a.order < gap[1] and a.id not in needed and all(edit in anchor.edits for edit in a.edits)
        if not a.claim.ends and a.message_key not in ended and in_message[a.message_key] == 1
    ]
    return {anchor.id: idle} if idle else {}


def _gap(fact: MemoryRecord, folded: Sequence[Assertion]) -> tuple[str, str] | None:
    """The orders of its first two sources, between which it cites nothing."""
    if fact.status not in ("active", "superseded") or len(fact.messages) < MAX_SOURCES:
        return None
    return fact.order, next(a.order for a in folded if a.message_key == fact.messages[1])
