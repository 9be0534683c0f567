"""Messages on their way out."""

import uuid
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel

from stillroom.client.errors import BadArgument
from stillroom.model.dialects import (
    Raw,
    from_langchain,
    from_responses_item,
    is_responses_item,
    langchain_role,
    objects_in,
)

DEFAULT_SESSION = "default"
_NO_ID = "__fake_id__"
"""What the OpenAI Agents SDK gives every item that came from Chat Completions."""

MessageLike = str | Mapping[str, Any] | BaseModel
"""What the user said, or a message or Responses item of `openai`, `anthropic` or LangChain, as an object or a dict."""


def new_id() -> str:
    return uuid.uuid4().hex


def with_ids(messages: MessageLike | Iterable[MessageLike]) -> list[dict[str, Any]]:
    """Copies of the messages, each with an id, so that sending them again stores nothing twice."""
    single = isinstance(messages, str | bytes | Mapping | BaseModel) or not isinstance(messages, Iterable)
    each: Iterable[object] = [messages] if single else messages
    chat = [_as_chat(item) for fields in map(_fields, each) for item in _items(fields)]
    return [fields if fields.get("id") is not None else fields | {"id": new_id()} for fields in chat]


def _items(fields: Raw) -> list[Raw]:
    return objects_in(fields.get("output")) if fields.get("object") == "response" else [fields]


def _as_chat(fields: Raw) -> Raw:
    if fields.get("id") == _NO_ID:
        fields = fields | {"id": None}
    if is_responses_item(fields):
        return from_responses_item(fields) | {"id": fields.get("id")}
    if "role" not in fields and langchain_role(fields.get("type")):
        return from_langchain(fields)
    return fields | {"role": langchain_role(role)} if (role := fields.get("role")) in ("human", "ai") else fields


def _fields(message: object) -> dict[str, Any]:
    if isinstance(message, str):
        return {"role": "user", "content": message}
    if isinstance(message, BaseModel):
        return {"content": None} | message.model_dump(mode="json", exclude_none=True)
    if isinstance(message, Mapping):
        return dict(message)
    if isinstance(message, tuple) and len(message) == 2:  # LangChain's short form
        return {"role": message[0], "content": message[1]}
    raise BadArgument(
        f"A message cannot be a {type(message).__name__}. Pass a string, or a dict with role and content."
    )
