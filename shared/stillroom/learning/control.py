"""Asking the learning worker for a cycle, and choosing among the versions."""

import asyncio
import time
from dataclasses import dataclass

from stillroom.bus import names, streams
from stillroom.bus.wire import Job
from stillroom.errors import Incomplete, Missing
from stillroom.learning.reports import Order
from stillroom.learning.router.model import Router
from stillroom.learning.serving import POLL_SECONDS, Serving
from stillroom.learning.settings import LearningSettings
from stillroom.learning.stores import LearningStores
from stillroom.learning.versions import Head, version_name
from stillroom.model.learning import MODELS, LearningStatus, Model, Report, Version
from stillroom.model.owner import Owner
from stillroom.stores.redis import RedisLink

_WAIT_SECONDS = 240
_LOOK_EVERY_SECONDS = 0.1


@dataclass(frozen=True)
class LearningControl:
    stores: LearningStores
    serving: Serving
    bus: RedisLink
    settings: LearningSettings

    async def status(self, tenant: str) -> LearningStatus:
        head = await self.stores.policies.head(tenant)
        return LearningStatus(
            active={model: head.name(model) for model in MODELS},
            new_examples=await self.stores.new_examples(head),
            min_new=self.settings.learn_min_new,
            workers=await streams.replicas(self.bus, "learning"),
            last_report=next(iter(await self.stores.reports.page(tenant, None, 1)), None),
        )

    async def ask(self, order: Order, request_id: str, *, wait: bool) -> Report:
        tenant = order.tenant
        if order.version is not None:
            _find(await self.stores.policies.head(tenant), order.version)
        if not await streams.replicas(self.bus, "learning"):
            raise Incomplete("No learning worker is running.", "Start one: `stillroom serve learning`.", retry_after=5)
        await self.stores.reports.add(order)
        job = Job(Owner(tenant, ""), request_id=request_id, mark=order.report.id)
        await self.bus.call("XADD", names.stream("learn"), "*", *job.fields())
        report, deadline = order.report, time.monotonic() + _WAIT_SECONDS
        while wait and report.finished_at is None and time.monotonic() < deadline:
            await asyncio.sleep(_LOOK_EVERY_SECONDS)
            report = await self.report_of(tenant, report.id)
        if report.promoted:
            await self._until_served(tenant)
        return report

    async def report_of(self, tenant: str, report_id: str) -> Report:
        if order := await self.stores.reports.get(tenant, report_id):
            return order.report
        raise Missing("There is no such report.", "See GET /v1/learning/reports.")

    async def versions(self, tenant: str) -> list[Version]:
        head = await self.stores.policies.head(tenant)
        first: dict[Model, dict[str, float]] = {
            "ranker": self.serving.first.by_name,
            "router": Router.named({}).by_name,
        }
        found = []
        for model in MODELS:
            learned = await self.stores.policies.versions(tenant, head.promoted[model])
            found += [learned[key] for key in reversed(head.promoted[model]) if key in learned]
            found.append(Version(version=version_name(model, 0), model=model, weights=first[model]))
        return [each.model_copy(update={"active": each.version == head.name(each.model)}) for each in found]

    async def roll_back(self, tenant: str, name: str) -> Version:
        while True:
            head = await self.stores.policies.head(tenant)
            wanted = head.activating(*_find(head, name))
            if wanted == head or await self.stores.policies.swap(wanted):
                await self._until_served(tenant)
                return next(each for each in await self.versions(tenant) if each.version == name)

    async def _until_served(self, tenant: str) -> None:
        await self.serving.refresh(tenant)
        await asyncio.sleep(2 * POLL_SECONDS)  # by when every other replica has polled


def _find(head: Head, name: str) -> tuple[Model, int]:
    if found := head.find(name):
        return found
    raise Missing("There is no such version.", "Name one from `stillroom learn versions`, such as ranker-0.")
