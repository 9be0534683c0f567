"""Health, readiness, metrics and status."""

from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version

from prometheus_client import generate_latest

from stillroom import metrics
from stillroom.bus import names, streams
from stillroom.bus.dead import DeadLetters
from stillroom.errors import Unavailable
from stillroom.model.admin import PartStatus, StackStatus, StreamStatus
from stillroom.model.fields import MAX_PAGE
from stillroom.stores.redis import RedisLink
from stillroom_gateway.health import Health
from stillroom_gateway.keyring import Caller

_NEEDED_WORKERS = ("extraction", "embedding", "warmup")
_WORKERS = (*_NEEDED_WORKERS, "learning")


@dataclass(frozen=True)
class StackMonitor:
    bus: RedisLink
    health: Health

    async def _on_the_bus(self) -> tuple[dict[str, int], list[StreamStatus], int]:
        """Replicas by worker, backlogs, and the number of dead letters. Nothing while the bus is down."""
        with suppress(Unavailable):
            if "bus" not in self.health.down:
                replicas = {worker: await streams.replicas(self.bus, worker) for worker in _WORKERS}
                return replicas, await streams.backlogs(self.bus), await self.bus.call("XLEN", names.DEAD)
        return {}, [], 0

    async def exposition(self) -> bytes:
        replicas, backlogs, dead = await self._on_the_bus()
        for worker, count in replicas.items():
            metrics.PART_UP.labels(worker).set(count)
        for stream in backlogs:
            metrics.BACKLOG.labels(stream.stream).set(stream.backlog)
            metrics.BACKLOG_AGE.labels(stream.stream).set(stream.oldest_seconds or 0)
        if backlogs:
            metrics.DEAD_LETTERS.set(dead)
        return generate_latest()

    async def status(self, caller: Caller) -> StackStatus:
        await self.health.check_all()
        replicas, backlogs, dead = await self._on_the_bus()
        if dead and not caller.is_operator:
            dead = len(await DeadLetters(self.bus, caller.tenant, caller.user_id).page(None, MAX_PAGE))
        down = self.health.down
        found = [PartStatus(name="gateway", healthy=True)]
        found += [PartStatus(name=name, healthy=name not in down, detail=down.get(name)) for name in self.health.checks]
        for worker in _WORKERS:
            count = replicas.get(worker)
            absent = (
                f"none is running; start `stillroom serve {worker}`" if replicas else "unknown while the bus is down"
            )
            found.append(PartStatus(name=worker, healthy=bool(count), replicas=count, detail=None if count else absent))
        healthy = not down and all(replicas.get(worker) for worker in _NEEDED_WORKERS)
        return StackStatus(
            healthy=healthy, version=version("stillroom"), parts=found, streams=backlogs, dead_letters=dead
        )
