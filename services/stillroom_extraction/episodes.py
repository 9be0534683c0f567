"""Makes the episodes of stored messages. What may be kept of a turn depends on the turn before it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from stillroom import metrics
from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.purge import Purge
from stillroom.grouping import grouped
from stillroom.model.memories import MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.remember.pipeline import TURNS_FOLLOWED
from stillroom.stores.database import Database
from stillroom_extraction.episode_plan import EpisodePlan, plan_episodes


@dataclass(frozen=True)
class Episodes:
    database: Database
    guard: EraseGuard
    purge: Purge
    enabled: bool

    async def add(self, messages: Sequence[StoredMessage]) -> dict[str, list[str]]:
        """Their ids, by message."""
        made = await self._made_of(messages)
        if not (messages := [message for message in messages if message.key in made]):
            return {}
        metrics.EPISODES_KEPT.inc(await self.database.memories.add([e for own in made.values() for e in own]))
        await self.database.veiling.veil_new(messages)
        # Another replica may have stored an earlier turn meanwhile, and looked for these episodes too soon.
        before = await self.database.messages.preceding(messages, TURNS_FOLLOWED)
        again = await self.make_again([m for m in messages if made[m.key][0].follows != before[m.key]])
        return {key: [*(episode.id for episode in own), *again.get(key, ())] for key, own in made.items()}

    async def make_again(self, messages: Sequence[StoredMessage]) -> dict[str, list[str]]:
        """For messages that have a new turn before them. Returns the ids to index, by message."""
        if not messages:
            return {}
        async with self.guard.derived_from(messages, self.purge.undo) as write:
            while not await self.store(write.spared, await self.plan(write.spared)):
                pass
        return await self.database.memories.episode_ids({message.key: message.owner for message in write.spared})

    async def plan(self, messages: Sequence[StoredMessage]) -> list[EpisodePlan]:
        if not self.enabled:
            return []
        keys, memories = {message.key: message.owner for message in messages}, self.database.memories
        stored, deleted = await asyncio.gather(memories.episodes_of(keys), memories.deleted_episodes(keys))
        old, new = grouped(stored, lambda episode: episode.messages[0]), await self._made_of(messages)
        return [plan_episodes(m, old.get(m.key, ()), new.get(m.key, ()), deleted.get(m.key, ())) for m in messages]

    async def store(self, messages: Sequence[StoredMessage], plans: Sequence[EpisodePlan]) -> bool:
        """False if an episode has changed since it was planned for."""
        await self.database.memories.add([episode for plan in plans for episode in plan.added])
        swapped = await asyncio.gather(*(self.database.memories.swap(*pair) for p in plans for pair in p.replaced))
        await self.database.veiling.veil_new(messages)
        return all(swapped)

    async def _made_of(self, messages: Sequence[StoredMessage]) -> dict[str, list[MemoryRecord]]:
        sessions = grouped(messages if self.enabled else (), lambda message: message.session_key).values()
        found = await asyncio.gather(*map(self.database.episodes_in, sessions))
        return grouped((episode for own in found for episode in own), lambda episode: episode.messages[0])
