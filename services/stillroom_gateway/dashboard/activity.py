"""A day of traffic for the Overview's charts. It holds only counts, in the cache, where every gateway adds its own."""

import asyncio
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal

from stillroom.bus import streams
from stillroom.errors import Unavailable
from stillroom.metrics import SECONDS
from stillroom.model.api import Reply
from stillroom.stores.redis import RedisLink, Script, pairs
from stillroom_gateway.dashboard.readings import arrivals, process_totals

Window = Literal["10m", "1h", "24h"]

_STEPS: dict[Window, int] = {"10m": 15, "1h": 90, "24h": 1800}
_SPANS: dict[Window, int] = {"10m": 600, "1h": 3600, "24h": 86400}
_SAMPLE_SECONDS = 5

_ADD = Script("""
for i, key in ipairs(KEYS) do
  if tonumber(ARGV[#KEYS + 1]) > tonumber(redis.call('HGET', key, 'backlog') or 0) then
    redis.call('HSET', key, 'backlog', ARGV[#KEYS + 1])
  end
  for at = #KEYS + 2, #ARGV, 2 do redis.call('HINCRBY', key, ARGV[at], ARGV[at + 1]) end
  redis.call('EXPIRE', key, ARGV[i])
end
""")
_READ = Script("local all = {} for i, key in ipairs(KEYS) do all[i] = redis.call('HGETALL', key) end return all")


class Interval(Reply):
    at: datetime
    """Its start."""
    live: int = 0
    """Messages that arrived on the live lane."""
    bulk: int = 0
    backlog: int = 0
    """The most entries that were seen waiting at once."""
    session: int = 0
    """Reads that took this route."""
    warm: int = 0
    recall: int = 0
    p50_ms: float | None = None
    """Of context and search calls, estimated from histogram buckets."""
    p95_ms: float | None = None
    tokens_sent: int = 0
    tokens_saved: int = 0


class Activity(Reply):
    step_seconds: int
    points: list[Interval]
    """Oldest first. The last is still running."""
    total: Interval
    waiting: int
    """The backlog at the last look."""


class Journal:
    def __init__(self, bus: RedisLink, cache: RedisLink) -> None:
        self._bus, self._cache = bus, cache
        self._totals = process_totals()
        self._unsaved: Counter[str] = Counter()
        self._waiting = 0

    async def keep_up(self) -> None:
        while True:
            await asyncio.sleep(_SAMPLE_SECONDS)
            with suppress(Unavailable):  # the counts wait for the cache to come back
                await self._sample()

    async def _sample(self) -> None:
        with suppress(Unavailable):  # reads are still worth charting while the bus is down
            self._unsaved.update(await arrivals(self._bus))
            self._waiting = sum(stream.backlog for stream in await streams.backlogs(self._bus))
        before, self._totals = self._totals, process_totals()
        counts, self._unsaved = self._unsaved + (self._totals - before), Counter()
        if not counts and not self._waiting:
            return
        keys = [_key(step, int(time.time()) // step) for step in _STEPS.values()]
        lifetimes = [_SPANS[window] + step for window, step in _STEPS.items()]
        try:
            await self._cache.run(_ADD, keys, *lifetimes, self._waiting, *(x for pair in counts.items() for x in pair))
        except Unavailable:
            self._unsaved.update(counts)
            raise

    async def read(self, window: Window) -> Activity:
        await self._sample()
        step = _STEPS[window]
        last = int(time.time()) // step
        places = range(last + 1 - _SPANS[window] // step, last + 1)
        rows = await self._cache.run(_READ, [_key(step, place) for place in places])
        counts = [Counter({name.decode(): int(value) for name, value in pairs(row).items()}) for row in rows]
        total = sum(counts, Counter())
        total["backlog"] = max(each["backlog"] for each in counts)
        points = [_interval(place * step, each) for place, each in zip(places, counts, strict=True)]
        return Activity(
            step_seconds=step, points=points, total=_interval(places[0] * step, total), waiting=self._waiting
        )


def _key(step: int, place: int) -> str:
    return f"stillroom:activity:{step}:{place}"


def _interval(start: int, counts: Mapping[str, int]) -> Interval:
    percentiles = {"p50_ms": percentile(counts, 0.5), "p95_ms": percentile(counts, 0.95)}
    return Interval.model_validate({**counts, **percentiles, "at": datetime.fromtimestamp(start, UTC)})


def percentile(counts: Mapping[str, int], share: float) -> float | None:
    """In milliseconds, taking reads to be spread evenly within a bucket, as Prometheus does."""
    wanted = share * counts.get("within:inf", 0)
    if not wanted:
        return None
    low, below = 0.0, 0
    for high in SECONDS:
        within = counts.get(f"within:{float(high)}", 0)
        if within >= wanted:
            return 1000 * (low + (high - low) * (wanted - below) / (within - below))
        low, below = high, within
    return 1000 * low
