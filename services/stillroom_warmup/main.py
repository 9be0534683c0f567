"""The warmup worker: builds a user's warm set when a session opens, and keeps it current."""

from stillroom.bus.consumer import WorkerStep
from stillroom.bus.versions import Versions
from stillroom.bus.worker import Worker
from stillroom.erasure.guard import EraseGuard
from stillroom.service import run_service, when_available
from stillroom.settings import Settings
from stillroom.stores.database import Database
from stillroom.stores.redis import RedisLink
from stillroom.stores.vectors import VectorStore
from stillroom.stores.warm import WarmSets, open_cache
from stillroom_warmup.intents import configured_planner
from stillroom_warmup.sets import WarmSetKeeper
from stillroom_warmup.warm import Warming


async def serve(settings: Settings) -> None:
    configured_planner()
    bus, cache = RedisLink(settings.redis_url, "bus"), open_cache(settings, timeout=5)
    database, vectors, versions = Database(settings), VectorStore(settings), Versions(bus)
    await when_available(database.mongo.prepare)
    keeper = WarmSetKeeper(
        WarmSets(cache, settings), versions, vectors, database, EraseGuard(bus, database.mongo), settings
    )
    step = WorkerStep("warm", "warm", Warming(keeper, versions).handle, batch=256, batches=4)
    await Worker("warmup", settings, bus, [step], [cache.ping, vectors.ping, database.mongo.ping]).run()


def main() -> None:
    run_service("warmup", serve)
