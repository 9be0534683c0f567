"""Ends memories when their time comes: a change that was dated in the future, or an expiry."""

import asyncio

from stillroom.bus.publishing import Producer
from stillroom.bus.wire import Job
from stillroom.grouping import grouped
from stillroom.model.fields import now
from stillroom.stores.database import Database
from stillroom.stores.passages import settle_passages

_AT_ONCE = 500
_PAUSE_SECONDS, _EXPIRY_SECONDS = 60.0, 2.0


async def end_due_facts(database: Database, producer: Producer) -> None:
    """Each fact's message goes through the extract step again, which folds its slot and survives a crash."""
    due = await database.memories.due(now(), _AT_ONCE, written=False)
    for owner, facts in grouped(due, lambda fact: fact.owner).items():
        job = Job(owner, "bulk", "due")
        await producer.submit(
            "extract", [job.on(fact.sources[0].session_id, fact.sources[0].message_id) for fact in facts]
        )
    await asyncio.sleep(_PAUSE_SECONDS)


async def end_expired(database: Database, producer: Producer) -> None:
    """Reads leave these out already. A memory stays due until the index has been told, so a crash loses nothing."""
    memories = database.memories
    for old in (due := await memories.due(now(), _AT_ONCE, written=True)):
        if await memories.swap(old, ended := old.model_copy(update={"status": "superseded"})):
            ids = await settle_passages(memories, old.owner, old.id) if old.passages else [old.id]
            await producer.index(Job(old.owner, "bulk", "expiry"), ids, receipt=False)
            await memories.swap(ended, ended.model_copy(update={"due_at": None}))
    if len(due) < _AT_ONCE:
        await asyncio.sleep(_EXPIRY_SECONDS)
