"""What an extractor is shown: new messages with the turns before them, and only what they may see."""

from collections.abc import Sequence
from datetime import timedelta

from stillroom.model.claims import Extractor, Window
from stillroom.model.memories import DOCUMENT, MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.model.view import View
from stillroom.remember.speakers import is_about_its_speaker
from stillroom.stores.database import Database
from stillroom.stores.harvest import Notes

_KNOWN_FACTS = 300


class Windows:
    def __init__(self, database: Database, extractor: Extractor, *, as_then: bool = False) -> None:
        """`as_then` is for messages that are read again: the known facts are those that stood before them."""
        self._as_then = as_then
        self._database, self._extractor, self._notes = database, extractor, Notes(database.mongo)

    async def around(self, messages: Sequence[StoredMessage]) -> list[Window]:
        """`messages` share a session, a project and a visibility. Each is new in exactly one window."""
        one, before = min(messages, key=lambda message: message.order), self._extractor.context_turns
        reader = one.private_to
        if before:
            runs = await self._database.messages.runs(messages, before)
        else:
            runs = [sorted(messages, key=lambda message: message.order)]
        known, notes = await self._background(one) if self._extractor.wants_known else ([], "")
        policy = await self._database.tenant_policies.get(one.tenant)
        windows, left = [], {message.id for message in messages}
        for run in reversed(runs):  # where runs overlap, the earlier one has the turns before
            if new := left.intersection(turn.id for turn in run):
                left -= new
                windows.append(Window([_as_seen(turn, reader) for turn in run], frozenset(new), known, notes, policy))
        return windows

    async def _background(self, message: StoredMessage) -> tuple[list[MemoryRecord], str]:
        after, as_of = (
            (message.order, message.created_at - timedelta(microseconds=1)) if self._as_then else (None, None)
        )
        view = View.recall(
            message.owner, agent_id=message.private_to, project=message.project, as_of=as_of, kind="fact"
        )
        facts = await self._database.memories.page(view, after, _KNOWN_FACTS, newest_first=True)
        # Of the other members of a space, only what they all have in common. It shows which slots are in use.
        facts = [fact for fact in facts if fact.user_id == message.user_id or not is_about_its_speaker(fact)]
        return [fact for fact in facts if fact.indexed and fact.type != DOCUMENT], await self._notes.text(message.owner)


def _as_seen(turn: StoredMessage, reader: str | None) -> StoredMessage:
    """A turn that must not feed a memory keeps its place, so that its neighbours do not seem adjacent."""
    if turn.remember and turn.visible_to(reader):
        return turn.within_limits()
    return StoredMessage.model_validate(turn.model_dump() | {"content": ""})
