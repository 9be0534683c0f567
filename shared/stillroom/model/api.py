"""Requests and replies of the routes that applications use."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationInfo, field_validator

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
from stillroom.model.memories import Kind, Memory
from stillroom.model.messages import Message, PlacedMessage, StoredMessage
from stillroom.model.placement import Placement, PlacementFields

ReceiptStatus = Literal["queued", "stored", "ready", "failed"]
Route = Literal["session", "warm", "recall"]
Text = Annotated[str, StringConstraints(min_length=1, max_length=MAX_MESSAGE_BYTES)]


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


class SessionPage(Page):
    sessions: list[Session]


class Turn(Reply, PlacedMessage):
    """A message as it was sent, with its id and time filled in."""

    model_config = ConfigDict(extra="allow")

    @classmethod
    def of(cls, message: StoredMessage) -> "Turn":
        return cls.model_validate(message.extra | {name: message.__dict__[name] for name in _TURN_FIELDS})


_TURN_FIELDS = tuple(Turn.model_fields)


class MessagePage(Page):
    messages: list[Turn]


class ReadRequest(Request):
    user_id: Id
    agent_id: Id | None = None
    """The reader: it sees shared memories and its own private ones."""
    project: Id | None = None
    as_of: Time | None = None
    route: Literal["auto", "recall"] = "auto"
    explain: bool = False
    rerank: bool = False
    """Reorder the best candidates with a cross-encoder, which is slower."""


class ContextRequest(ReadRequest):
    session_id: Id | None = None
    query: Annotated[str, StringConstraints(max_length=MAX_MESSAGE_BYTES)] | None = None
    """Default: the session's last user message."""
    max_tokens: int = Field(1500, ge=0, le=2_000_000)
    recent: int | None = Field(None, ge=0, le=200)
    """How many recent turns to consider; 0 for callers who hold their own."""


class Filters(BaseModel):
    """What both a search and a list can be narrowed by. Each is handed to `View` under its name."""

    kind: Kind | None = None
    entity: Id | None = Field(None, description="A person, path or link that the memory names.")


class SearchRequest(ReadRequest, Filters):
    query: Text
    limit: int = Field(10, ge=1, le=200)
    types: list[Id] | None = Field(None, max_length=100)
    metadata: Metadata | None = None
    """Each top-level pair must equal the memory's."""
    ranker: Literal["fitted", "dense"] = "fitted"
    """`dense` is the plain nearest neighbours from Qdrant, as a baseline to compare with."""


class SearchResult(Reply):
    memories: list[Memory]
    route: Route
    reason: str
    trace_id: str
    degraded: list[str] = Field(default_factory=list)
    """Parts that could not be reached. With any, the answer may be incomplete."""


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
    user_id: Id
    text: Text
    key: Id | None = None
    """Writing the same key again replaces the memory."""
    type: Id = "note"
    session_id: Id | None = None
    importance: Importance = 0.7
    metadata: Metadata | None = None
    id: Id | None = None
    """Makes a retry safe where there is no `key`: the same value writes the same memory."""


class MemoryEdit(Request, PlacementFields):
    user_id: Id | None = None
    """Here or in the query string."""
    text: Text | None = None
    type: Id | None = None
    importance: Importance | None = None
    metadata: Metadata | None = None
    session_id: Id | None = None


class MemoryPage(Page):
    memories: list[Memory]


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
