"""The extract step: claims from recorded messages, through the quality gate, folded into facts."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from stillroom import metrics
from stillroom.bus.consumer import Delivery
from stillroom.bus.names import INDEX_EPISODES, LATE, SUMMARISE
from stillroom.bus.outcome import NotYet, Outcome
from stillroom.bus.publishing import Producer
from stillroom.bus.wire import time_of
from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.purge import Purge
from stillroom.grouping import grouped
from stillroom.model.claims import Assertion, Extractor, Window
from stillroom.model.fields import now
from stillroom.model.messages import StoredMessage
from stillroom.remember.fold import under_verdicts
from stillroom.remember.pipeline import Extracted, Report, extract
from stillroom.settings import Settings
from stillroom.stores.database import Database
from stillroom.stores.facts import Settled
from stillroom.stores.veiling import Affected
from stillroom_extraction.forget import Forgetter
from stillroom_extraction.late import LateTurns
from stillroom_extraction.summarise import Summarising
from stillroom_extraction.windows import Windows

_LONGEST_WAIT_FOR_EARLIER_TURNS = 60


def _key(delivery: Delivery) -> str:
    return delivery.job.owner.message_key(delivery.job.session_id, delivery.job.message_id)


def _by_publish(messages: Sequence[StoredMessage], batch: Sequence[Delivery]) -> list[list[StoredMessage]]:
    """Those of one session and receipt are worked on together, and any one of them can carry what that changed."""
    receipts, in_order = {_key(d): d.job.receipt for d in batch}, sorted(messages, key=lambda message: message.order)
    return list(grouped(in_order, lambda m: (m.session_key, m.private_to, receipts[m.key])).values())


@dataclass(frozen=True)
class Extracting:
    database: Database
    producer: Producer
    guard: EraseGuard
    purge: Purge
    extractor: Extractor
    summarising: Summarising
    forgetter: Forgetter | None
    late_turns: LateTurns
    settings: Settings

    async def handle(self, deliveries: Sequence[Delivery]) -> Outcome:
        messages = self.database.messages
        loaded = await messages.load({_key(delivery): delivery.job.owner for delivery in deliveries})
        fresh = [message for message, extracted in loaded.values() if message.memorable and not extracted]
        failed = await self._out_of_turn(fresh, deliveries)
        fresh = [message for message in fresh if message.key not in failed]
        # A try that was cut short may have stored a forgetting, and not yet have sent its effects to the index.
        cut_short = [loaded[key][0] for d in deliveries if d.repeat and (key := _key(d)) in loaded and loaded[key][1]]
        affected = defaultdict(Affected, await self._forget([*fresh, *cut_short], deliveries))
        late = {_key(d) for d in deliveries if LATE in d.job.action} & loaded.keys() - failed.keys()
        for turns in _by_publish([loaded[key][0] for key in late], deliveries):
            affected[turns[0].key].add(await self.late_turns.read_next_again(turns))
            await self.summarising.add_late(turns)

        scopes = {(m.owner, m.session_id, m.private_to) for m, _ in loaded.values() if m.key not in failed}
        scopes |= {(d.job.owner, d.job.session_id, None) for d in deliveries if d.job.action == SUMMARISE}
        were_after = await messages.preceding(fresh, 1)
        (assertions, reports), _ = await asyncio.gather(self._read(fresh, failed), self.summarising.update(scopes))
        for message, asked in reports:
            if self.forgetter:
                affected[message.key].add(await self.forgetter.take_report(message, asked))
        done = await self._keep(assertions, fresh, failed)
        are_after = await messages.preceding(done, 1)
        for turns in _by_publish([m for m in done if are_after[m.key] != were_after[m.key]], deliveries):
            affected[turns[0].key].add(await self.late_turns.read_again(turns))

        slots = {key: {a.slot for a in group} for key, group in grouped(assertions, lambda a: a.message_key).items()}
        seen_before = {_key(d): d.job.owner for d in deliveries if d.repeat or loaded.get(_key(d), (None, False))[1]}
        if seen_before:
            slots |= await self.database.facts.slots_of(seen_before)
        owners = {slot: d.job.owner for d in deliveries for slot in slots.get(_key(d), ())}
        settled = await self.database.facts.settle(owners, everything=any(d.repeat for d in deliveries))
        if sessions := settled.sessions.union(*(one.sessions for one in affected.values())):
            await self.summarising.update({(*session, None) for session in sessions})
        waiting = await self._waiting_episodes([d for d in deliveries if _key(d) not in failed])

        outcome = Outcome()
        for delivery in deliveries:
            key = _key(delivery)
            ids = sorted(_touched(settled, slots.get(key, ()), key).union(affected[key].changed, waiting.get(key, ())))
            if key in failed:  # what a cut-off reply gave of it is kept, and the rest comes with its retry
                outcome.failed[delivery.entry.id] = failed[key]
                outcome.index(replace(delivery.job, receipt=""), ids)
            else:
                outcome.index(delivery.job, ids)
        return outcome

    async def _forget(self, fresh: Sequence[StoredMessage], batch: Sequence[Delivery]) -> dict[str, Affected]:
        """What a forgetting changed goes to the index at once, since the extractor may be slow or down."""
        forgotten = await self.forgetter.read(fresh, {_key(d) for d in batch if d.repeat}) if self.forgetter else {}
        for delivery in batch:
            if affected := forgotten.get(_key(delivery)):
                await self.producer.index(replace(delivery.job, action=""), sorted(affected.changed), receipt=False)
        return forgotten

    async def _waiting_episodes(self, deliveries: Sequence[Delivery]) -> dict[str, list[str]]:
        keys = {_key(d): d.job.owner for d in deliveries if INDEX_EPISODES in d.job.action}
        return await self.database.memories.episode_ids(keys) if keys else {}

    async def _out_of_turn(self, fresh: Sequence[StoredMessage], batch: Sequence[Delivery]) -> dict[str, Exception]:
        """A message waits while an earlier turn is unrecorded, so that it is read in one context whoever races."""
        if not fresh or not self.extractor.context_turns:
            return {}
        sessions = list({message.session_key for message in fresh})
        oldest = dict(zip(sessions, await self.producer.oldest_pending(sessions), strict=True))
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
        groups = grouped(messages, lambda message: (message.session_key, message.project, message.private_to))
        found = await asyncio.gather(
            *(Windows(self.database, self.extractor).around(group) for group in groups.values())
        )
        read = await asyncio.gather(*(self._read_window(window, failed) for windows in found for window in windows))
        return [a for one in read for a in one.assertions], [report for one in read for report in one.forget]

    async def _read_window(self, window: Window, failed: dict[str, Exception]) -> Extracted:
        extracted = await extract(window, self.extractor, self.settings.verdict_on)
        failed |= extracted.failed
        for reason in extracted.refused:
            metrics.FACTS_DROPPED.labels(reason).inc()
        for assertion in extracted.assertions:
            metrics.FACTS_KEPT.labels(assertion.claim.type).inc()
        return extracted

    async def _keep(
        self, assertions: Sequence[Assertion], read: Sequence[StoredMessage], failed: Collection[str]
    ) -> list[StoredMessage]:
        """Returns the messages that are now extracted."""
        judged = await self.database.facts.rejections_in({a.slot: a.owner for a in assertions})
        async with self.guard.derived_from(read, self.purge.undo) as write:
            spared = {message.key for message in write.spared}
            await self.database.facts.add([under_verdicts(a, judged) for a in assertions if a.message_key in spared])
        done = [message for message in write.spared if message.key not in failed]
        await self.database.messages.mark_extracted({message.key: message.owner for message in done})
        return done


def _touched(settled: Settled, slots: Collection[str], message_key: str) -> set[str]:
    """What must be searchable before the message is ready, even where another worker wrote it."""
    facts = [fact for slot in slots for fact in settled.facts.get(slot, ())]
    own = {fact.id for fact in facts if message_key in fact.messages}
    closed = {fact.id for fact in facts if fact.superseded_by in own}
    return own.union(closed, *(settled.changed.get(slot, ()) for slot in slots))
