"""The memories that the running system would make of a conversation, made in this process with no store."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from stillroom.model.claims import Assertion, Extractor, Window
from stillroom.model.fields import now
from stillroom.model.labelled import Conversation
from stillroom.model.memories import MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.model.owner import DEFAULT_TENANT
from stillroom.recall.item import Item
from stillroom.recall.terms import index_text, terms_of
from stillroom.remember.episodes import episodes_of
from stillroom.remember.fold import assertion_of, fold
from stillroom.remember.quality import refusal
from stillroom.stores.facts import holds_quote
from stillroom_cli.fitting.vectors import KeptVectors


async def memories_of(conversation: Conversation, extractor: Extractor | None) -> list[MemoryRecord]:
    """With no extractor, only episodes."""
    episodes: list[MemoryRecord] = []
    slots: dict[str, list[Assertion]] = defaultdict(list)
    for turns in _sessions(conversation):
        for at, turn in enumerate(turns):
            episodes += episodes_of(turn, [before.key for before in reversed(turns[max(at - 2, 0) : at])])
        for assertion in await _assertions(turns, extractor) if extractor else ():
            slots[assertion.slot].append(assertion)
    facts = [fact for assertions in slots.values() for fact in fold(assertions) if fact.indexed]
    closed = [fact for fact in facts if fact.valid_to]
    for episode in episodes:
        ends = (fact.valid_to for fact in closed if fact.valid_to and holds_quote(episode, fact))
        episode.outdated_at = min(ends, default=None)
    return episodes + facts


async def items_of(records: Sequence[MemoryRecord], vectors: KeptVectors) -> list[Item]:
    """Packed and unpacked, which rounds the vectors as the stores do."""
    embedded = await vectors.of_texts([index_text(record) for record in records])
    items = (Item(record, vector, terms_of(record)) for record, vector in zip(records, embedded, strict=True))
    return [Item.unpack(item.pack()) for item in items]


def _sessions(conversation: Conversation) -> list[list[StoredMessage]]:
    """The spoken turns of each session, oldest first."""
    sessions = defaultdict(list)
    start = now() - timedelta(seconds=len(conversation.messages))
    for at, message in enumerate(conversation.messages):
        turn = StoredMessage(
            tenant=DEFAULT_TENANT,
            user_id=conversation.user_id,
            session_id=message.session_id,
            id=message.id,
            role=message.role,
            content=message.content,
            created_at=message.created_at or start + timedelta(seconds=at),
            name=message.name,
            remember=message.remember,
            undated=message.undated,
            entry_id=f"0-{at}",
        )
        if turn.role in ("user", "assistant") and turn.text.strip():
            sessions[turn.session_id].append(turn)
    return [sorted(turns, key=lambda turn: turn.order) for turns in sessions.values()]


async def _assertions(turns: Sequence[StoredMessage], extractor: Extractor) -> list[Assertion]:
    by_id = {turn.id: turn for turn in turns}
    window = Window(turns, frozenset(turn.id for turn in turns if turn.memorable))
    claims = (await extractor.extract(window)).claims
    return [
        assertion_of(claim, by_id[claim.message_id])
        for claim in claims
        if refusal(claim, by_id[claim.message_id], window) is None
    ]
