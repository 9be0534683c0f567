"""Memories: the public shape, the stored record, and what a reader may see."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from stillroom.model.fields import digest, now
from stillroom.model.owner import Owner
from stillroom.model.placement import Placed

Kind = Literal["fact", "episode"]
Status = Literal["active", "staged", "superseded", "rejected"]
Origin = Literal["extracted", "explicit"]
FactType = Literal["profile", "preference", "relationship", "project", "goal", "todo", "event", "decision", "procedure"]
Topic = Literal[
    "identity", "home", "work", "study", "diet", "health", "mind", "mobility", "family", "pets", "money", "devices",
    "code", "travel", "transport", "fitness", "hobby", "screen", "books", "music", "shopping", "schedule", "account",
    "beliefs", "style", "writing",
]  # fmt: skip

PERSONAL_TYPES = frozenset({"profile", "preference", "relationship"})
"""Facts about the person, which belong to no project."""
DOCUMENT = "document"
"""The type of a document's passages."""


class Source(BaseModel):
    session_id: str
    message_id: str
    quote: str


class Entity(BaseModel):
    kind: Literal["person", "path", "link", "thing"]
    name: str
    role: str | None = None


class MemoryFields(Placed):
    """What the API and the stores have in common."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    id: str
    kind: Kind
    type: str
    text: str
    importance: float
    status: Status = "active"
    valid_from: datetime
    valid_to: datetime | None = None
    expires_at: datetime | None = None
    """For a written memory, when it stops being recalled."""
    event_date: date | None = None
    space: str | None = None
    """The space that it is in, or null for a user's own."""
    subject: str = "user"
    """Whom a fact is about; for an episode, who spoke."""
    metadata: dict[str, Any] = Field(default_factory=dict)
    sources: list[Source] = Field(default_factory=list)
    session_id: str | None = None
    role: Literal["user", "assistant"] = "user"
    speaker: str | None = None
    """The `name` on the source message."""
    origin: Origin = "extracted"
    key: str | None = None
    undated: bool = False
    passage: int | None = None
    """Which passage of a long turn or document this is, from 0."""
    superseded_by: str | None = None
    context: str | None = None
    reaction: str | None = None
    entities: list[Entity] = Field(default_factory=list)
    topics: list[str] = Field(default_factory=list)
    """What an extracted fact is about, such as `diet` or `work`."""
    constraint: bool = False
    """Whether any answer may need to respect it, as with an allergy or a team's rule."""
    verbatim: bool = False
    """Whether a fact's text is its speaker's own words, in which "I" is the speaker."""


class Revision(BaseModel):
    """One state in a memory's history."""

    id: str
    text: str
    status: Status
    valid_from: datetime
    valid_to: datetime | None = None
    sources: list[Source] = Field(default_factory=list)


class Memory(MemoryFields):
    """A memory as the API gives it."""

    user_id: str | None = None
    """In a space, who said or wrote it."""
    outdated: bool = False
    """True for an episode once a fact from it is superseded."""
    score: float | None = None
    explanation: dict[str, float] | None = None
    """Each feature's contribution to the rank, with `explain: true`."""
    why: str | None = None
    """Why a context holds it, with `explain: true`: `match`, `later word`, `answer`, `constraint` and so on."""
    may_revise: list[str] = Field(default_factory=list)
    """In a context, the ids of the earlier memories that this one may have made untrue."""
    history: list[Revision] | None = None
    """Earlier and later values, oldest first. Given when one memory is read."""
    order: SkipJsonSchema[str] = Field("", exclude=True, repr=False)
    """Not part of the API: it orders the lines of a prompt whose messages share a time."""


class MemoryRecord(MemoryFields):
    """A memory as MongoDB, Qdrant and the warm set hold it."""

    tenant: str
    user_id: str
    entry_id: str | None = None
    order: str = ""
    """The source message's place in time; see `StoredMessage.order`."""
    messages: list[str] = Field(default_factory=list)
    """The keys of the source messages, in step with `sources`."""
    follows: list[str] = Field(default_factory=list)
    """For an episode, the keys of up to two turns before it, nearest first."""
    slot: str | None = None
    predicate: str | None = None
    assertions: list[str] = Field(default_factory=list)
    outdated_at: datetime | None = None
    revises: bool = False
    """For a fact, whether its extractor found that it changes something said before."""
    due_at: datetime | None = None
    """When a fact's slot must be folded again, because a change dated in the future takes effect or it expires."""
    veiled_at: tuple[int, int] | None = None
    """For an episode of which something is withheld, where the whole passage stands in its message."""
    parent_id: str | None = None
    """For a passage of a long explicit memory, the id of the whole."""
    passages: int = 0
    """How many passages stand for this memory in the index. With any, it is not indexed itself."""
    seed: str | None = None
    """What makes the id of an explicit memory that has no key."""
    earlier: list[Revision] = Field(default_factory=list)
    """Texts that an edit or a rewrite under the same key replaced."""
    other_metadata: list[dict[str, Any]] = Field(default_factory=list)
    """For a fact, the pairs in which the metadata of its later sources differs from its own."""

    @property
    def owner(self) -> Owner:
        return Owner(self.tenant, self.user_id, self.space)

    @property
    def all_metadata(self) -> list[dict[str, Any]]:
        return [self.metadata, *self.other_metadata]

    @property
    def present_status(self) -> Status:
        """The stored status follows an expiry a few seconds later."""
        return "superseded" if self.expires_at and self.expires_at <= now() else self.status

    @property
    def revision(self) -> str:
        """Changes whenever anything in the record does."""
        return digest(self.model_dump_json())

    @property
    def is_about_user(self) -> bool:
        """For a fact. A user's turn may carry a name, and their facts then have that as their subject."""
        return self.kind == "fact" and self.role == "user" and self.subject in ("user", self.speaker)

    @property
    def indexed(self) -> bool:
        """Whether it belongs in Qdrant. Superseded facts do, for `as_of`."""
        return self.status in ("active", "superseded") and not self.passages

    def public(self, as_of: datetime | None = None, **extra: Any) -> Memory:
        outdated = self.outdated_at is not None and (as_of is None or self.outdated_at <= as_of)
        shown = self.__dict__ | {"id": self.parent_id or self.id, "outdated": outdated, "status": self.present_status}
        return Memory.model_validate(shown | {"user_id": (self.space and self.user_id) or None} | extra)
