"""An upstream's copy of an answer holds its user's memories, so nobody else may name it in a request."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from stillroom.errors import NotAllowed, Unavailable
from stillroom.model.fields import digest
from stillroom.model.owner import Owner
from stillroom.stores.redis import RedisLink
from stillroom_gateway.keyring import Caller
from stillroom_gateway.proxy.recording import Exchange

_KEPT_SECONDS = 30 * 86_400
"""As long as OpenAI keeps an answer."""


@dataclass(frozen=True)
class KeptAnswers:
    """Only hashes are kept, so an erase has nothing to remove."""

    cache: RedisLink

    async def note(self, exchange: Exchange, ids: Iterable[object]) -> None:
        """A session that the caller named is not kept, and must be named again."""
        is_ours = exchange.session_id.startswith("chat-") and len(exchange.session_id) == 25
        whose = _whose(exchange.owner, exchange.session_id if is_ours else "")
        with suppress(Unavailable):
            await asyncio.gather(*(self.cache.call("SET", key, whose, "EX", _KEPT_SECONDS) for key in _keys(ids)))

    async def sessions_of(self, ids: Iterable[object], caller: Caller, user_id: str | None) -> list[str]:
        """For each id that is known, in order. Refuses one that is another user's."""
        known, sessions = list[bytes | None](), []
        with suppress(Unavailable):
            known = await self.cache.call("MGET", *keys) if (keys := _keys(ids)) else []
        for tenant, owner, session_id in (whose.decode().split(" ", 2) for whose in known if whose):
            if tenant != digest(caller.tenant) or (user_id and owner != digest(caller.owner(user_id).key)):
                raise NotAllowed("The request names a conversation or an answer of another user.", "Start a new one.")
            sessions.append(session_id)
        return sessions

    async def claim(self, conversation: str, caller: Caller, user_id: str | None) -> None:
        """A conversation belongs to the first user who named it."""
        [key] = _keys(ids := [f"conversation {conversation}"])
        if user_id:
            with suppress(Unavailable):
                await self.cache.call("SET", key, _whose(caller.owner(user_id), ""), "NX")
        await self.sessions_of(ids, caller, user_id)


def _whose(owner: Owner, session_id: str) -> str:
    return f"{digest(owner.tenant)} {digest(owner.person.key)} {session_id}"


def _keys(ids: Iterable[object]) -> list[str]:
    return [f"stillroom:answer:{digest(one)}" for one in ids if isinstance(one, str)]
