"""Ends facts when their day comes: a change that was dated in the future, or an expiry."""

import asyncio

from stillroom.bus.publishing import Producer
from stillroom.bus.wire import Job
from stillroom.grouping import grouped
from stillroom.model.fields import now
from stillroom.stores.database import Database

_AT_ONCE = 500
_PAUSE_SECONDS = 60.0


async def end_due_facts(database: Database, producer: Producer) -> None:
    """Each fact's message goes through the extract step again, which folds its slot and survives a crash."""
    due = await database.memories.due(now(), _AT_ONCE)
    for owner, facts in grouped(due, lambda fact: fact.owner).items():
        job = Job(owner, "bulk", "due")
        await producer.submit(
            "extract", [job.on(fact.sources[0].session_id, fact.sources[0].message_id) for fact in facts]
        )
    await asyncio.sleep(_PAUSE_SECONDS)
