"""What an extractor finds in a message, and how it is kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal, Protocol

from pydantic import BaseModel, Field

from stillroom.model.fields import now
from stillroom.model.memories import Entity, FactType, MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.model.owner import Owner
from stillroom.model.placement import Placed
from stillroom.model.policy import TenantPolicy

Verdict = Literal["accepted", "staged", "rejected"]


class FactReference(BaseModel, frozen=True):
    """Names a fact by where it was first said.

    It holds no id of the owner's, so it survives an import, and no words, so it keeps none that were erased.
    """

    session_id: str
    message_id: str
    text_digest: str


class Claim(BaseModel):
    """One statement that a message makes. Claims with one subject and predicate share a slot."""

    message_id: str
    quote: str
    """Character for character from the message's text."""
    text: str
    type: FactType
    importance: float
    subject: str
    predicate: str
    value: str
    """Normalised. Within a slot, an equal value is a repeat."""
    exclusive: bool = False
    """The slot holds one value at a time, so this one closes the others."""
    negated: bool = False
    """Denies or ends `value`, and so closes a fact that affirms it. With an empty value it ends them all."""
    detail: str = ""
    """Normalised: what it says beyond `value`. Facts that differ only here stand side by side and end together."""
    facet: str = ""
    """An exclusive claim closes only values of its own facet: naming a town leaves the country true."""
    changed: bool = False
    """Announces a change, so if exclusive it closes the values of every facet, and other details of its own value."""
    qualifier: str = ""
    """Normalised: which of the subject's kind is meant, as "api" in "the API timeout". Others are left alone."""
    refers_back: bool = False
    """Names its subject briefly, as "the timeout", so it speaks of the one value whose qualifier fits, if one does."""
    event_date: date | None = None
    context: str | None = None
    reaction: str | None = None
    entities: list[Entity] = []
    topics: list[str] = []
    constraint: bool = False
    """Any answer may need to respect it."""
    revises: bool = False
    """It changes or denies something said before, whether or not a slot shows what."""
    verbatim: bool = False
    """`text` is the speaker's own words, and no statement in the third person."""
    takes_effect: date | None = None
    """For a change dated in the future, the day until which the facts that it closes still hold."""
    expires: date | None = None
    """The last day on which it holds, if it holds only for a time."""
    ends: list[FactReference] = []
    """Earlier facts, of any slot, that it ends or completes."""
    own_type: str | None = None
    """One of the tenant's own types, which its fact then has in place of `type`."""
    by_llm: bool | None = None
    """Which extractor made it. Format 1 did not note that."""


class Edit(BaseModel):
    """An owner's correction of a fact."""

    at: datetime
    text: str | None = None
    type: str | None = None
    importance: float | None = None
    metadata: dict[str, Any] | None = None


class Assertion(Placed):
    """A claim, placed in time and in a slot. Only its verdict and `edits` ever change."""

    id: str
    slot: str
    claim: Claim
    tenant: str
    user_id: str
    space: str | None = None
    session_id: str
    message_key: str
    entry_id: str
    order: str
    said_at: datetime
    undated: bool = False
    role: Literal["user", "assistant"] = "user"
    speaker: str | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    verdict: Verdict = "accepted"
    judged_at: datetime | None = None
    """When the owner gave that verdict."""
    edits: list[Edit] = Field(default_factory=list)

    @property
    def owner(self) -> Owner:
        return Owner(self.tenant, self.user_id, self.space)

    def judged(self, verdict: Verdict) -> "Assertion":
        return self if verdict == self.verdict else self.model_copy(update={"verdict": verdict, "judged_at": now()})

    @property
    def ended_messages(self) -> list[str]:
        """The keys of the messages whose facts its claim ends."""
        return [self.owner.message_key(fact.session_id, fact.message_id) for fact in self.claim.ends]


@dataclass(frozen=True)
class Window:
    """Turns of one session and one visibility, oldest first."""

    turns: Sequence[StoredMessage]
    """The new messages, and a few turns before and between them as context."""
    new: frozenset[str]
    """The ids of the messages to extract from."""
    known: Sequence[MemoryRecord] = ()
    """The owner's active facts that these turns may see, if the extractor asks for them."""
    notes: str = ""
    """The user's own notes on their projects and people, for an extractor that can read them."""
    policy: TenantPolicy = field(default_factory=TenantPolicy)
    _spans: dict[tuple[object, ...], list[tuple[int, int]]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def spans(self, find: Callable[..., Sequence[tuple[int, int]]], *turns: StoredMessage) -> list[tuple[int, int]]:
        """`find` on the turns' texts, done once however many claims ask, and forgotten with the window."""
        if (key := (find, *(turn.text for turn in turns))) not in self._spans:
            self._spans[key] = list(find(*(turn.text for turn in turns)))
        return self._spans[key]


@dataclass(frozen=True)
class AskedToForget:
    """A user's request to forget something, or not to remember it, as an LLM read it."""

    message_id: str
    quote: str
    """The request, character for character, with whatever its own turn asks to keep off the record."""
    facts: Sequence[MemoryRecord] = ()
    """The known facts that it means. None of them was written by a caller."""
    passages: Sequence[tuple[str, str]] = ()
    """The message id and exact words of what it means in the window's turns, which may be no known fact yet."""


@dataclass(frozen=True)
class Extraction:
    claims: Sequence[Claim]
    failed: dict[str, Exception]
    """Messages, by id, that could not be read this time. The others are done."""
    forget: Sequence[AskedToForget] = ()


class Extractor(Protocol):
    context_turns: int
    """How many earlier turns a window should hold."""
    wants_known: bool

    async def extract(self, window: Window) -> Extraction: ...


class Summariser(Protocol):
    stride: int
    """How many turns must have left the recent window before the summary is written again."""

    async def summarise(self, previous: str, turns: Sequence[StoredMessage]) -> str: ...
