"""Finds the block of memories for a chat request."""

import asyncio
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from cachetools import TTLCache

from stillroom.context.request import LiveTurn
from stillroom.erasure.tombstones import Scope, Tombstones
from stillroom.logs import describe, log
from stillroom.model.api import ContextRequest
from stillroom.model.fields import digest
from stillroom.model.owner import Owner
from stillroom.recall.quoting import shortened
from stillroom.stores.database import Database
from stillroom_gateway.proxy.history import REFERENCE, chained
from stillroom_gateway.proxy.recording import Exchange
from stillroom_gateway.proxy.settings import ProxySettings
from stillroom_gateway.reads.context import ContextBuilder
from stillroom_gateway.reads.live import live_of

State = Literal["ok", "degraded", "unavailable", "off"]

_QUERY_CHARACTERS = 4000
_KEPT_BYTES, _KEPT_SECONDS, _LEAST_BYTES = 16 << 20, 900, 1000
_FORGETTING_TAKES = timedelta(minutes=1)


class RecalledBlock(NamedTuple):
    state: State
    block: str = ""
    trace_id: str | None = None


@dataclass(frozen=True)
class _Kept:
    recalled: RecalledBlock
    at: datetime
    texts: dict[str, str]
    """Of its memories, by id."""
    owners: dict[str, Owner]
    has_summary: bool


class Recaller:
    """A question's block is kept for the tool calls that follow it, since another would miss the provider's cache."""

    def __init__(
        self, contexts: ContextBuilder, database: Database, tombstones: Tombstones, settings: ProxySettings
    ) -> None:
        self._contexts, self._database, self._tombstones, self._settings = contexts, database, tombstones, settings
        self._kept: TTLCache[tuple[Owner, str], _Kept] = TTLCache(
            _KEPT_BYTES,
            _KEPT_SECONDS,
            getsizeof=lambda kept: min(2 * len(kept.recalled.block) + _LEAST_BYTES, _KEPT_BYTES),
        )

    async def recall(self, exchange: Exchange) -> RecalledBlock:
        asked = exchange.sent if exchange.question is None else exchange.sent[: exchange.question + 1]
        place = (exchange.session_id, exchange.agent_id, exchange.project, exchange.follows, chained(asked)[-1])
        key = exchange.owner.person, digest(*place, *exchange.spaces)
        try:
            async with asyncio.timeout(self._settings.proxy_context_seconds):
                kept = self._kept.get(key) if len(asked) < len(exchange.sent) else None
                if not (kept and await self._still_holds(exchange.owner.person, kept)):
                    kept = await self._read(exchange)
        except Exception as error:  # noqa: BLE001 - whatever is wrong with memory, the chat goes on
            log.warning("chat without memory", request_id=exchange.request_id, error=describe(error))
            return RecalledBlock("unavailable")
        self._kept[key] = kept
        return kept.recalled

    async def on_erase(self, scope: Scope) -> None:
        for key in list(self._kept):
            if key[0].tenant == scope.tenant and (scope.space or scope.user_id in (None, key[0].user_id)):
                self._kept.pop(key, None)

    async def _still_holds(self, owner: Owner, kept: _Kept) -> bool:
        """Whether nothing of the user's was erased, deleted, rejected or forgotten since, at any gateway."""
        [stones], stored, withheld = await asyncio.gather(
            self._tombstones.over([Scope.of_queries(owner)]),
            self._database.memories.load(kept.owners),
            self._database.withholdings.of([owner] if kept.has_summary else []),
        )
        allowed = {
            memory_id: memory.text
            for memory_id, memory in stored.items()
            if memory.status != "rejected" and not (memory.expires_at and memory.present_status != "active")
        }
        return (
            all(text in allowed.get(memory_id, "") for memory_id, text in kept.texts.items())
            and all(stone.at < kept.at for stone in stones)
            and all(one.at < kept.at - _FORGETTING_TAKES for one in withheld.get(owner, ()))
        )

    async def _read(self, exchange: Exchange) -> _Kept:
        # Only the turns of this request are left out of the memories, since some applications send just the newest.
        sent = [turn for turn in exchange.sent if REFERENCE not in turn.raw]
        turns = [LiveTurn(turn.role, turn.text.encode(errors="replace").decode()) for turn in sent]
        live = live_of(turns, None, turns, exchange.session_id)
        request = ContextRequest(
            user_id=exchange.owner.user_id,
            # Only a named session can hold more than the request does, so only its summary is worth the tokens.
            session_id=exchange.session_id if exchange.named_session else None,
            query=shortened(live.text or "", _QUERY_CHARACTERS),
            max_tokens=self._settings.proxy_context_tokens,
            agent_id=exchange.agent_id,
            project=exchange.project,
            spaces=list(exchange.spaces),
            recent=0,
        )
        # Where the upstream holds the earlier turns, the stored session says what they were.
        at_hand = None if exchange.follows else replace(live, text=request.query or None)
        found = await self._contexts.build(exchange.owner.person, request, at_hand)
        recalled = RecalledBlock("degraded" if found.degraded else "ok", found.memory_prompt, found.trace_id)
        texts = {memory.id: memory.text.strip("… ") for memory in found.memories}
        owners = {memory.id: replace(exchange.owner, space=memory.space) for memory in found.memories}
        return _Kept(recalled, exchange.at, texts, owners, bool(found.summary))
