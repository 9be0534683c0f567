"""Requests and replies of the routes that applications use."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationInfo, field_validator, model_validator

from stillroom.model.fields import (
    MAX_MESSAGE_BYTES,
    MAX_MESSAGES,
    Id,
    Importance,
    Lane,
    Metadata,
    Time,
    Title,
    null_as_default,
)
from stillroom.model.filters import Filter
from stillroom.model.memories import Kind, Memory
from stillroom.model.messages import Message, PlacedMessage, StoredMessage
from stillroom.model.placement import Placement, PlacementFields

ReceiptStatus = Literal["queued", "stored", "ready", "failed"]
Route = Literal["session", "warm", "recall"]
Text = Annotated[str, StringConstraints(min_length=1, max_length=MAX_MESSAGE_BYTES)]

MAX_SPACES = 8


class Request(BaseModel):
    """A misspelt field is refused by name rather than ignored."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @field_validator("*", mode="before")
    @classmethod
    def _nulls(cls, value: object, info: ValidationInfo) -> object:
        return null_as_default(cls, value, info)


class Reply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Page(Reply):
    next_cursor: str | None = None


class Problem(Reply):
    """An RFC 9457 problem document."""

    type: str
    title: str
    status: int
    detail: str
    """The cause and the remedy."""
    remedy: str


class PublishRequest(Request, Placement):
    user_id: Id
    session_id: Id
    space: Id | None = None
    """Put the messages in this space, and not in the user's own memory."""
    messages: list[Message] = Field(min_length=1, max_length=MAX_MESSAGES)
    title: Title | None = None
    """The session's title."""
    wait: Literal["stored", "ready"] | None = None
    lane: Lane = "live"


class Published(Reply):
    receipt_id: str
    message_ids: list[str]
    status: ReceiptStatus
    error: str | None = None


class Receipt(Reply):
    status: ReceiptStatus
    error: str | None = None


class OpenRequest(Request):
    user_id: Id
    session_id: Id
    title: Title | None = None
    wait: bool = True


class Opened(Reply):
    warmed: int
    """How many memories the warm set holds."""
    degraded: list[str] = Field(default_factory=list)


class Session(Reply):
    session_id: str
    title: str | None = None
    created_at: datetime
    updated_at: datetime
    user_id: str | None = None
    """In a space, whose session it is."""


class SessionPage(Page):
    sessions: list[Session]


class Turn(Reply, PlacedMessage):
    """A message as it was sent, with its id and time filled in."""

    model_config = ConfigDict(extra="allow")

    @classmethod
    def of(cls, message: StoredMessage) -> "Turn":
        """One in a space also has its `space` and `user_id`."""
        where = {"space": message.space, "user_id": message.user_id} if message.space else {}
        return cls.model_validate(message.extra | where | {name: message.__dict__[name] for name in _TURN_FIELDS})


_TURN_FIELDS = tuple(Turn.model_fields)


class MessagePage(Page):
    messages: list[Turn]


class Filters(BaseModel):
    """What a context, a search and a list can be narrowed by. Each is handed to `View` under its name."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    kind: Kind | None = None
    types: list[Id] | None = Field(None, max_length=100)
    entity: Id | None = None
    """A person, path or link that the memory names."""
    after: Time | None = None
    """Only what was said at this time or later."""
    before: Time | None = None
    """Only what was said before this time."""


class ReadRequest(Request, Filters):
    user_id: Id | None = None
    """Required, unless `spaces` are read alone."""
    spaces: list[Id] = Field([], max_length=MAX_SPACES)
    """Spaces to read together with the user's own memory."""
    metadata: Metadata | None = None
    """Each top-level pair must equal the memory's."""
    filter: Filter | None = None
    """Conditions on metadata, with eq, in, gt, gte, lt, lte, and, or and not, as in {"rank": {"gte": 3}}."""
    agent_id: Id | None = None
    """The reader: it sees shared memories and its own private ones."""
    project: Id | None = None
    as_of: Time | None = None
    route: Literal["auto", "recall"] = "auto"
    explain: bool = False
    rerank: bool = False
    """Reorder the best candidates with a cross-encoder, which is slower."""

    @model_validator(mode="after")
    def _names_someone(self) -> Self:
        if self.user_id is None and not self.spaces:
            raise ValueError("user_id is missing; give it, or spaces to read")
        return self

    @property
    def narrowing(self) -> dict[str, Any]:
        """The arguments of its `View`."""
        return {name: getattr(self, name) for name in _NARROWING}


_NARROWING = ("agent_id", "project", "as_of", "metadata", "filter", *Filters.model_fields)


class SpokenTurn(Request):
    role: Literal["user", "assistant"]
    content: Annotated[str, StringConstraints(max_length=100_000)]


class ContextRequest(ReadRequest):
    session_id: Id | None = None
    query: Annotated[str, StringConstraints(max_length=MAX_MESSAGE_BYTES)] | None = None
    """Default: the session's last user message."""
    max_tokens: int = Field(1500, ge=0, le=2_000_000)
    recent: int | None = Field(None, ge=0, le=200)
    """How many recent turns to consider; 0 for callers who hold their own."""
    turns: list[SpokenTurn] | None = Field(None, max_length=200)
    """The turns that lead up to the query, if they are not published. They steer the choice, and are not stored."""


class SearchRequest(ReadRequest):
    query: Text
    limit: int = Field(10, ge=1, le=200)
    ranker: Literal["fitted", "dense"] = "fitted"
    """`dense` is the plain nearest neighbours from Qdrant, as a baseline to compare with."""


class SearchResult(Reply):
    memories: list[Memory]
    route: Route
    reason: str
    trace_id: str
    degraded: list[str] = Field(default_factory=list)
    """Parts that could not be reached. With any, the answer may be incomplete."""
    warnings: list[str] = Field(default_factory=list)
    """What in the request is probably not what was meant."""


class LeftOut(Reply):
    """A memory that came close to a context."""

    id: str
    text: str
    reason: Literal["budget", "irrelevant", "duplicate", "recent"]


class Context(SearchResult):
    prompt: str
    tokens: int
    summary: str | None = None
    recent: list[Turn] = Field(default_factory=list)
    memory_prompt: str = ""
    """The prompt without its recent turns, for callers who pass those as chat messages."""
    left_out: list[LeftOut] | None = None
    """The near misses, with `explain: true`."""


class MemoryWrite(Request, Placement):
    user_id: Id | None = None
    """Required, unless it goes in a space and is nobody's word in particular."""
    space: Id | None = None
    text: Text
    key: Id | None = None
    """Writing the same key again replaces the memory."""
    type: Id = "note"
    session_id: Id | None = None
    importance: Importance = 0.7
    metadata: Metadata | None = None
    id: Id | None = None
    """Makes a retry safe where there is no `key`: the same value writes the same memory."""
    created_at: Time | None = None
    """Since when it holds. Default: now."""
    expires_at: Time | None = None
    """When it stops being recalled."""

    @model_validator(mode="after")
    def _lasts(self) -> Self:
        if self.created_at and self.expires_at and self.expires_at <= self.created_at:
            raise ValueError("expires_at is not after created_at; correct one of them")
        return self


class DocumentWrite(Request):
    user_id: Id | None = None
    space: Id | None = None
    name: Id
    """Such as its file's name. The same name again replaces the document."""
    text: Text
    """Markdown or plain text."""
    project: Id | None = None
    metadata: Metadata | None = None


class DocumentWritten(Reply):
    """Counts of its passages."""

    added: int
    removed: int
    unchanged: int


class MemoryEdit(Request, PlacementFields):
    user_id: Id | None = None
    """Here or in the query string."""
    space: Id | None = None
    """The space that the memory is in, here or in the query string."""
    expires_at: Time | None = None
    text: Text | None = None
    type: Id | None = None
    importance: Importance | None = None
    metadata: Metadata | None = None
    session_id: Id | None = None


class MemoryPage(Page):
    memories: list[Memory]
    warnings: list[str] = Field(default_factory=list)


class Effects(Reply):
    """What a change to one memory would do to others. Each list has up to 50."""

    removed: list[Memory] = Field(default_factory=list)
    cut: list[Memory] = Field(default_factory=list)
    """Those that would lose some words, as they would be."""
    ended: list[Memory] = Field(default_factory=list)
    restored: list[Memory] = Field(default_factory=list)
    """Those that would be current again."""


class FeedbackRequest(Request):
    trace_id: Id
    useful: list[Id] = Field([], max_length=200)
    useless: list[Id] = Field([], max_length=200)
    reward: float | None = Field(None, ge=-1, le=1, allow_inf_nan=False)


class Erased(Reply):
    messages: int = 0
    memories: int = 0


class Imported(Reply):
    sessions: int = 0
    messages: int = 0
    memories: int = 0
