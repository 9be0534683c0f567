"""Whose chat a request is, and in which session."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from pydantic import TypeAdapter, ValidationError

from stillroom.errors import InvalidInput, NotAllowed, Unavailable
from stillroom.model.dialects import Raw
from stillroom.model.fields import digest, now
from stillroom.model.owner import Owner
from stillroom.stores.redis import RedisLink
from stillroom_gateway.keyring import Caller
from stillroom_gateway.naming import id_in_field, id_in_header, spaces_in_header
from stillroom_gateway.proxy.dialects.base import Dialect
from stillroom_gateway.proxy.history import session_from, session_of, turns_in
from stillroom_gateway.proxy.recording import Exchange

_ANSWER_SECONDS = 30 * 86_400
"""As long as OpenAI keeps one."""
_YES_OR_NO = TypeAdapter(bool)


@dataclass(frozen=True)
class Placer:
    cache: RedisLink

    async def exchange_of(
        self, dialect: Dialect, chat: Raw, headers: Mapping[str, str], caller: Caller, request_id: str, size: int
    ) -> Exchange | None:
        """None if the request names no user or has no turn."""
        in_fields = (id_in_field(name, value) for name, value in dialect.user_fields(chat).items())
        user_id = id_in_header(headers, "User") or next(filter(None, in_fields), caller.user_id)
        follows, conversation = (name if isinstance(name, str) else None for name in dialect.continues(chat))
        continued = await self._session_after(follows, caller, user_id) if follows else None
        if not user_id or not (sent := turns_in(dialect.items(chat), dialect.messages, at := now())):
            return None
        if conversation:
            await self._claim(conversation, caller.owner(user_id))
        named = id_in_header(headers, "Session") or continued
        if not named and (seed := conversation or follows):
            named = session_from(user_id, seed)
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
            follows=follows or None,
            is_recorded=_is_recorded(headers),
        )

    async def note_answer(self, exchange: Exchange, answer_id: str) -> None:
        """Only hashes are kept, so an erase has nothing to remove. A session that the caller named is named again."""
        owner, is_ours = exchange.owner, exchange.session_id.startswith("chat-") and len(exchange.session_id) == 25
        whose = f"{digest(owner.tenant)} {digest(owner.person.key)} {exchange.session_id if is_ours else ''}"
        with suppress(Unavailable):
            await self.cache.call("SET", _key(answer_id), whose, "EX", _ANSWER_SECONDS)

    async def _session_after(self, answer_id: str, caller: Caller, user_id: str | None) -> str | None:
        """The upstream's copy of an answer's history holds its user's memories, so nobody else may continue it."""
        known = None
        with suppress(Unavailable):
            known = await self.cache.call("GET", _key(answer_id))
        if not known:
            return None
        tenant, owner, session_id = str(known.decode()).split(" ", 2)
        if tenant != digest(caller.tenant) or (user_id and owner != digest(caller.owner(user_id).key)):
            raise NotAllowed("previous_response_id names an answer to another user.", "Start a new conversation.")
        return session_id

    async def _claim(self, conversation: str, owner: Owner) -> None:
        """The upstream's copy of a conversation holds the memories of the first user who named it."""
        key, whose, known = _key(f"conversation {conversation}"), digest(owner.key), None
        with suppress(Unavailable):
            known = await self.cache.call("SET", key, whose, "NX", "GET")
        if known and known.decode() != whose:
            raise NotAllowed("conversation names one of another user.", "Start a new conversation.")


def _key(answer_id: str) -> str:
    return f"stillroom:answer:{digest(answer_id)}"


def _is_recorded(headers: Mapping[str, str]) -> bool:
    try:
        return _YES_OR_NO.validate_python(headers.get("x-stillroom-record") or "on")
    except ValidationError:
        raise InvalidInput("The header X-Stillroom-Record is neither on nor off.", "Send one of these.") from None
