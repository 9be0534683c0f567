"""Whose chat a request is, and in which session."""

import json
from collections.abc import Mapping
from typing import Any

from stillroom.errors import InvalidInput
from stillroom.model.fields import MAX_ID_CHARACTERS, now
from stillroom_gateway.keyring import Caller
from stillroom_gateway.proxy.history import session_of, turns_in
from stillroom_gateway.proxy.recording import Exchange


def chat_in(body: bytes) -> dict[str, Any]:
    """Empty for a body that is no JSON object: the upstream's own complaint is the one that clients understand."""
    try:
        chat = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return chat if isinstance(chat, dict) else {}


def exchange_of(
    headers: Mapping[str, str], request_id: str, caller: Caller, chat: dict[str, Any], size: int
) -> Exchange | None:
    """None if the request names no user or has no turn."""
    user_id = _header(headers, "User") or _field(chat, "user") or _field(chat, "safety_identifier") or caller.user_id
    if not user_id or not (sent := turns_in(chat.get("messages"), at := now())):
        return None
    session_id = _header(headers, "Session")
    return Exchange(
        owner=caller.owner(user_id),
        session_id=session_id or session_of(user_id, sent),
        named_session=session_id is not None,
        agent_id=_header(headers, "Agent"),
        project=_header(headers, "Project"),
        sent=sent,
        at=at,
        request_id=request_id,
        size=size,
    )


def _header(headers: Mapping[str, str], name: str) -> str | None:
    value = headers.get(f"x-stillroom-{name}", "")
    return _id(value.encode("latin-1").decode(errors="surrogateescape"), f"The header X-Stillroom-{name}")


def _field(chat: dict[str, Any], name: str) -> str | None:
    value = chat.get(name)
    return _id(str(value), f"The field {name}") if type(value) in (str, int) else None


def _id(value: str, where: str) -> str | None:
    if len(value) > MAX_ID_CHARACTERS:
        raise InvalidInput(f"{where} is longer than the limit of {MAX_ID_CHARACTERS} characters.", "Shorten it.")
    if value != value.encode(errors="ignore").decode():
        raise InvalidInput(f"{where} is not valid UTF-8.", "Encode it so.")
    return value or None
