"""The live conversation: stored turns, turns that are still on the bus, and the summary of what came before."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from stillroom.bus.wire import Entry, read_message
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


async def conversation(reading: Reading, pending: Sequence[Entry], limit: int, *, question: bool) -> Conversation:
    """`pending` was read first, so a message that has left it since is in MongoDB by now.

    With `question`, it reaches back as far as the last user message.
    """
    if reading.session_id is None:
        return Conversation()
    waiting = [read_message(entry, reading.parts.settings) for entry in pending]
    waiting = [message for message in waiting if message.visible_to(reading.view.agent_id)]
    found = await _merged(reading, reading.session_id, waiting, limit)
    if question and found.question is None and len(found.turns) >= limit:
        return await _merged(reading, reading.session_id, waiting, _FURTHEST_QUESTION)
    return found


async def _merged(reading: Reading, session_id: str, waiting: list[StoredMessage], limit: int) -> Conversation:
    record, owner, reader = reading.parts.record, reading.owner, reading.view.agent_id

    async def from_mongo() -> Conversation:
        stored = await record.messages.recent(owner, session_id, reader, limit) if limit else []
        if len(stored) < min(limit, reading.parts.settings.recent_turns):
            return Conversation(list({turn.key: turn for turn in (*waiting, *stored)}.values()))
        # An id that was sent again keeps its first text and place, which may lie before the window.
        unseen = {message.key for message in waiting}.difference(turn.key for turn in stored)
        older = await record.messages.load(dict.fromkeys(unseen, owner))
        turns = [older[m.key][0] if m.key in older else m for m in waiting if m.key in unseen]
        summary = await record.summaries.text_for(owner, session_id, reader)
        return Conversation([*stored, *(turn for turn in turns if turn.visible_to(reader))], summary)

    found = await reading.attempts.at("mongo", from_mongo) or Conversation(waiting)
    found.turns.sort(key=lambda turn: turn.order)
    return found
