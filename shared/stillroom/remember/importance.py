"""How important a fact is, from its properties. Both extractors use this, so the same facts stand with either."""

from stillroom.model.memories import FactType

VITAL = 0.9
"""Ignoring it could do harm: an allergy, a pregnancy, a medicine."""
STANDING = 0.8
"""From here on a fact may stand in every context, whatever is asked."""

_USUAL: dict[FactType, float] = {"procedure": STANDING, "decision": 0.7, "event": 0.5}


def importance_of(type: FactType, *, constraint: bool = False, vital: bool = False) -> float:
    return VITAL if vital else STANDING if constraint else _USUAL.get(type, 0.6)
