"""Asking the learning worker for a cycle, and choosing among the versions."""

import asyncio
import time

from stillroom.bus import names, streams
from stillroom.bus.wire import Job
from stillroom.learn.router import Router
from stillroom.model.learning import MODELS, LearningStatus, Model, Report, Version
from stillroom.model.owner import Owner
from stillroom.stores.policies import Head, version_name
from stillroom.stores.reports import Order
from stillroom_gateway.learning.serving import POLL_SECONDS
from stillroom_gateway.learning.state import Learning
from stillroom_gateway.parts import Parts
from stillroom_gateway.problems import Refusal, retry_after

_WAIT_SECONDS = 240
_LOOK_EVERY_SECONDS = 0.1


async def status(parts: Parts, tenant: str) -> LearningStatus:
    learning = parts.get(Learning)
    head = await learning.stores.policies.head(tenant)
    return LearningStatus(
        active={model: head.name(model) for model in MODELS},
        new_examples=await learning.stores.new_examples(head),
        min_new=learning.settings.learn_min_new,
        workers=await streams.replicas(parts.bus, "learning"),
        last_report=next(iter(await learning.stores.reports.page(tenant, None, 1)), None),
    )


async def ask(parts: Parts, order: Order, request_id: str, *, wait: bool) -> Report:
    learning, tenant = parts.get(Learning), order.tenant
    if order.version is not None:
        _find(await learning.stores.policies.head(tenant), order.version)
    if not await streams.replicas(parts.bus, "learning"):
        raise Refusal(503, "No learning worker is running.", "Start one: `stillroom serve learning`.", retry_after(5))
    await learning.stores.reports.add(order)
    job = Job(Owner(tenant, ""), request_id=request_id, mark=order.report.id)
    await parts.bus.call("XADD", names.stream("learn"), "*", *job.fields())
    report, deadline = order.report, time.monotonic() + _WAIT_SECONDS
    while wait and report.finished_at is None and time.monotonic() < deadline:
        await asyncio.sleep(_LOOK_EVERY_SECONDS)
        report = await report_of(parts, tenant, report.id)
    if report.promoted:
        await _until_served(learning, tenant)
    return report


async def report_of(parts: Parts, tenant: str, report_id: str) -> Report:
    if order := await parts.get(Learning).stores.reports.get(tenant, report_id):
        return order.report
    raise Refusal(404, "There is no such report.", "See GET /v1/learning/reports.")


async def versions(parts: Parts, tenant: str) -> list[Version]:
    learning = parts.get(Learning)
    head = await learning.stores.policies.head(tenant)
    first: dict[Model, dict[str, float]] = {
        "ranker": learning.serving.first.by_name,
        "router": Router.named({}).by_name,
    }
    found = []
    for model in MODELS:
        learned = await learning.stores.policies.versions(tenant, head.promoted[model])
        found += [learned[key] for key in reversed(head.promoted[model]) if key in learned]
        found.append(Version(version=version_name(model, 0), model=model, weights=first[model]))
    return [each.model_copy(update={"active": each.version == head.name(each.model)}) for each in found]


async def roll_back(parts: Parts, tenant: str, name: str) -> Version:
    learning = parts.get(Learning)
    while True:
        head = await learning.stores.policies.head(tenant)
        wanted = head.activating(*_find(head, name))
        if wanted == head or await learning.stores.policies.swap(wanted):
            await _until_served(learning, tenant)
            return next(each for each in await versions(parts, tenant) if each.version == name)


def _find(head: Head, name: str) -> tuple[Model, int]:
    if found := head.find(name):
        return found
    raise Refusal(404, "There is no such version.", "Name one from `stillroom learn versions`, such as ranker-0.")


async def _until_served(learning: Learning, tenant: str) -> None:
    await learning.serving.refresh(tenant)
    await asyncio.sleep(2 * POLL_SECONDS)  # by when every other replica has polled
