"""Chat messages: as they are sent, and as they are kept."""

from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from stillroom.model.fields import MAX_MESSAGE_BYTES, Id, Metadata, Time, deeper_than, null_as_default, to_json
from stillroom.model.owner import Owner
from stillroom.model.placement import Placed

Role = Literal["system", "developer", "user", "assistant", "tool"]
Content = str | list[dict[str, Any]] | None

_TEXT_PARTS = ("text", "input_text", "output_text")
_MAX_PART_LEVELS = 64
_EARLIEST = datetime(1899, 1, 1, tzinfo=UTC)


def sortable_time(moment: datetime) -> str:
    return f"{(moment - _EARLIEST) // timedelta(microseconds=1):017d}"


def text_of(content: Content) -> str:
    """What was said in words: no images, tool calls or tool results."""
    if content is None or isinstance(content, str):
        return content or ""
    texts = (part.get("text") for part in content if part.get("type") in _TEXT_PARTS)
    return "\n".join(text for text in texts if isinstance(text, str))


class Message(BaseModel):
    """A message as an application sends it. Fields that Stillroom does not know are kept and given back."""

    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)

    role: Role
    content: Content = None
    """A string, null, or OpenAI- or Anthropic-style parts."""
    id: Id | None = None
    """Sending an id again stores nothing new."""
    name: Id | None = None
    created_at: Time | None = None
    metadata: Metadata | None = None
    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: Id | None = None
    remember: bool = True
    """False keeps the message in its session and makes no memory of it."""
    undated: bool = False
    """True for an import with no real date: it resolves no relative date and retires no fact."""

    @field_validator("remember", "undated", mode="before")
    @classmethod
    def _nulls(cls, value: object, info: ValidationInfo) -> object:
        return null_as_default(cls, value, info)

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if "content" not in self.model_fields_set and not self.tool_calls:
            raise ValueError("has no content; send a string, a list of parts or null")
        body = [self.content, self.tool_calls, self.model_extra]
        if deeper_than(body, _MAX_PART_LEVELS):
            raise ValueError(f"is nested deeper than the limit of {_MAX_PART_LEVELS} levels; flatten it")
        size = sum(_size(part) for part in body if part)
        if size > MAX_MESSAGE_BYTES:
            raise ValueError(f"is {size} bytes, over the limit of 1 MiB ({MAX_MESSAGE_BYTES} bytes); split it")
        return self


def _size(part: object) -> int:
    try:
        return len(part.encode() if isinstance(part, str) else to_json(part))
    except UnicodeEncodeError:
        return len(to_json(part))  # names the fault


class PlacedMessage(Placed):
    """What the API and MongoDB have in common."""

    id: str
    role: Role
    content: Content = None
    created_at: datetime
    """With the sender's own UTC offset."""
    session_id: str
    name: str | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: str | None = None
    remember: bool = True
    undated: bool = False


class StoredMessage(PlacedMessage):
    tenant: str
    user_id: str
    space: str | None = None
    extra: dict[str, Any] = Field(default_factory=dict)
    entry_id: str = "0-0"
    """The stream entry that carried it."""
    off_limits: list[tuple[int, int]] = Field(default_factory=list)
    """The stretches of its text that are on a topic which its tenant never remembers."""

    @cached_property
    def owner(self) -> Owner:
        return Owner(self.tenant, self.user_id, self.space)

    @cached_property
    def key(self) -> str:
        return self.owner.message_key(self.session_id, self.id)

    @cached_property
    def session_key(self) -> str:
        return self.owner.session_key(self.session_id)

    @cached_property
    def order(self) -> str:
        """Sorts as (created_at, entry id)."""
        milliseconds, _, sequence = self.entry_id.partition("-")
        return f"{sortable_time(self.created_at)}-{int(milliseconds):015d}-{int(sequence):09d}"

    @cached_property
    def text(self) -> str:
        return text_of(self.content)

    def within_limits(self) -> "StoredMessage":
        """With what is off limits blanked. The rest keeps its place in the text."""
        if not self.off_limits:
            return self
        characters = list(self.text)
        for start, end in self.off_limits:
            characters[start:end] = "\n" * (end - start)
        return StoredMessage.model_validate(self.model_dump() | {"content": "".join(characters)})

    @property
    def spoken(self) -> bool:
        return self.role in ("user", "assistant") and bool(self.text.strip())

    @property
    def memorable(self) -> bool:
        """Whether memories may be made of it at all."""
        return self.remember and self.spoken
