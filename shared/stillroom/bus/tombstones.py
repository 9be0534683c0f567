"""Hashed marks that erases leave, by which workers tell old entries from new ones."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from stillroom.bus import names
from stillroom.bus.wire import Entry, position
from stillroom.model.fields import digest
from stillroom.model.owner import Owner
from stillroom.stores.redis import RedisLink, Script

_LEASE_SECONDS = 15

# The removal comes first, so that a full Redis still takes an erase.
_LAY = Script("""
redis.call('HDEL', KEYS[1], ARGV[1])
local stone = {}
for i = 2, 3 do
  stone[i - 1] = '0-0'
  if redis.call('EXISTS', KEYS[i]) == 1 then
    local info = redis.call('XINFO', 'STREAM', KEYS[i])
    for j = 1, #info, 2 do if info[j] == 'last-generated-id' then stone[i - 1] = info[j + 1] end end
  end
end
local value = stone[1] .. ' ' .. stone[2] .. ' ' .. ARGV[2] .. ' ' .. ARGV[3]
redis.call('HSET', KEYS[1], ARGV[1], value)
return value
""")

_LEASE = Script("""
local stone = redis.call('HGET', KEYS[1], ARGV[1])
redis.call('HDEL', KEYS[1], ARGV[1])
if stone then redis.call('HSET', KEYS[1], ARGV[1], (string.gsub(stone, '%S+$', ARGV[2]))) end
""")


@dataclass(frozen=True)
class Scope:
    """What an erase covers: a tenant, or within it a user, a session or a message."""

    tenant: str
    user_id: str | None = None
    session_id: str | None = None
    message_id: str | None = None

    @property
    def key(self) -> str:
        return digest("erased", self.tenant, self.user_id, self.session_id, self.message_id)

    @classmethod
    def of(cls, entry: Entry) -> "Scope":
        return cls(entry.owner.tenant, entry.owner.user_id, entry.get("session_id"), entry.message_id)

    def enclosing(self) -> list["Scope"]:
        """Itself and every wider scope."""
        path = [part for part in (self.user_id, self.session_id, self.message_id) if part is not None]
        return [Scope(self.tenant, *path[:depth]) for depth in range(len(path) + 1)]


@dataclass(frozen=True)
class Tombstone:
    last_entries: tuple[str, str]
    """The last message entry of each lane at the time of the erase."""
    at: datetime
    in_progress: bool

    @classmethod
    def read(cls, value: bytes) -> "Tombstone":
        live, bulk, at, lease = value.decode().split()
        return cls((live, bulk), datetime.fromtimestamp(float(at), UTC), float(lease) > time.time())

    def covers(self, entry: Entry) -> bool:
        """Whether a message entry was first published before the erase."""
        last = self.last_entries[names.LANES.index(names.lane_of(entry.stream))]
        return position(entry.first_id) <= position(last)


class Tombstones:
    def __init__(self, redis: RedisLink) -> None:
        self._redis = redis

    async def lay(self, scope: Scope) -> Tombstone:
        """Begin an erase. Older messages in scope are dropped from now on; newer ones wait until `finish`."""
        keys = [names.TOMBSTONES, *(names.stream("messages", lane) for lane in names.LANES)]
        return Tombstone.read(await self._redis.run(_LAY, keys, scope.key, time.time(), time.time() + _LEASE_SECONDS))

    async def renew(self, scope: Scope) -> None:
        await self._redis.run(_LEASE, [names.TOMBSTONES], scope.key, time.time() + _LEASE_SECONDS)

    async def finish(self, scope: Scope) -> None:
        await self._redis.run(_LEASE, [names.TOMBSTONES], scope.key, 0)

    async def over(self, scopes: Sequence[Scope]) -> list[list[Tombstone]]:
        """For each scope, the tombstones of the erases that covered it."""
        chains = [scope.enclosing() for scope in scopes]
        distinct = list({scope for chain in chains for scope in chain})
        values = await self._redis.call("HMGET", names.TOMBSTONES, *(s.key for s in distinct)) if distinct else []
        stones = {scope: Tombstone.read(value) for scope, value in zip(distinct, values, strict=True) if value}
        return [[stones[scope] for scope in chain if scope in stones] for chain in chains]

    async def erased_at(
        self, owner: Owner, session_id: str | None = None, message_id: str | None = None
    ) -> datetime | None:
        """When this user, session or message was last erased, by itself or with something wider."""
        [stones] = await self.over([Scope(owner.tenant, owner.user_id, session_id, message_id)])
        return max((stone.at for stone in stones), default=None)
