"""The extract step: claims from recorded messages, through the quality gate, folded into facts."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import replace

from stillroom import metrics
from stillroom.bus.consumer import Delivery
from stillroom.bus.outcome import NotYet, Outcome
from stillroom.bus.publishing import Publisher
from stillroom.bus.wire import time_of
from stillroom.forgetting import INDEX_EPISODES, SUMMARISE
from stillroom.grouping import grouped
from stillroom.model.claims import Assertion, Extractor, Window
from stillroom.model.fields import now
from stillroom.model.messages import StoredMessage
from stillroom.remember.pipeline import Extracted, Report, extract
from stillroom.settings import Settings
from stillroom.stores.facts import Settled
from stillroom.stores.messages import private_to
from stillroom.stores.record import Record
from stillroom.stores.redis import RedisLink
from stillroom.stores.veiling import Followed
from stillroom_extraction.forget import Forgetting
from stillroom_extraction.review import verdict_on
from stillroom_extraction.summarise import Summarising
from stillroom_extraction.windows import Windows

_LONGEST_WAIT_FOR_EARLIER_TURNS = 60


def _key(delivery: Delivery) -> str:
    return delivery.job.owner.message_key(delivery.job.session_id, delivery.job.message_id)


class Extracting:
    def __init__(
        self,
        record: Record,
        bus: RedisLink,
        extractor: Extractor,
        windows: Windows,
        summarising: Summarising,
        forgetting: Forgetting | None,
        settings: Settings,
    ) -> None:
        self._record, self._publisher, self._settings = record, Publisher(bus, settings), settings
        self._extractor, self._windows, self._summarising = extractor, windows, summarising
        self._forgetting = forgetting

    async def handle(self, deliveries: Sequence[Delivery]) -> Outcome:
        loaded = await self._record.messages.load({_key(delivery): delivery.job.owner for delivery in deliveries})
        fresh = [message for message, extracted in loaded.values() if not extracted]
        failed = await self._out_of_turn(fresh, deliveries)
        fresh = [message for message in fresh if message.key not in failed]
        # A try that was cut short may have stored a forgetting, and not yet have sent its effects to the index.
        cut_short = [loaded[key][0] for d in deliveries if d.repeat and (key := _key(d)) in loaded and loaded[key][1]]
        forgotten = await self._forget([*fresh, *cut_short], deliveries)
        scopes = {(m.owner, m.session_id, private_to(m)) for m, _ in loaded.values() if m.key not in failed}
        scopes |= {(d.job.owner, d.job.session_id, None) for d in deliveries if d.job.action == SUMMARISE}
        (assertions, reports), _ = await asyncio.gather(self._read(fresh, failed), self._summarising.update(scopes))
        for message, asked in reports:
            if self._forgetting:
                forgotten.setdefault(message.key, Followed()).add(await self._forgetting.take_report(message, asked))
        undone = await self._keep(assertions, fresh, failed)

        slots = {key: {a.slot for a in group} for key, group in grouped(assertions, lambda a: a.message_key).items()}
        seen_before = {_key(d): d.job.owner for d in deliveries if d.repeat or loaded.get(_key(d), (None, False))[1]}
        if seen_before:
            slots |= await self._record.facts.slots_of(seen_before)
        owners = {slot: d.job.owner for d in deliveries for slot in slots.get(_key(d), ())}
        settled = await self._record.facts.settle(owners, everything=any(d.repeat for d in deliveries))
        sessions = settled.sessions.union(*(followed.sessions for followed in forgotten.values()))
        if dropped := {(*session, None) for session in sessions}:
            await self._summarising.update(dropped)
        waiting = await self._waiting_episodes([d for d in deliveries if _key(d) not in failed])

        outcome = Outcome()
        for delivery in deliveries:
            key = _key(delivery)
            beside = (undone.get(key, ()), forgotten.get(key, Followed()).changed, waiting.get(key, ()))
            ids = sorted(_touched(settled, slots.get(key, ()), key).union(*beside))
            if key in failed:  # what a cut-off reply gave of it is kept, and the rest comes with its retry
                outcome.failed[delivery.entry.id] = failed[key]
                outcome.index(replace(delivery.job, receipt=""), ids)
            else:
                outcome.index(delivery.job, ids)
        return outcome

    async def _forget(self, fresh: Sequence[StoredMessage], batch: Sequence[Delivery]) -> dict[str, Followed]:
        """What a forgetting changed goes to the index at once, since the extractor may be slow or down."""
        forgotten = await self._forgetting.read(fresh, {_key(d) for d in batch if d.repeat}) if self._forgetting else {}
        for delivery in batch:
            if followed := forgotten.get(_key(delivery)):
                await self._publisher.index(replace(delivery.job, action=""), sorted(followed.changed), receipt=False)
        return forgotten

    async def _waiting_episodes(self, deliveries: Sequence[Delivery]) -> dict[str, list[str]]:
        keys = {_key(d): d.job.owner for d in deliveries if d.job.action == INDEX_EPISODES}
        episodes = grouped(await self._record.memories.episodes_of(keys) if keys else (), lambda e: e.messages[0])
        return {key: [episode.id for episode in own] for key, own in episodes.items()}

    async def _out_of_turn(self, fresh: Sequence[StoredMessage], batch: Sequence[Delivery]) -> dict[str, Exception]:
        """A message waits while an earlier turn is unrecorded, so that it is read in one context whoever races."""
        if not fresh or not self._extractor.context_turns:
            return {}
        sessions = list({message.session_key for message in fresh})
        oldest = dict(zip(sessions, await self._publisher.oldest_pending(sessions), strict=True))
        age = {_key(d): (now() - time_of(d.entry.id)).total_seconds() for d in batch}
        return {
            message.key: NotYet("An earlier turn is not recorded yet.")
            for message in fresh
            if (earliest := oldest[message.session_key]) is not None
            and earliest < message.created_at.timestamp()
            and age[message.key] < _LONGEST_WAIT_FOR_EARLIER_TURNS
        }

    async def _read(
        self, messages: Sequence[StoredMessage], failed: dict[str, Exception]
    ) -> tuple[list[Assertion], list[Report]]:
        groups = grouped(messages, lambda message: (message.session_key, message.project, private_to(message)))
        found = await asyncio.gather(*(self._windows.around(group) for group in groups.values()))
        read = await asyncio.gather(*(self._read_window(window, failed) for windows in found for window in windows))
        return [a for one in read for a in one.assertions], [report for one in read for report in one.forget]

    async def _read_window(self, window: Window, failed: dict[str, Exception]) -> Extracted:
        extracted = await extract(window, self._extractor, lambda claim: verdict_on(claim, self._settings))
        failed |= extracted.failed
        for reason in extracted.refused:
            metrics.FACTS_DROPPED.labels(reason).inc()
        for assertion in extracted.assertions:
            metrics.FACTS_KEPT.labels(assertion.claim.type).inc()
        return extracted

    async def _keep(
        self, assertions: Sequence[Assertion], read: Sequence[StoredMessage], failed: Collection[str]
    ) -> dict[str, set[str]]:
        """Store assertions unless their message was erased meanwhile. Returns what undoing such a write changed."""
        messages = self._record.messages
        gone = {message.key for message in await messages.erased(read)} if assertions else set()
        await self._record.facts.add([assertion for assertion in assertions if assertion.message_key not in gone])
        read = [message for message in read if message.key not in gone]
        done = {message.key: message.owner for message in read if message.key not in failed}
        if (await messages.mark_extracted(done) if done else 0) == len(read):
            return {}
        there = await messages.load({message.key: message.owner for message in read})
        return {message.key: await self._record.undo([message]) for message in read if message.key not in there}


def _touched(settled: Settled, slots: Collection[str], message_key: str) -> set[str]:
    """What must be searchable before the message is ready, even where another worker wrote it."""
    facts = [fact for slot in slots for fact in settled.facts.get(slot, ())]
    own = {fact.id for fact in facts if message_key in fact.messages}
    closed = {fact.id for fact in facts if fact.superseded_by in own}
    return own.union(closed, *(settled.changed.get(slot, ()) for slot in slots))
