"""The live conversation: stored turns, turns that are still on the bus, and the summary of what came before."""

from dataclasses import dataclass, field

from stillroom.bus.publishing import Glance, has_fresh_id
from stillroom.bus.wire import read_message
from stillroom.model.messages import StoredMessage
from stillroom_gateway.reads.reading import Reading

_FURTHEST_QUESTION = 200


@dataclass
class Conversation:
    turns: list[StoredMessage] = field(default_factory=list)
    summary: str | None = None

    @property
    def question(self) -> str | None:
        return next((turn.text for turn in reversed(self.turns) if turn.role == "user" and turn.text.strip()), None)


async def conversation(reading: Reading, seen: Glance, limit: int, *, question: bool) -> Conversation:
    """The bus was read first, so a message that has left its pending set since is in MongoDB by now.

    With `question`, it reaches back as far as the last user message.
    """
    if reading.session_id is None:
        return Conversation()
    found = await _merged(reading, reading.session_id, seen, limit)
    if question and found.question is None and len(found.turns) >= limit:
        return await _merged(reading, reading.session_id, seen, _FURTHEST_QUESTION)
    return found


async def _merged(reading: Reading, session_id: str, seen: Glance, limit: int) -> Conversation:
    parts, reader = reading.parts, reading.view.agent_id
    stored = await _stored(reading, session_id, max(limit, parts.settings.recent_turns))
    turns, doubtful = {turn.key: turn for turn in stored.turns}, {}
    for entry in seen.pending:
        if (message := read_message(entry, parts.settings)).key not in turns:
            turns[message.key] = message
            if not has_fresh_id(entry):
                doubtful[message.key] = reading.owner
    if doubtful:  # an id that was sent again keeps its first text and place, which this reader may not have at hand
        older = await reading.attempts.at("mongo", lambda: parts.record.messages.load(doubtful)) or {}
        turns |= {key: message for key, (message, _) in older.items()}
    visible = (turn for turn in turns.values() if turn.visible_to(reader))
    return Conversation(sorted(visible, key=lambda turn: turn.order), stored.summary)


async def _stored(reading: Reading, session_id: str, limit: int) -> Conversation:
    parts, owner, reader = reading.parts, reading.owner, reading.view.agent_id

    async def from_mongo() -> Conversation:
        turns = await parts.record.messages.recent(owner, session_id, reader, limit)
        if len(turns) < parts.settings.recent_turns:
            return Conversation(turns)
        return Conversation(turns, await parts.record.summaries.text_for(owner, session_id, reader))

    return await reading.attempts.at("mongo", from_mongo) or Conversation()
