"""The record step: messages, their sessions and their episodes into MongoDB. It waits for no model."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from stillroom import metrics
from stillroom.bus.consumer import Delivery
from stillroom.bus.outcome import NotYet, Outcome
from stillroom.bus.publishing import BRANCHES
from stillroom.bus.tombstones import Scope, Tombstones
from stillroom.bus.wire import read_message
from stillroom.errors import Unprocessable
from stillroom.forgetting import INDEX_EPISODES
from stillroom.grouping import grouped
from stillroom.model.memories import MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.settings import Settings
from stillroom.stores.record import Record
from stillroom.stores.redis import RedisLink


class Arrival(NamedTuple):
    delivery: Delivery
    message: StoredMessage


class Recording:
    def __init__(self, record: Record, bus: RedisLink, settings: Settings) -> None:
        self._record, self._tombstones, self._settings = record, Tombstones(bus), settings

    async def handle(self, deliveries: Sequence[Delivery]) -> Outcome:
        outcome, valid = Outcome(), []
        for delivery in deliveries:
            try:
                valid.append(Arrival(delivery, read_message(delivery.entry, self._settings)))
            except Unprocessable as error:
                outcome.failed[delivery.entry.id] = error
        arrivals = await self._spared(valid, outcome, written=False)
        if not arrivals:
            return outcome
        stored = await self._store(arrivals)
        titles = {m.session_key: title for d, m in arrivals if (title := d.entry.get("title"))}
        sessions = list(grouped(stored.values(), lambda message: message.session_key).values())
        episodes, _ = await asyncio.gather(self._make_episodes(sessions), self._record.sessions.note(sessions, titles))
        for delivery, message in await self._spared(arrivals, outcome, written=True):
            to_embed, to_extract = (delivery.job.branch(name) for name in BRANCHES)
            outcome.stored(delivery.job)
            kept = stored.get(message.key)
            ids = [episode.id for episode in episodes.get(message.key, ())]
            if ids and self._settings.review:
                ids, to_extract = [], replace(to_extract, action=INDEX_EPISODES)
            outcome.index(to_embed, ids)
            if kept and kept.memorable:
                outcome.then("extract", to_extract.on(message.session_id, message.id))
            else:
                outcome.done(to_extract)
        return outcome

    async def _spared(self, arrivals: Sequence[Arrival], outcome: Outcome, *, written: bool) -> list[Arrival]:
        """Those that no erase touches. Asked before writing and again after, when the rest are undone."""
        spared, stale = [], []
        stones = await self._tombstones.over([Scope.of(delivery.entry) for delivery, _ in arrivals])
        for arrival, over in zip(arrivals, stones, strict=True):
            entry = arrival.delivery.entry
            if any(stone.covers(entry) for stone in over):
                outcome.abandon(entry, "It was erased before it was stored.")
                if written or arrival.delivery.repeat:
                    stale.append(arrival.message)
            elif any(stone.in_progress for stone in over):
                outcome.failed[entry.id] = NotYet("An erase is in progress.")
            else:
                spared.append(arrival)
        if stale:
            there = await self._record.messages.load({message.key: message.owner for message in stale})
            await self._record.undo([m for m in stale if m.key not in there or there[m.key][0].entry_id == m.entry_id])
        return spared

    async def _store(self, arrivals: Sequence[Arrival]) -> dict[str, StoredMessage]:
        """Each message as MongoDB holds it, which for a repeated id is as it was first sent."""
        first = {message.key: message for _, message in reversed(arrivals)}
        stored = {message.key: message for message in await self._record.messages.add(list(first.values()))}
        metrics.MESSAGES_RECORDED.inc(len(stored))
        earlier = await self._record.messages.load({k: m.owner for k, m in first.items() if k not in stored})
        return stored | {key: message for key, (message, _) in earlier.items()}

    async def _make_episodes(self, sessions: Sequence[Sequence[StoredMessage]]) -> dict[str, list[MemoryRecord]]:
        if not self._settings.episodes:
            return {}
        found = await asyncio.gather(*(self._record.episodes_in(messages) for messages in sessions))
        episodes = [episode for of_session in found for episode in of_session]
        metrics.EPISODES_KEPT.inc(await self._record.memories.add(episodes))
        await self._record.veiling.veil_new([message for turns in sessions for message in turns if message.memorable])
        return grouped(episodes, lambda episode: episode.messages[0])
