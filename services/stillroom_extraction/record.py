"""The record step: messages, their sessions and their episodes into MongoDB. It waits for no model."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from stillroom import metrics
from stillroom.bus.consumer import Delivery
from stillroom.bus.names import INDEX_EPISODES, LATE
from stillroom.bus.outcome import NotYet, Outcome
from stillroom.bus.publishing import BRANCHES
from stillroom.bus.wire import Entry, read_message
from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.purge import Purge
from stillroom.errors import Unprocessable
from stillroom.grouping import grouped
from stillroom.model.messages import StoredMessage
from stillroom.remember.pipeline import TURNS_FOLLOWED
from stillroom.settings import Settings
from stillroom.stores.database import Database
from stillroom.topic_limits import TopicLimits
from stillroom_extraction.episodes import Episodes


@dataclass(frozen=True)
class Recording:
    database: Database
    episodes: Episodes
    guard: EraseGuard
    purge: Purge
    limits: TopicLimits
    settings: Settings

    async def handle(self, deliveries: Sequence[Delivery]) -> Outcome:
        outcome, by_entry = Outcome(), {delivery.entry.id: delivery for delivery in deliveries}
        messages: dict[str, StoredMessage] = {}
        for entry_id, delivery in by_entry.items():
            try:
                messages[entry_id] = read_message(delivery.entry, self.settings)
            except Unprocessable as error:
                outcome.failed[entry_id] = error

        async def undo(entries: Sequence[Entry]) -> None:
            await self.purge.undo([messages[entry.id] for entry in entries])

        async with self.guard.entries([by_entry[entry_id].entry for entry_id in messages], undo) as write:
            arrivals = [(by_entry[entry.id], messages[entry.id]) for entry in write.spared]
            stored, new = await self._store(arrivals)
            episodes, late = await self._make_episodes(stored, new)
        for entry in write.erased:
            outcome.failed[entry.id] = NotYet("An erase is in progress.")
        for entry in compress(write.erased, await self.guard.covered(write.erased)):
            del outcome.failed[entry.id]
            outcome.abandon(entry, "It was erased before it was stored.")
            if by_entry[entry.id].repeat:
                await undo([entry])
        for entry in write.spared:
            key = messages[entry.id].key
            self._send_on(outcome, by_entry[entry.id], stored.get(key), episodes.get(key, []), late=key in late)
        return outcome

    async def _store(
        self, arrivals: Sequence[tuple[Delivery, StoredMessage]]
    ) -> tuple[dict[str, StoredMessage], list[StoredMessage]]:
        """Each message as MongoDB holds it, which for a repeated id is as it was first sent, and the new ones."""
        first = {message.key: message for _, message in reversed(arrivals)}
        marked = await self.limits.marked(sorted(first.values(), key=lambda message: message.order))
        added = {message.key: message for message in await self.database.messages.add(marked)}
        metrics.MESSAGES_RECORDED.inc(len(added))
        earlier = await self.database.messages.load({k: m.owner for k, m in first.items() if k not in added})
        stored = added | {key: message for key, (message, _) in earlier.items()}
        titles = {m.session_key: title for d, m in arrivals if (title := d.entry.get("title"))}
        await self.database.sessions.note(grouped(stored.values(), lambda m: m.session_key).values(), titles)
        new = {*added, *(message.key for delivery, message in arrivals if delivery.repeat)}
        return stored, [message for message in stored.values() if message.key in new and message.spoken]

    async def _make_episodes(
        self, stored: Mapping[str, StoredMessage], new: Sequence[StoredMessage]
    ) -> tuple[dict[str, list[str]], set[str]]:
        """By message, the ids to index. And the messages that came late: turns after them were judged without them."""
        ids, following = await asyncio.gather(
            self.episodes.add(list(stored.values())), self.database.messages.following(new, TURNS_FOLLOWED)
        )
        fresh = {message.key for message in new}
        after = {key: message.owner for message in new for key in following[message.key] if key not in fresh}
        turns = [turn for turn, _ in (await self.database.messages.load(after)).values()] if after else []
        again = await self.episodes.make_again(turns)
        late = {key for key in fresh if after.keys() & following[key]}
        for key in late:
            ids[key] = [*ids.get(key, ()), *(one for later in following[key] for one in again.get(later, ()))]
        return ids, late

    def _send_on(
        self, outcome: Outcome, delivery: Delivery, message: StoredMessage | None, ids: list[str], *, late: bool
    ) -> None:
        to_embed, to_extract = (delivery.job.branch(name) for name in BRANCHES)
        held_back = bool(ids) and self.settings.review
        outcome.stored(delivery.job)
        outcome.index(to_embed, [] if held_back else ids)
        if message and (message.memorable or late):
            action = " ".join(compress((INDEX_EPISODES, LATE), (held_back, late)))
            job = replace(to_extract, action=action, size=str(len(message.text)))
            outcome.then("extract", job.on(message.session_id, message.id))
        else:
            outcome.done(to_extract)
