"""The learning worker: takes a request for a cycle, runs it, and leaves a report."""

from collections.abc import Sequence

from stillroom.bus.consumer import Delivery, Step
from stillroom.bus.outcome import Outcome
from stillroom.bus.worker import Worker
from stillroom.service import run_service, when_available
from stillroom.settings import Settings
from stillroom.stores.mongo import Mongo
from stillroom.stores.redis import RedisLink


async def serve(settings: Settings) -> None:
    bus, mongo = RedisLink(settings.redis_url, "bus"), Mongo(settings)

    async def learn(batch: Sequence[Delivery]) -> Outcome:
        return Outcome()

    await when_available(mongo.prepare)
    await Worker("learning", settings, bus, [Step("learn", "learn", learn, batch=1)], [mongo.ping]).run()


def main() -> None:
    run_service("learning", serve)
