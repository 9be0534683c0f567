"""Warm sets in the cache. Each is one hash, so that eviction takes all of it or none."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass

import orjson
from pydantic import BaseModel

from stillroom.model.owner import Owner
from stillroom.recall.item import Item
from stillroom.settings import Settings
from stillroom.stores.redis import RedisLink, Script

# What a job on the warm stream may ask for, beyond bringing the set up to date.
OPEN = "open"
WANTED = "wanted"
JOIN = "join"

_DELTAS_KEPT = 64
_ID_LENGTH = 32

_BUILD = Script("""
redis.call('DEL', KEYS[1])
for i = 2, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
redis.call('EXPIRE', KEYS[1], ARGV[1])
""")

_CHANGE = Script(f"""
local state = redis.call('HMGET', KEYS[1], '@build', '@step')
if state[1] ~= ARGV[2] or state[2] ~= ARGV[3] then return 0 end
local step, ids = redis.call('HINCRBY', KEYS[1], '@step', 1), {{}}
for i = 6, #ARGV, 2 do
  ids[#ids + 1] = ARGV[i]
  if ARGV[i + 1] == '' then redis.call('HDEL', KEYS[1], ARGV[i])
  else redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
end
redis.call('HSET', KEYS[1], '@state', ARGV[4], '@ids', ARGV[5], '@delta' .. step, table.concat(ids, ' '))
redis.call('HDEL', KEYS[1], '@delta' .. (step - {_DELTAS_KEPT}))
redis.call('EXPIRE', KEYS[1], ARGV[1])
return 1
""")

_READ = Script(f"""
local state = redis.call('HMGET', KEYS[1], '@build', '@step', '@state')
if not state[1] then return false end
local step, since, entries = tonumber(state[2]), tonumber(ARGV[2]), {{}}
local whole = state[1] ~= ARGV[1] or step - since > {_DELTAS_KEPT}
if whole then
  entries = redis.call('HGETALL', KEYS[1])
else
  for i = since + 1, step do
    for id in string.gmatch(redis.call('HGET', KEYS[1], '@delta' .. i), '%S+') do
      entries[#entries + 1] = id
      entries[#entries + 1] = redis.call('HGET', KEYS[1], id) or ''
    end
  end
end
return {{state[1], step, state[3], redis.call('TTL', KEYS[1]), whole and 1 or 0, entries}}
""")


class WarmState(BaseModel):
    epoch: str
    version: int
    complete: bool
    """Whether it holds all of the owner's memories."""
    size: int
    pinned: int = 0
    """How many ids at the front of its list are never evicted."""
    counted: int = 0
    """How many memories the owner had when it was built."""
    drift: int = 0
    """How many have changed since."""

    def is_current(self, epoch: str, version: int) -> bool:
        return self.epoch == epoch and self.version >= version


@dataclass(frozen=True)
class WarmMark:
    """Names one moment in the life of one warm set."""

    build: str = ""
    step: int = 0


@dataclass(frozen=True)
class WarmUpdate:
    mark: WarmMark
    state: WarmState
    seconds_left: int
    whole: bool
    """True if this is the entire set, and False if it is what changed since the mark asked about."""
    packed: dict[str, bytes]
    """By id; empty for an item that was removed."""
    stats: bytes | None


def _key(owner: Owner) -> str:
    return f"stillroom:warmset:{owner.key}"


def open_cache(settings: Settings, timeout: float = 1.0) -> RedisLink:
    return RedisLink(settings.cache_url or settings.redis_url, "cache", timeout)


class WarmSets:
    def __init__(self, cache: RedisLink, settings: Settings) -> None:
        self._cache, self._ttl = cache, settings.warm_ttl_seconds

    async def build(self, owner: Owner, state: WarmState, items: Sequence[Item], stats: bytes | None) -> None:
        """Replace the set. `items` come most wanted first; `stats` stand for the whole when it is partial."""
        fields: list[str | bytes | int] = ["@build", uuid.uuid4().hex, "@step", 0, "@state", state.model_dump_json()]
        fields += ["@ids", "".join(item.record.id for item in items), *(("@stats", stats) if stats else ())]
        for item in items:
            fields += [item.record.id, item.pack()]
        await self._cache.run(_BUILD, [_key(owner)], self._ttl, *fields)

    async def inspect(self, owner: Owner) -> tuple[WarmMark, WarmState, list[str]] | None:
        """Where the set stands, and the ids in it, most wanted first."""
        build, step, state, ids = await self._cache.call("HMGET", _key(owner), "@build", "@step", "@state", "@ids")
        if not build:
            return None
        joined = ids.decode()
        listed = [joined[start : start + _ID_LENGTH] for start in range(0, len(joined), _ID_LENGTH)]
        return WarmMark(build.decode(), int(step)), WarmState.model_validate_json(state), listed

    async def change(
        self, owner: Owner, mark: WarmMark, state: WarmState, ids: Sequence[str], packed: dict[str, bytes]
    ) -> bool:
        """Apply a delta, unless the set has moved since `mark`."""
        head = (self._ttl, mark.build, mark.step, state.model_dump_json(), "".join(ids))
        changes = (part for pair in packed.items() for part in pair)
        return bool(await self._cache.run(_CHANGE, [_key(owner)], *head, *changes))

    async def read(self, owner: Owner, since: WarmMark) -> WarmUpdate | None:
        reply = await self._cache.run(_READ, [_key(owner)], since.build, since.step)
        if not reply:
            return None
        build, step, state, seconds_left, whole, entries = reply
        fields = {name.decode(): value for name, value in zip(entries[::2], entries[1::2], strict=True)}
        packed = {name: value for name, value in fields.items() if not name.startswith("@")}
        mark = WarmMark(build.decode(), step)
        return WarmUpdate(
            mark, WarmState.model_validate(orjson.loads(state)), seconds_left, bool(whole), packed, fields.get("@stats")
        )

    async def prolong(self, owner: Owner) -> None:
        await self._cache.call("EXPIRE", _key(owner), self._ttl)

    async def drop(self, owner: Owner) -> None:
        await self._cache.call("DEL", _key(owner))
