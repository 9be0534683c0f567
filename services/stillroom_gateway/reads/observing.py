"""Where reads meet learning: which weights a read ranks by, and what it leaves behind."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from stillroom.model.api import ReadRequest, SearchResult
from stillroom.model.owner import Owner
from stillroom.recall.ranking import Ranking
from stillroom.recall.weights import Weights


@dataclass(frozen=True, slots=True)
class Policy:
    version: str
    weights: Weights
    usefulness: Mapping[str, float] = field(default_factory=dict)
    """By memory id, from -1 to 1."""


@dataclass(frozen=True, slots=True)
class Read:
    """One answered call."""

    call: Literal["context", "search"]
    owner: Owner
    session_id: str | None
    request: ReadRequest
    query: str
    result: SearchResult
    ranking: Ranking | None
    """None if no memory was needed, or the fitted ranker was not the one that answered."""
    policy: Policy
    milliseconds: Mapping[str, float]
    started_at: float
    """Epoch seconds, to compare with the time of an erase."""


class Observer(Protocol):
    async def policy(self, owner: Owner) -> Policy:
        """On the read path, so as a rule from memory. Raises nothing."""

    def saw(self, read: Read) -> None:
        """Returns at once, and raises nothing."""

    async def forget(self, tenant: str, user_id: str | None) -> None:
        """Called by an erase before it clears MongoDB: write or drop whatever is buffered for this user or tenant."""


class Unobserved:
    """Ranks by fixed weights, and keeps nothing."""

    def __init__(self, weights: Weights) -> None:
        self._policy = Policy(weights.version, weights)

    async def policy(self, owner: Owner) -> Policy:
        return self._policy

    def saw(self, read: Read) -> None:
        """No trace is kept."""

    async def forget(self, tenant: str, user_id: str | None) -> None:
        """Nothing is buffered."""
