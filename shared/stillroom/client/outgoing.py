"""Messages on their way out."""

import uuid
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel

from stillroom.client.errors import BadArgument

DEFAULT_SESSION = "default"

MessageLike = str | Mapping[str, Any] | BaseModel
"""What the user said, a chat message as a dict, or a message object from the `openai` or `anthropic` package."""


def new_id() -> str:
    return uuid.uuid4().hex


def with_ids(messages: MessageLike | Iterable[MessageLike]) -> list[dict[str, Any]]:
    """Copies of the messages, each with an id, so that sending them again stores nothing twice."""
    single = isinstance(messages, str | bytes | Mapping | BaseModel) or not isinstance(messages, Iterable)
    each: Iterable[object] = [messages] if single else messages
    return [fields if fields.get("id") is not None else fields | {"id": new_id()} for fields in map(_fields, each)]


def _fields(message: object) -> dict[str, Any]:
    if isinstance(message, str):
        return {"role": "user", "content": message}
    if isinstance(message, BaseModel):
        return {"content": None} | message.model_dump(mode="json", exclude_none=True)
    if isinstance(message, Mapping):
        return dict(message)
    raise BadArgument(
        f"A message cannot be a {type(message).__name__}. Pass a string, or a dict with role and content."
    )
