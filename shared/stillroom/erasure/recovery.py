"""Makes a bus that may have lost its last writes safe to read again."""

import asyncio

from stillroom.bus.history import history_of, mark_recovered
from stillroom.bus.versions import Versions
from stillroom.erasure.drain import drain_again
from stillroom.erasure.tombstones import Tombstones
from stillroom.logs import log
from stillroom.settings import Settings
from stillroom.stores.mongo import Mongo
from stillroom.stores.redis import RedisLink
from stillroom.stores.repairs import Repairs

_LOOK_EVERY_SECONDS = 0.5


class BusRecovery:
    """Any number of processes may recover the bus at once."""

    def __init__(self, bus: RedisLink, mongo: Mongo, settings: Settings) -> None:
        self._bus, self._settings = bus, settings
        self._tombstones, self._repairs = Tombstones(bus, mongo), Repairs(mongo)

    async def ensure(self) -> None:
        history, recovered = await history_of(self._bus)
        if recovered:
            return
        await drain_again(self._bus, self._settings, await self._tombstones.restore({}))
        await Versions(self._bus).retire_all()
        await self._repairs.order()
        await mark_recovered(self._bus, history)
        log.info("bus recovered")

    async def watch(self) -> None:
        await self.ensure()
        await asyncio.sleep(_LOOK_EVERY_SECONDS)
