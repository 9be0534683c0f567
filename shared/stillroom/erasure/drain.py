"""Takes what an erase covers off the streams and out of the dead letters."""

import asyncio
import time
from collections.abc import Mapping, Sequence

from stillroom.bus import names, streams
from stillroom.bus.dead import original
from stillroom.bus.outcome import Outcome
from stillroom.bus.wire import Entry, time_of
from stillroom.erasure.tombstones import Scope, Tombstone
from stillroom.settings import Settings
from stillroom.stores.redis import RedisLink

_LONGEST_WAIT = 5.0
"""For entries in work. A worker that takes longer finds the tombstone or its source gone, and undoes its own write."""
_AT_ONCE = 500


def _covers(scope: Scope, entry: Entry) -> bool:
    return scope in Scope.of_entry(entry).enclosing()


async def drain(bus: RedisLink, settings: Settings, scope: Scope, stone: Tombstone) -> None:
    deadline = time.monotonic() + _LONGEST_WAIT
    # Jobs for a session's memories stay: they carry only ids, and make the index equal to MongoDB.
    stages = ("messages", "extract") if scope.session_id else ("messages", "extract", "embed", "warm")
    for stream in (name for name in names.STREAMS if name.split(":")[1] in stages):
        while await _remove(bus, settings, stream, scope, stone, spare_work=time.monotonic() < deadline):
            await asyncio.sleep(0.02)
    async for letter in streams.scan(bus, names.DEAD):
        if _covers(scope, original(letter)):
            await bus.call("XDEL", names.DEAD, letter.id)


async def _remove(
    bus: RedisLink, settings: Settings, stream: str, scope: Scope, stone: Tombstone, *, spare_work: bool
) -> bool:
    """Returns whether any entry was left to the worker that has it in hand."""
    is_old = stone.covers if stream.startswith(names.stream("messages")) else lambda _: True
    found = [entry.bare() async for entry in streams.scan(bus, stream) if _covers(scope, entry) and is_old(entry)]
    held = await streams.held(bus, stream) if found and spare_work else {}
    in_work = {entry_id for entry_id, (idle, _) in held.items() if idle < settings.reclaim_seconds * 500}
    idle = [entry for entry in found if entry.id not in in_work]
    await _abandon(bus, settings, idle)
    return len(idle) < len(found)


async def _abandon(bus: RedisLink, settings: Settings, entries: Sequence[Entry]) -> None:
    for start in range(0, len(entries), _AT_ONCE):
        outcome = Outcome()
        for entry in entries[start : start + _AT_ONCE]:
            outcome.abandon(entry, "It was erased before it was ready.")
            outcome.finish(entry)
        await outcome.apply(bus, settings.receipt_ttl_seconds)


async def drain_again(bus: RedisLink, settings: Settings, stones: Mapping[str, Tombstone]) -> None:
    """For a bus that may have lost some of these erases, and would then hold their messages again."""

    def is_erased(entry: Entry) -> bool:
        over = [stones[scope.key] for scope in Scope.of_entry(entry).enclosing() if scope.key in stones]
        if entry.stream.startswith(names.stream("messages")):
            return any(stone.covers(entry) for stone in over)
        return any(time_of(entry.id) <= stone.at for stone in over)

    for stream in (names.stream("messages", lane) for lane in names.LANES):
        await _abandon(bus, settings, [entry.bare() async for entry in streams.scan(bus, stream) if is_erased(entry)])
    async for letter in streams.scan(bus, names.DEAD):
        if is_erased(original(letter)):
            await bus.call("XDEL", names.DEAD, letter.id)
