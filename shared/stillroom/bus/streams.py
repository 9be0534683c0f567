"""Reading streams without consuming them, and the state of their consumer groups."""

from collections.abc import AsyncIterator
from contextlib import suppress

from redis.exceptions import ResponseError

from stillroom.bus import names
from stillroom.bus.wire import Entry
from stillroom.model.admin import StreamStatus
from stillroom.stores.redis import RedisLink, Script, pairs

SILENT_SECONDS = 8
"""A worker that has not reported for this long no longer counts as a replica."""

_BACKLOGS = Script("""
local time, reply = redis.call('TIME'), {}
for i, stream in ipairs(KEYS) do
  local first = redis.call('XRANGE', stream, '-', '+', 'COUNT', 1)[1]
  local age = first and time[1] * 1000 + math.floor(time[2] / 1000) - tonumber(string.match(first[1], '%d+'))
  reply[i] = {redis.call('XLEN', stream), age or false}
end
return reply
""")

# The removal comes first, so that a full Redis still takes the report.
_REPORT = Script("""
local now = redis.call('TIME')[1]
redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now - 60)
redis.call('ZADD', KEYS[1], now, ARGV[1])
""")

_REPLICAS = Script(f"return redis.call('ZCOUNT', KEYS[1], redis.call('TIME')[1] - {SILENT_SECONDS}, '+inf')")

_FORGET_CONSUMERS = Script(f"""
for _, consumer in ipairs(redis.call('XINFO', 'CONSUMERS', KEYS[1], '{names.GROUP}')) do
  if consumer[4] == 0 and (consumer[2] == ARGV[1] or consumer[6] > 3600000) then
    redis.call('XGROUP', 'DELCONSUMER', KEYS[1], '{names.GROUP}', consumer[2])
  end
end
""")


async def ensure_group(redis: RedisLink, stream: str) -> None:
    """Create the group at 0, so that what was published before the first worker is read too."""
    with suppress(ResponseError):  # asked first, since a full Redis refuses CREATE even for a group that exists
        if any(group[1] == names.GROUP.encode() for group in await redis.call("XINFO", "GROUPS", stream)):
            return
    try:
        await redis.call("XGROUP", "CREATE", stream, names.GROUP, "0", "MKSTREAM")
    except ResponseError as error:
        if "BUSYGROUP" not in str(error):
            raise


async def forget_consumers(redis: RedisLink, stream: str, leaving: str) -> None:
    """Remove a leaving consumer, and those long dead, unless they still hold entries."""
    await redis.run(_FORGET_CONSUMERS, [stream], leaving)


async def scan(redis: RedisLink, stream: str, after: str = "0", until: str = "+") -> AsyncIterator[Entry]:
    while page := await redis.call("XRANGE", stream, f"({after}", until, "COUNT", 200):
        for entry_id, fields in page:
            after = entry_id.decode()
            yield Entry(stream, after, pairs(fields))


async def held(redis: RedisLink, stream: str, min_idle_ms: int = 0, limit: int = 100_000) -> dict[str, tuple[int, int]]:
    """Entries that were delivered and not finished, with their idle milliseconds and deliveries."""
    try:
        rows = await redis.call("XPENDING", stream, names.GROUP, "IDLE", min_idle_ms, "-", "+", limit)
    except ResponseError as error:
        if "NOGROUP" in str(error):
            return {}
        raise
    return {entry_id.decode(): (idle, deliveries) for entry_id, _consumer, idle, deliveries in rows}


async def backlogs(redis: RedisLink) -> list[StreamStatus]:
    rows = await redis.run(_BACKLOGS, names.STREAMS)
    return [
        StreamStatus(stream=stream, backlog=length, oldest_seconds=None if age is None else max(age, 0) / 1000)
        for stream, (length, age) in zip(names.STREAMS, rows, strict=True)
    ]


async def report_alive(redis: RedisLink, service: str, consumer: str) -> None:
    await redis.run(_REPORT, [names.workers(service)], consumer)


async def replicas(redis: RedisLink, service: str) -> int:
    return int(await redis.run(_REPLICAS, [names.workers(service)]))
