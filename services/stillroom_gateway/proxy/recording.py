"""Publishes the turns of an exchange that its session does not have yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from stillroom.bus import wire
from stillroom.erasure.tombstones import Scope, Tombstones
from stillroom.errors import Unavailable
from stillroom.model.api import PublishRequest
from stillroom.model.fields import MAX_MESSAGES
from stillroom.model.messages import Message
from stillroom.model.owner import Owner
from stillroom.stores.messages import Messages
from stillroom_gateway.messages.intake import Intake
from stillroom_gateway.proxy.history import REFERENCE, ProxiedTurn, aligned, chained, chained_after

_SPARE_TURNS = 50
"""How far past twice the history's length to look for its start: regenerated replies lie in between."""


@dataclass(frozen=True)
class Exchange:
    """One chat request, placed."""

    owner: Owner
    """Where its turns are recorded."""
    spaces: Sequence[str]
    """Those that it reads."""
    session_id: str
    named_session: bool
    """Otherwise the session comes from the first turn, and so every history in it is whole."""
    agent_id: str | None
    project: str | None
    sent: Sequence[ProxiedTurn]
    at: datetime
    request_id: str
    size: int
    follows: str | None = None
    """The id of the answer that it continues, where the upstream keeps the history."""
    is_recorded: bool = True

    @property
    def question(self) -> int | None:
        """Which of the turns sent is the user's last."""
        return max((at for at, turn in enumerate(self.sent) if turn.role == "user"), default=None)


@dataclass(frozen=True)
class ExchangeRecorder:
    intake: Intake
    messages: Messages
    tombstones: Tombstones

    async def record(self, exchange: Exchange, reply: Sequence[ProxiedTurn]) -> None:
        """Safe to repeat."""
        turns = [*exchange.sent, *reply]
        new = await self._unstored(exchange, turns)
        new = await self._not_erased(exchange, new)
        place = {"user_id": exchange.owner.user_id, "session_id": exchange.session_id}
        place_in = place | {"agent_id": exchange.agent_id, "project": exchange.project}
        made = {at: turns[at].message(message_id) for at, message_id in new.items() if REFERENCE not in turns[at].raw}
        messages = [*made.values()]
        if exchange.owner.space:
            resent = _resent(exchange.sent)
            messages = [one if one.role == "user" and at >= resent else _emptied(one) for at, one in made.items()]
        for start in range(0, len(messages), MAX_MESSAGES):
            request = PublishRequest.model_validate(place_in | {"messages": messages[start : start + MAX_MESSAGES]})
            await self.intake.publish(exchange.owner, request, exchange.request_id)

    async def _unstored(self, exchange: Exchange, turns: Sequence[ProxiedTurn]) -> dict[int, str]:
        """Ids by position. One that is on the bus but not yet in MongoDB may be among them, which does no harm."""
        if exchange.follows:
            return dict(enumerate(chained_after(exchange.follows, turns)))
        ids = chained(turns)
        try:
            stored = await self._stored(exchange, ids)
            resent = ids[: _resent(exchange.sent)]
            if exchange.named_session and not (resent and resent[-1] in stored):
                ids = chained(turns, aligned(exchange.sent, await self._last_messages(exchange)))
                stored = await self._stored(exchange, ids)
        except Unavailable:
            if exchange.named_session:
                raise
            stored = set()  # the bus keeps the turns until MongoDB is back
        return {position: message_id for position, message_id in enumerate(ids) if message_id not in stored}

    async def _stored(self, exchange: Exchange, ids: Sequence[str]) -> set[str]:
        keys = {exchange.owner.message_key(exchange.session_id, message_id): message_id for message_id in ids}
        return {keys[key] for key in await self.messages.existing(dict.fromkeys(keys, exchange.owner))}

    async def _last_messages(self, exchange: Exchange) -> list[tuple[str, str]]:
        owner, limit = exchange.owner, 2 * len(exchange.sent) + _SPARE_TURNS
        # The bus first: a message leaves it only once MongoDB has it.
        entries = (await self.intake.producer.session_state(owner, exchange.session_id, limit)).pending
        messages = await self.messages.recent([owner], exchange.session_id, exchange.agent_id, limit)
        stored = [(str(message.role), message.id) for message in messages]
        pending = [
            (entry.get("role"), entry.message_id) for entry in sorted(entries, key=lambda e: wire.position(e.id))
        ]
        return list(dict.fromkeys([*stored, *pending]))

    async def _not_erased(self, exchange: Exchange, new: dict[int, str]) -> dict[int, str]:
        """The application still holds erased turns, and resends them. Only what is said after the erase is stored."""
        owner, resent = exchange.owner, _resent(exchange.sent)
        scopes = [Scope.of(owner, exchange.session_id, message_id) for message_id in new.values()]
        return {
            position: message_id
            for (position, message_id), stones in zip(new.items(), await self.tombstones.over(scopes), strict=True)
            if not any(position < resent or stone.at >= exchange.at for stone in stones)
        }


def _emptied(message: Message) -> Message:
    """A space gets only its place: the model had private memories before it, and earlier turns may be private."""
    return Message(role=message.role, id=message.id, created_at=message.created_at, content=None, remember=False)


def _resent(sent: Sequence[ProxiedTurn]) -> int:
    """How many of the turns belong to earlier exchanges."""
    return max((count for count, turn in enumerate(sent, 1) if turn.role == "assistant"), default=0)
