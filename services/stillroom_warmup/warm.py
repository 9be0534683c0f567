"""The warm step. A job is done only once no read may use a warm set that lacks its change."""

import asyncio
from collections.abc import Sequence
from weakref import WeakValueDictionary

from stillroom.bus.consumer import Delivery
from stillroom.bus.outcome import Outcome
from stillroom.bus.versions import Versions
from stillroom.bus.wire import Job
from stillroom.errors import Unavailable
from stillroom.grouping import grouped
from stillroom.logs import describe, log
from stillroom.model.owner import Owner
from stillroom.stores.warm import JOIN, OPEN, WANTED
from stillroom_warmup.sets import WarmSetKeeper

_OWNERS_AT_ONCE = 8


class Warming:
    def __init__(self, keeper: WarmSetKeeper, versions: Versions) -> None:
        self._keeper, self._versions = keeper, versions
        self._room = asyncio.Semaphore(_OWNERS_AT_ONCE)
        # Only to save work: replicas that race on one owner are kept right by compare-and-swap.
        self._locks: WeakValueDictionary[Owner, asyncio.Lock] = WeakValueDictionary()

    async def handle(self, deliveries: Sequence[Delivery]) -> Outcome:
        outcome = Outcome()
        by_owner = grouped((delivery.job for delivery in deliveries), lambda job: job.owner)
        await asyncio.gather(*(self._serve(owner, jobs, outcome) for owner, jobs in by_owner.items()))
        return outcome

    async def _serve(self, owner: Owner, jobs: Sequence[Job], outcome: Outcome) -> None:
        try:
            async with self._locks.setdefault(owner, asyncio.Lock()), self._room:
                reached = await self._warm(owner, jobs)
        except Unavailable as error:
            # Nothing is lost by going on: reads pass over a set that is behind, and ask for it to be warmed.
            log.warning("warm set left behind", error=describe(error))
            changes = await self._versions.changes(owner)
            reached = (changes.epoch, changes.head) if changes else None
        if reached:
            outcome.require(owner, *reached)
        for job in jobs:
            outcome.done(job)

    async def _warm(self, owner: Owner, jobs: Sequence[Job]) -> tuple[str, int] | None:
        asks = [job for job in jobs if job.action == OPEN] or [job for job in jobs if job.action == WANTED]
        if asks:
            await self._keeper.open(owner, asks[-1].session_id, plan_again=asks[-1].action == OPEN)
        joining = [memory_id for job in jobs if job.action == JOIN for memory_id in job.memory_ids]
        return await self._keeper.sync(owner, joining)
