"""The slot that a statement speaks to, and what it says there."""

from dataclasses import dataclass

from stillroom.model.memories import FactType


@dataclass(frozen=True)
class Slot:
    """`Claim` explains the fields that it shares."""

    predicate: str
    value: str
    type: FactType | None = "profile"
    """Within a project a fact's type decides where it is filed, so a slot fixes it. None leaves it to the heads."""
    exclusive: bool = False
    negated: bool = False
    detail: str = ""
    facet: str = ""
    changed: bool = False
    thing: str | None = None
    """What of the speaker's it is about, if that is not the grammatical subject. Empty for the speaker."""
    qualifier: str = ""
    refers_back: bool = False
