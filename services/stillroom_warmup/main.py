"""The warmup worker: builds a user's warm set when a session opens, and keeps it current."""

from stillroom.bus.consumer import Step
from stillroom.bus.versions import Versions
from stillroom.bus.worker import Worker
from stillroom.service import run_service, when_available
from stillroom.settings import Settings
from stillroom.stores.record import Record
from stillroom.stores.redis import RedisLink
from stillroom.stores.vectors import VectorStore
from stillroom.stores.warm import WarmSets, open_cache
from stillroom_warmup.intents import configured_planner
from stillroom_warmup.sets import Keeper
from stillroom_warmup.warm import Warming


async def serve(settings: Settings) -> None:
    configured_planner()
    bus, cache = RedisLink(settings.redis_url, "bus"), open_cache(settings, timeout=5)
    record, vectors, versions = Record(settings), VectorStore(settings), Versions(bus)
    await when_available(record.mongo.prepare)
    keeper = Keeper(WarmSets(cache, settings), versions, vectors, record, settings)
    step = Step("warm", "warm", Warming(keeper, versions).handle, batch=256, batches=4)
    await Worker("warmup", settings, bus, [step], [cache.ping, vectors.ping, record.mongo.ping]).run()


def main() -> None:
    run_service("warmup", serve)
