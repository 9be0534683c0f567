"""After a restart or a failover the bus may lack its last writes. It is not believed until it has been recovered."""

from stillroom.bus import names
from stillroom.stores.redis import ON_THE_PRIMARY, RedisLink, Script

IF_RECOVERED = f"""{ON_THE_PRIMARY}
if redis.call('GET', '{names.RECOVERED}') ~= history then return redis.error_reply('RECOVERING') end
"""
"""Starts a script whose answer would be wrong if writes had been lost."""

_READ = Script(f"{ON_THE_PRIMARY} return {{history, redis.call('GET', '{names.RECOVERED}')}}")
# The removal comes first, so that a full Redis still takes the mark.
_MARK = Script("redis.call('DEL', KEYS[1]) redis.call('SET', KEYS[1], ARGV[1])")


async def history_of(bus: RedisLink) -> tuple[bytes, bool]:
    """A name for the bus's present run, and whether that has been recovered."""
    history, recovered = await bus.run(_READ, ())
    return history, history == recovered


async def mark_recovered(bus: RedisLink, history: bytes) -> None:
    await bus.run(_MARK, [names.RECOVERED], history)
