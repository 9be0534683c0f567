"""The repair sweep: once the bus may have lost jobs, it makes them again from what MongoDB changed since."""

import asyncio
from dataclasses import dataclass
from datetime import datetime, timedelta

from stillroom import metrics
from stillroom.bus import names, streams
from stillroom.bus.dead import original
from stillroom.bus.publishing import Producer
from stillroom.bus.wire import Job
from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.purge import Purge
from stillroom.erasure.recovery import BusRecovery
from stillroom.grouping import grouped
from stillroom.model.fields import now
from stillroom.model.owner import Owner
from stillroom.stores.database import Database
from stillroom.stores.redis import RedisLink
from stillroom.stores.repairs import MARGIN, RepairState
from stillroom_extraction.episodes import Episodes

_PAUSE_SECONDS = 2
_TURN_SECONDS = 10
_WORTH_A_WRITE = timedelta(minutes=1)
_STREAMS = [names.stream(stage, lane) for stage in ("messages", "extract", "embed") for lane in names.LANES]


def _job(owner: Owner, *actions: str) -> Job:
    return Job(owner, "bulk", "repair", action=" ".join([names.REPAIR, *actions]))


@dataclass(frozen=True)
class RepairSweep:
    bus: RedisLink
    database: Database
    producer: Producer
    recovery: BusRecovery
    episodes: Episodes
    guard: EraseGuard
    purge: Purge

    async def step(self) -> None:
        """Messages are swept before memories, since with review on an episode must wait for its facts."""
        await asyncio.sleep(_PAUSE_SECONDS)
        repairs = self.database.repairs
        if (state := await repairs.state()) is None:
            return
        metrics.REPAIR_DUE.set(state.due is not None)
        oldest = await self._oldest_entry()
        await self.recovery.ensure()  # if that was a bus with losses, the state has changed and will not advance
        if state.due is None:
            if oldest - state.through > _WORTH_A_WRITE:
                await repairs.advance(state, state._replace(through=oldest))
        # The jobs that the bus still has go first, or the sweep would do their work a second time.
        elif oldest > state.since and await self.bus.call("SET", names.REPAIRING, 1, "NX", "EX", _TURN_SECONDS):
            await (self._messages if state.due == "messages" else self._memories)(state.through - MARGIN)
            await repairs.advance(
                state, RepairState(state.through, "memories" if state.due == "messages" else None, now())
            )
            await self.bus.call("DEL", names.REPAIRING)

    async def _oldest_entry(self) -> datetime:
        moment = now()
        ages = [one.oldest_seconds or 0 for one in await streams.backlogs(self.bus) if one.stream in _STREAMS]
        return moment - timedelta(seconds=max(ages))

    async def _messages(self, since: datetime) -> None:
        letters = [original(letter).bare() async for letter in streams.scan(self.bus, names.DEAD)]
        given_up = {entry.owner.message_key(entry.get("session_id"), entry.message_id) for entry in letters}
        async for page in self.database.messages.stored_since(since):
            async with self.guard.derived_from([m for m in page if m.key not in given_up], self.purge.undo) as write:
                sessions = grouped(write.spared, lambda m: m.session_key).values()
                await self.database.sessions.note(sessions, {}, active=False)
                await self.episodes.add(write.spared)
            for owner, own in grouped((m for m in write.spared if m.memorable), lambda m: m.owner).items():
                jobs = [_job(owner, names.INDEX_EPISODES).on(message.session_id, message.id) for message in own]
                await self.producer.submit("extract", jobs, receipt=False)

    async def _memories(self, since: datetime) -> None:
        for owner, memory_ids in (await self.database.repairs.removed()).values():
            await self.producer.index(_job(owner), memory_ids, receipt=False)
        async for page in self.database.memories.changed_since(since):
            for owner_key, memory_ids in page.items():
                if known := await self.database.users.by_key(owner_key):
                    await self.producer.index(_job(known), memory_ids, receipt=False)
