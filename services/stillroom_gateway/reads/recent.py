"""The live conversation: stored turns, turns that are still on the bus, and the summary of what came before."""

import asyncio
from dataclasses import dataclass
from typing import NamedTuple

from stillroom.bus.publishing import SessionState, has_fresh_id
from stillroom.bus.wire import read_message
from stillroom.model.messages import StoredMessage
from stillroom.settings import Settings
from stillroom.stores.messages import Messages
from stillroom.stores.sessions import Summaries
from stillroom_gateway.reads.read import Read

_FURTHEST_QUESTION = 200


class SessionTail(NamedTuple):
    turns: list[StoredMessage]
    summary: str | None = None


@dataclass(frozen=True)
class RecentTurns:
    messages: Messages
    summaries: Summaries
    settings: Settings

    async def load(self, read: Read, state: SessionState, limit: int, *, question: bool) -> SessionTail:
        """The bus was read first, so a message that has left its pending set since is in MongoDB by now.

        With `question`, it reaches back as far as the last user message.
        """
        if (session_id := read.session_id) is None:
            return SessionTail([])
        stored = await read.attempts.at("mongo", lambda: self._stored(read, session_id, limit)) or SessionTail([])
        turns, doubtful = {turn.key: turn for turn in stored.turns}, {}
        for entry in state.pending:
            if (message := read_message(entry, self.settings)).key not in turns:
                turns[message.key] = message
                if not has_fresh_id(entry):
                    doubtful[message.key] = message.owner
        if doubtful:  # an id that was sent again keeps its first text and place, which this reader may not have at hand
            older = await read.attempts.at("mongo", lambda: self.messages.load(doubtful)) or {}
            turns |= {key: message for key, (message, _) in older.items()}
        visible = [turn for turn in turns.values() if turn.visible_to(read.request.agent_id)]
        if question and len(visible) >= limit and not any(turn.role == "user" and turn.spoken for turn in visible):
            return await self.load(read, state, _FURTHEST_QUESTION, question=False)
        return SessionTail(sorted(visible, key=lambda turn: turn.order), stored.summary)

    async def _stored(self, read: Read, session_id: str, limit: int) -> SessionTail:
        place = session_id, read.request.agent_id
        turns, summary = await asyncio.gather(
            self.messages.recent(read.seats, *place, limit), self.summaries.text_for(read.owner, *place)
        )
        if len(turns) < self.settings.recent_turns:
            return SessionTail(turns)
        if summary is None and turns[0].space:
            summary = await self.summaries.text_for(turns[0].owner, *place)
        return SessionTail(turns, summary)
