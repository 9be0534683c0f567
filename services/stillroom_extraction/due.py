"""Ends facts when their day comes: a change that was dated in the future, or an expiry."""

import asyncio

from stillroom.bus.publishing import Publisher
from stillroom.bus.wire import Job
from stillroom.grouping import grouped
from stillroom.model.fields import now
from stillroom.stores.record import Record

_AT_ONCE = 500
_PAUSE_SECONDS = 60.0


class DueFacts:
    def __init__(self, record: Record, publisher: Publisher) -> None:
        self._record, self._publisher = record, publisher

    async def sweep(self) -> None:
        """Each fact's message goes through the extract step again, which folds its slot and survives a crash."""
        due = await self._record.memories.due(now(), _AT_ONCE)
        for owner, facts in grouped(due, lambda fact: fact.owner).items():
            job = Job(owner, "bulk", "due")
            await self._publisher.submit(
                "extract", [job.on(fact.sources[0].session_id, fact.sources[0].message_id) for fact in facts]
            )
        await asyncio.sleep(_PAUSE_SECONDS)
