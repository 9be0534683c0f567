"""The version of each owner's memories, by which a warm set is known to be current.

The embedding worker logs each change, which raises `head`. The warmup worker brings the warm set up to `head`, and then
raises `required` in the same step that makes a receipt ready. A read uses a warm set only if it has that version.
Versions compare only within one `epoch`, so deleting the key retires every copy at once.
"""

import uuid
from dataclasses import dataclass

from stillroom.bus import names
from stillroom.bus.outcome import VERSION_TTL_SECONDS
from stillroom.model.owner import Owner
from stillroom.stores.redis import RedisLink, Script

_BEGIN = Script(f"""
if redis.call('EXISTS', KEYS[1]) == 0 then
  redis.call('DEL', KEYS[1] .. ':log')
  redis.call('HSET', KEYS[1], 'epoch', ARGV[1], 'head', 0, 'floor', 0, 'required', 0)
end
redis.call('EXPIRE', KEYS[1], {VERSION_TTL_SECONDS})
redis.call('EXPIRE', KEYS[1] .. ':log', {VERSION_TTL_SECONDS})
return {{redis.call('HGET', KEYS[1], 'epoch'), redis.call('HINCRBY', KEYS[1], 'head', 1)}}
""")

_PROLONG = Script(f"""
redis.call('EXPIRE', KEYS[1], {VERSION_TTL_SECONDS})
redis.call('EXPIRE', KEYS[1] .. ':log', {VERSION_TTL_SECONDS})
""")

_CHANGES = Script("""
local state = redis.call('HMGET', KEYS[1], 'epoch', 'head', 'floor')
if state[1] and ARGV[1] then state[4] = redis.call('ZRANGEBYSCORE', KEYS[1] .. ':log', '(' .. ARGV[1], '+inf') end
return state
""")


@dataclass(frozen=True)
class Changes:
    epoch: str
    head: int
    memory_ids: list[str] | None
    """What changed since the version asked about, or None if the log does not reach back that far."""


class Versions:
    def __init__(self, redis: RedisLink) -> None:
        self._redis = redis

    async def begin(self, owner: Owner) -> tuple[str, int]:
        """A new version, as (epoch, head). Every later change is logged."""
        epoch, head = await self._redis.run(_BEGIN, [names.version(owner.key)], uuid.uuid4().hex)
        return epoch.decode(), head

    async def changes(self, owner: Owner, since: int | None = None) -> Changes | None:
        """None if the owner has no version, and so no warm set that a read would trust."""
        arguments = () if since is None else (since,)
        epoch, head, floor, *log = await self._redis.run(_CHANGES, [names.version(owner.key)], *arguments)
        if not epoch:
            return None
        reaches = since is not None and int(floor) <= since <= int(head)
        return Changes(epoch.decode(), int(head), [i.decode() for i in log[0]] if reaches else None)

    async def prolong(self, owner: Owner) -> None:
        await self._redis.run(_PROLONG, [names.version(owner.key)])

    async def retire(self, owner: Owner) -> None:
        await self._redis.call("DEL", names.version(owner.key), f"{names.version(owner.key)}:log")

    async def retire_all(self) -> None:
        """Every warm set and every gateway's copy of one, as after a change of embedder."""
        await self._redis.delete_matching(names.version("*"))
