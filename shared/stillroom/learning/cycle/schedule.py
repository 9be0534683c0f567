"""Cycles on a schedule. Every replica looks, and the report's id lets only one of them ask."""

import asyncio
import time
from datetime import UTC, datetime

from stillroom.bus import names
from stillroom.bus.wire import Job
from stillroom.learning.reports import Order
from stillroom.learning.stores import LearningStores
from stillroom.model.fields import digest, now
from stillroom.model.learning import Report, ordered_id
from stillroom.model.owner import Owner
from stillroom.stores.redis import RedisLink


class Schedule:
    def __init__(self, stores: LearningStores, bus: RedisLink, seconds: float, min_new: int) -> None:
        self._stores, self._bus, self._seconds, self._min_new = stores, bus, seconds, min_new
        self._since = datetime.fromtimestamp(0, UTC)

    async def tick(self) -> None:
        await self.ask()
        await asyncio.sleep(self._seconds - time.time() % self._seconds + 0.01)

    async def ask(self) -> None:
        """Ask for this period's cycle for each tenant whose evidence has grown, and is enough."""
        period = time.time() // self._seconds * self._seconds
        sources = self._stores.evidence.values()
        for tenant in {tenant for source in sources for tenant in await source.tenants_since(self._since)}:
            counts = await self._stores.new_examples(await self._stores.policies.head(tenant))
            report = Report(id=ordered_id(period, digest(tenant)), created_at=now(), scheduled=True)
            if max(counts.values()) >= max(self._min_new, 1) and await self._stores.reports.add(Order(tenant, report)):
                job = Job(Owner(tenant, ""), mark=report.id)
                await self._bus.call("XADD", names.stream("learn"), "*", *job.fields())
        self._since = datetime.fromtimestamp(period, UTC)
