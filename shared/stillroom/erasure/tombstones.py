"""Hashed marks that erases leave, by which workers tell old entries from new ones.

They are read from the bus, and kept in MongoDB too, from where a bus that lost them gets them back.
"""

import asyncio
import math
import time
import uuid
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import chain

from pymongo import UpdateOne

from stillroom.bus import names
from stillroom.bus.history import IF_RECOVERED, history_of
from stillroom.bus.wire import Entry, position
from stillroom.errors import Unavailable
from stillroom.model.fields import digest
from stillroom.model.owner import Owner
from stillroom.stores.mongo import Mongo
from stillroom.stores.redis import RedisLink, Script, pairs

_LEASE_SECONDS, _RENEW_SECONDS = 15, 2
_PAGE = 1000

# Each erase of a scope holds a lease of its own, and the tombstone shows the one that lasts longest. The scripts
# remove before they write, so that a full Redis still takes an erase.
_SET = """
local function set(stone)
  if ARGV[3] == '0' then redis.call('ZREM', KEYS[2], ARGV[2]) else redis.call('ZADD', KEYS[2], ARGV[3], ARGV[2]) end
  redis.call('EXPIRE', KEYS[2], 600)
  local value = stone .. ' ' .. (redis.call('ZRANGE', KEYS[2], -1, -1, 'WITHSCORES')[2] or 0)
  redis.call('HSET', KEYS[1], ARGV[1], value)
  return value
end
local old = redis.call('HGET', KEYS[1], ARGV[1])
redis.call('HDEL', KEYS[1], ARGV[1])
"""

_LAY = Script(
    _SET
    + """
local last = {'0-0', '0-0'}
for i = 1, 2 do
  local info = redis.call('EXISTS', KEYS[i + 2]) == 1 and redis.call('XINFO', 'STREAM', KEYS[i + 2]) or {}
  for j = 1, #info, 2 do if info[j] == 'last-generated-id' then last[i] = info[j + 1] end end
end
return set(last[1] .. ' ' .. last[2] .. ' ' .. ARGV[4])
"""
)

_LEASE = Script(_SET + "if old then set(string.match(old, '(.*) ')) end")

_OVER = Script(
    IF_RECOVERED
    + """
local stones = {}
for i, key in ipairs(ARGV) do stones[i] = redis.call('HGET', KEYS[1], key) end
return stones
"""
)

_RESTORE = Script("""
redis.call('HDEL', KEYS[1], '')
for i = 1, #ARGV, 3 do
  local at = string.match(redis.call('HGET', KEYS[1], ARGV[i]) or '', '%S+ %S+ (%S+)')
  if not at or tonumber(at) < ARGV[i + 2] - 0.001 then
    redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1] .. ' ' .. ARGV[i + 2] .. ' 0')
  end
end
""")

_CONFIRM = Script(IF_RECOVERED + "redis.call('DEL', KEYS[1]) redis.call('SET', KEYS[1], history) return history")


@dataclass(frozen=True)
class Scope:
    """What an erase covers: a tenant, or within it a user, a space, a session or a message."""

    tenant: str
    user_id: str | None = None
    session_id: str | None = None
    message_id: str | None = None
    space: str | None = None

    @property
    def key(self) -> str:
        where = [self.space] if self.space else []
        return digest("erased", self.tenant, self.user_id, self.session_id, self.message_id, *where)

    @property
    def owner(self) -> Owner:
        return Owner(self.tenant, self.user_id or "", self.space)

    @classmethod
    def of(cls, owner: Owner, session_id: str | None = None, message_id: str | None = None) -> "Scope":
        return cls(owner.tenant, owner.user_id, session_id, message_id, owner.space)

    @classmethod
    def of_entry(cls, entry: Entry) -> "Scope":
        return cls.of(entry.owner, entry.get("session_id"), entry.message_id)

    @classmethod
    def of_queries(cls, owner: Owner) -> "Scope":
        """No real session can have it. Its tombstone says when anything of the user's was last erased or deleted."""
        return cls.of(owner.person, "", "queries")

    def enclosing(self) -> list["Scope"]:
        """Itself and every wider scope. What a user said in a space is within both."""
        path = [part for part in (self.user_id, self.session_id, self.message_id) if part is not None]
        outside = (
            [Scope(self.tenant), *([Scope(self.tenant, self.user_id)] if self.user_id else [])] if self.space else []
        )
        return outside + [
            replace(Scope(self.tenant, *path[:depth]), space=self.space) for depth in range(len(path) + 1)
        ]


@dataclass(frozen=True)
class Tombstone:
    last_entries: tuple[str, str]
    """The last message entry of each lane at the time of the erase."""
    at: datetime
    in_progress: bool = False

    @classmethod
    def read(cls, value: bytes) -> "Tombstone":
        live, bulk, at, lease = value.decode().split()
        return cls((live, bulk), datetime.fromtimestamp(float(at), UTC), float(lease) > time.time())

    def covers(self, entry: Entry) -> bool:
        """Whether a message entry was first published before the erase."""
        last = self.last_entries[names.LANES.index(names.lane_of(entry.stream))]
        return position(entry.first_id) <= position(last)


class Tombstones:
    def __init__(self, redis: RedisLink, mongo: Mongo) -> None:
        self._redis, self._kept = redis, mongo.collection("tombstones")

    @asynccontextmanager
    async def erasing(self, scope: Scope, replicas: int = 0) -> AsyncIterator[Tombstone]:
        """Older messages in scope are dropped from now on. Newer ones wait until every erase of it has ended."""
        erase_id, ended = uuid.uuid4().hex, asyncio.Event()

        async def hold() -> None:
            until = math.inf
            while until:
                with suppress(TimeoutError):
                    await asyncio.wait_for(ended.wait(), _RENEW_SECONDS)
                until = 0 if ended.is_set() else time.time() + _LEASE_SECONDS
                with suppress(Unavailable):  # the lease then runs out by itself
                    await self._redis.run(_LEASE, _keys(scope), scope.key, erase_id, until)

        history, _ = await history_of(self._redis)
        stone = await self._lay(scope, erase_id, time.time() + _LEASE_SECONDS)
        holding = asyncio.create_task(hold())
        try:
            await self._keep({scope.key: stone})
            yield stone
            if await self._redis.run_replicated(replicas, _CONFIRM, [names.RECOVERED]) != history:
                raise Unavailable("bus", "it restarted meanwhile")
        finally:
            ended.set()
            await holding

    async def mark(self, scope: Scope) -> None:
        """Note an erase that is over at once."""
        await self._keep({scope.key: await self._lay(scope, "", 0)})

    async def _lay(self, scope: Scope, erase_id: str, until: float) -> Tombstone:
        keys = [*_keys(scope), *(names.stream("messages", lane) for lane in names.LANES)]
        return Tombstone.read(await self._redis.run(_LAY, keys, scope.key, erase_id, until, time.time()))

    async def over(self, scopes: Sequence[Scope]) -> list[list[Tombstone]]:
        """For each scope, the tombstones of the erases that covered it."""
        nests = [scope.enclosing() for scope in scopes]
        distinct = list(set(chain.from_iterable(nests)))
        values = await self._redis.run(_OVER, [names.TOMBSTONES], *(s.key for s in distinct)) if distinct else []
        stones = {scope: Tombstone.read(value) for scope, value in zip(distinct, values, strict=True) if value}
        return [[stones[scope] for scope in nest if scope in stones] for nest in nests]

    async def restore(self, others: Mapping[str, Tombstone]) -> dict[str, Tombstone]:
        """Give both the bus and MongoDB all that either has, and these. Returns them all."""
        kept, held = await self._in_mongo(), await on_the_bus(self._redis)
        latest = kept | newer(held, kept)
        latest |= newer(others, latest)
        await self._keep(newer(latest, kept))
        lacking = newer(latest, held)
        rows = [(key, " ".join(stone.last_entries), str(stone.at.timestamp())) for key, stone in lacking.items()]
        for start in range(0, len(rows), _PAGE):
            await self._redis.run(_RESTORE, [names.TOMBSTONES], *chain.from_iterable(rows[start : start + _PAGE]))
        return latest

    async def _keep(self, stones: Mapping[str, Tombstone]) -> None:
        # MongoDB compares the fields in their order, so the later time wins.
        latest = {key: {"at": one.at.timestamp(), "entries": one.last_entries} for key, one in stones.items()}
        await self._kept.write([UpdateOne({"_id": k}, {"$max": {"stone": v}}, upsert=True) for k, v in latest.items()])

    async def _in_mongo(self) -> dict[str, Tombstone]:
        return {
            row["_id"]: Tombstone(tuple(row["stone"]["entries"]), datetime.fromtimestamp(row["stone"]["at"], UTC))
            async for page in self._kept.pages({}, size=_PAGE)
            for row in page
        }


async def on_the_bus(bus: RedisLink) -> dict[str, Tombstone]:
    """By their scopes' keys."""
    stones: dict[str, Tombstone] = {}
    cursor = b"0"
    while True:
        cursor, rows = await bus.call("HSCAN", names.TOMBSTONES, cursor, "COUNT", _PAGE)
        stones |= {key.decode(): Tombstone.read(value) for key, value in pairs(rows).items()}
        if cursor == b"0":
            return stones


def newer(stones: Mapping[str, Tombstone], than: Mapping[str, Tombstone]) -> dict[str, Tombstone]:
    return {key: stone for key, stone in stones.items() if key not in than or stone.at > than[key].at}


def _keys(scope: Scope) -> list[str]:
    return [names.TOMBSTONES, f"{names.TOMBSTONES}:leases:{scope.key}"]
