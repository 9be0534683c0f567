"""The learning worker: takes a request for a cycle, runs it, and leaves a report."""

from collections.abc import Sequence

from stillroom.bus.consumer import Delivery, WorkerStep
from stillroom.bus.outcome import Outcome
from stillroom.bus.worker import Worker
from stillroom.erasure.guard import EraseGuard
from stillroom.learning.cycle.contests import Contests
from stillroom.learning.cycle.run import Cycle
from stillroom.learning.cycle.schedule import Schedule
from stillroom.learning.settings import LearningSettings
from stillroom.learning.stores import LearningStores
from stillroom.recall.settings import RankingSettings
from stillroom.service import run_service, when_available
from stillroom.settings import Settings
from stillroom.stores.mongo import Mongo
from stillroom.stores.redis import RedisLink


async def serve(settings: Settings) -> None:
    bus, mongo, own = RedisLink(settings.redis_url, "bus"), Mongo(settings), LearningSettings.load()
    stores, guard = LearningStores(mongo), EraseGuard(bus, mongo)
    cycle = Cycle(stores, Contests(stores, own, RankingSettings.load().load_weights()), guard, own)

    async def learn(batch: Sequence[Delivery]) -> Outcome:
        for delivery in batch:
            await cycle.fulfil(delivery.job.owner.tenant, delivery.job.mark)
        return Outcome()

    minutes = own.learn_every_minutes
    chores = [Schedule(stores, bus, 60 * minutes, own.learn_min_new).tick] if minutes else []
    await when_available(mongo.prepare)
    await Worker("learning", settings, bus, [WorkerStep("learn", "learn", learn, batch=1)], [mongo.ping]).run(chores)


def main() -> None:
    run_service("learning", serve)
