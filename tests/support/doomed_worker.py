"""A worker that writes down what it finishes, and dies at once on an entry that says so."""

import os
from pathlib import Path

from stillroom.bus.consumer import WorkerStep
from stillroom.bus.outcome import Outcome
from stillroom.bus.worker import Worker
from stillroom.service import run_service
from stillroom.stores.redis import RedisLink


async def handle(deliveries):
    if any(delivery.entry.get("fatal") for delivery in deliveries):
        os._exit(9)
    outcome = Outcome()
    for delivery in deliveries:
        outcome.then("embed", delivery.job)
    return outcome


async def serve(settings):
    await Worker(
        "doomed", settings, RedisLink(settings.redis_url, "bus"), [WorkerStep("step", "extract", handle, 8)]
    ).run()


if __name__ == "__main__":
    run_service(Path(__file__).stem, serve)
