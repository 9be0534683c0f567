"""Publishes the turns of an exchange that its session does not have yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from stillroom.bus import wire
from stillroom.bus.tombstones import Scope
from stillroom.errors import Unavailable
from stillroom.model.api import PublishRequest
from stillroom.model.fields import MAX_MESSAGES
from stillroom.model.owner import Owner
from stillroom_gateway.messages.publish import publish
from stillroom_gateway.parts import Parts
from stillroom_gateway.proxy.history import Said, aligned, chained

_SPARE_TURNS = 50
"""How far past twice the history's length to look for its start: regenerated replies lie in between."""


@dataclass(frozen=True)
class Exchange:
    """One chat request, placed."""

    owner: Owner
    session_id: str
    named_session: bool
    """Otherwise the session comes from the first turn, and so every history in it is whole."""
    agent_id: str | None
    project: str | None
    sent: Sequence[Said]
    at: datetime
    request_id: str
    size: int


async def record(parts: Parts, exchange: Exchange, reply: Sequence[Said]) -> None:
    """Safe to repeat."""
    turns = [*exchange.sent, *reply]
    new = await _unstored(parts, exchange, turns)
    new = await _not_erased(parts, exchange, new)
    place = {"user_id": exchange.owner.user_id, "session_id": exchange.session_id}
    place_in = place | {"agent_id": exchange.agent_id, "project": exchange.project}
    messages = [turns[position].message(message_id) for position, message_id in new.items()]
    for start in range(0, len(messages), MAX_MESSAGES):
        request = PublishRequest.model_validate(place_in | {"messages": messages[start : start + MAX_MESSAGES]})
        await publish(parts, exchange.owner, request, exchange.request_id)


async def _unstored(parts: Parts, exchange: Exchange, turns: Sequence[Said]) -> dict[int, str]:
    """Ids by position. One that is on the bus but not yet in MongoDB may be among them, which does no harm."""
    ids = chained(turns)
    try:
        stored = await _stored(parts, exchange, ids)
        resent = ids[: _resent(exchange.sent)]
        if exchange.named_session and not (resent and resent[-1] in stored):
            ids = chained(turns, aligned(exchange.sent, await _last_messages(parts, exchange)))
            stored = await _stored(parts, exchange, ids)
    except Unavailable:
        if exchange.named_session:
            raise
        stored = set()  # the bus keeps the turns until MongoDB is back
    return {position: message_id for position, message_id in enumerate(ids) if message_id not in stored}


async def _stored(parts: Parts, exchange: Exchange, ids: Sequence[str]) -> set[str]:
    keys = {exchange.owner.message_key(exchange.session_id, message_id): message_id for message_id in ids}
    return {keys[key] for key in await parts.record.messages.existing(dict.fromkeys(keys, exchange.owner))}


async def _last_messages(parts: Parts, exchange: Exchange) -> list[tuple[str, str]]:
    owner, limit = exchange.owner, 2 * len(exchange.sent) + _SPARE_TURNS
    # The bus first: a message leaves it only once MongoDB has it.
    entries = (await parts.publisher.glance(owner, exchange.session_id, limit)).pending
    messages = await parts.record.messages.recent(owner, exchange.session_id, exchange.agent_id, limit)
    stored = [(str(message.role), message.id) for message in messages]
    pending = [(entry.get("role"), entry.message_id) for entry in sorted(entries, key=lambda e: wire.position(e.id))]
    return list(dict.fromkeys([*stored, *pending]))


async def _not_erased(parts: Parts, exchange: Exchange, new: dict[int, str]) -> dict[int, str]:
    """The application still holds erased turns, and resends them. Only what is said after the erase is stored."""
    owner, resent = exchange.owner, _resent(exchange.sent)
    scopes = [Scope(owner.tenant, owner.user_id, exchange.session_id, message_id) for message_id in new.values()]
    return {
        position: message_id
        for (position, message_id), stones in zip(new.items(), await parts.tombstones.over(scopes), strict=True)
        if not any(position < resent or stone.at >= exchange.at for stone in stones)
    }


def _resent(sent: Sequence[Said]) -> int:
    """How many of the turns belong to earlier exchanges."""
    return max((count for count, turn in enumerate(sent, 1) if turn.role == "assistant"), default=0)
