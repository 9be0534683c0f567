"""Whose chat a request is, and in which session."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from stillroom.errors import InvalidInput
from stillroom.model.dialects import Raw
from stillroom.model.fields import now
from stillroom_gateway.keyring import Caller
from stillroom_gateway.naming import id_in_field, id_in_header, spaces_in_header
from stillroom_gateway.proxy.dialects.base import Dialect
from stillroom_gateway.proxy.history import session_from, session_of, turns_in
from stillroom_gateway.proxy.kept_answers import KeptAnswers
from stillroom_gateway.proxy.recording import Exchange

_YES_OR_NO = TypeAdapter(bool)


class ChatOrigin(NamedTuple):
    user_id: str | None
    session_id: str | None
    """None unless a header names one, or the upstream holds the history."""
    follows: str | None


@dataclass(frozen=True)
class Placer:
    kept: KeptAnswers

    async def exchange_of(
        self, dialect: Dialect, chat: Raw, headers: Mapping[str, str], caller: Caller, request_id: str, size: int
    ) -> Exchange | None:
        """None if the request names no user or has no turn."""
        user_id, named, follows = await self.origin_of(dialect, chat, headers, caller)
        if not user_id or not (sent := turns_in(dialect.items(chat), dialect.messages, at := now())):
            return None
        caller.reader(user_id, spaces := spaces_in_header(headers))
        return Exchange(
            owner=caller.writing(user_id, id_in_header(headers, "Space")),
            spaces=spaces,
            session_id=named or session_of(user_id, sent),
            named_session=bool(named),
            agent_id=id_in_header(headers, "Agent"),
            project=id_in_header(headers, "Project"),
            sent=sent,
            at=at,
            request_id=request_id,
            size=size,
            follows=follows,
            is_recorded=_is_recorded(headers),
        )

    async def origin_of(self, dialect: Dialect, chat: Raw, headers: Mapping[str, str], caller: Caller) -> ChatOrigin:
        """Refuses a request that names another user's answer or conversation."""
        in_fields = (id_in_field(name, value) for name, value in dialect.user_fields(chat).items())
        user_id = id_in_header(headers, "User") or next(filter(None, in_fields), caller.user_id)
        earlier = dialect.earlier(chat)
        follows, conversation = _text(earlier.follows), _text(earlier.conversation)
        await self.kept.sessions_of(earlier.items, caller, user_id)
        continued = await self.kept.sessions_of([follows], caller, user_id)
        if conversation:
            await self.kept.claim(conversation, caller, user_id)
        if not user_id:
            return ChatOrigin(None, None, follows)
        named, seed = id_in_header(headers, "Session") or next(iter(continued), None), conversation or follows
        return ChatOrigin(user_id, named or (seed and session_from(user_id, seed)), follows)


def _text(value: object) -> str | None:
    return value if value and isinstance(value, str) else None


def _is_recorded(headers: Mapping[str, str]) -> bool:
    try:
        return _YES_OR_NO.validate_python(headers.get("x-stillroom-record") or "on")
    except ValidationError:
        raise InvalidInput("The header X-Stillroom-Record is neither on nor off.", "Send one of these.") from None
