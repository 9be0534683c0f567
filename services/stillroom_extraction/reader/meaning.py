"""What a statement comes to, before it is worded."""

from dataclasses import dataclass

from stillroom.model.memories import FactType

STANDING = 0.8
"""From this importance on a fact is in every context, so it is kept for what bears on almost any answer."""


@dataclass(frozen=True)
class Meaning:
    """The slot that a statement speaks to, and what it says there. `Claim` explains the fields that it shares."""

    type: FactType
    importance: float
    predicate: str
    value: str
    exclusive: bool = False
    negated: bool = False
    detail: str = ""
    facet: str = ""
    changed: bool = False
    thing: str | None = None
    """What of the speaker's it is about, if that is not the grammatical subject. Empty for the speaker."""
    qualifier: str = ""
    refers_back: bool = False
    text: str = ""
    """In place of the statement's own words after the subject."""
