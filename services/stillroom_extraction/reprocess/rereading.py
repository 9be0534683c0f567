"""Reads a run of one session's messages again, and stores the difference. Every write is safe to repeat."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stillroom.errors import Unavailable
from stillroom.grouping import grouped
from stillroom.model.claims import Assertion, Extractor
from stillroom.model.memories import MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.model.reprocessing import Reprocessed, Run
from stillroom.remember.pipeline import Extracted, extract
from stillroom.settings import Settings
from stillroom.stores.messages import private_to
from stillroom.stores.record import Record
from stillroom.stores.veiling import Followed
from stillroom.stores.withholdings import vocabulary
from stillroom_extraction.forget import Forgetting
from stillroom_extraction.reprocess.plan import (
    EpisodePlan,
    FactPlan,
    keep_deleted,
    keep_passages_deleted,
    plan_episodes,
    plan_facts,
)
from stillroom_extraction.reprocess.provenance import by_llm
from stillroom_extraction.review import verdict_on
from stillroom_extraction.windows import Windows


class _Episodes(NamedTuple):
    """As they stand, by the key of their message."""

    stored: dict[str, list[MemoryRecord]]
    deleted: dict[str, set[str]]


@dataclass(frozen=True)
class Rereading:
    record: Record
    extractor: Extractor
    forgetting: Forgetting | None
    settings: Settings
    has_llm: bool

    async def reread(self, messages: Sequence[StoredMessage], run: Run, followed: Followed) -> Reprocessed:
        """Adds to `followed` every memory of these messages, changed or not, since the index may lack its labels."""
        counts, memorable = Reprocessed(messages=len(messages)), [message for message in messages if message.memorable]
        if not memorable:
            return counts
        read = await self._extract(memorable)
        if self.forgetting:
            counts.forgettings = await self.forgetting.read_again(memorable, read.forget, followed, dry=run.dry_run)
        episodes_were = await self._episodes_were(memorable)
        facts = await self._plan_facts([m for m in memorable if m.key not in read.failed], read, run, episodes_were)
        episodes = await self._plan_episodes(memorable, episodes_were) if self.settings.episodes else []
        counts.failed = len(read.failed)
        for plan in facts:
            counts.facts_added += len(plan.added)
            counts.facts_removed += len(plan.removed)
            counts.facts_reworded += sum(old.claim.text != new.claim.text for old, new in plan.replaced)
            counts.facts_kept += len(plan.kept)
        counts.episodes_added = sum(plan.gained for plan in episodes)
        counts.episodes_removed = sum(plan.lost for plan in episodes)
        if not run.dry_run:
            await self._store(memorable, facts, episodes, followed)
        return counts

    async def _extract(self, messages: Sequence[StoredMessage]) -> Extracted:
        windows = Windows(self.record, self.extractor, as_then=True)
        groups = grouped(messages, lambda message: (message.project, private_to(message)))
        read = [
            await extract(window, self.extractor, lambda claim: verdict_on(claim, self.settings))
            for group in groups.values()
            for window in await windows.around(group)
        ]
        failed = {key: error for one in read for key, error in one.failed.items()}
        # An outage is waited out. A message that the model will never read must not stop the run.
        for error in failed.values():
            if isinstance(error, Unavailable):
                raise error
        return Extracted([a for one in read for a in one.assertions], [], failed, [r for o in read for r in o.forget])

    async def _plan_facts(
        self, messages: Sequence[StoredMessage], read: Extracted, run: Run, episodes: _Episodes
    ) -> list[FactPlan]:
        keys = {message.key: message.owner for message in messages}
        past, (memories, _) = await asyncio.gather(self.record.facts.past_of(keys), self.record.memories.citing(keys))
        corrected = {i for memory in memories if memory.earlier for i in memory.assertions}

        def is_owners(old: Assertion) -> bool:
            # Format 1 did not note an approval, but a fact that review would have staged must have had one.
            approved = old.verdict == "accepted" and verdict_on(old.claim, self.settings) == "staged"
            return bool(old.edits) or old.verdict == "rejected" or approved or old.id in {*past.amended, *corrected}

        def is_spared(old: Assertion) -> bool:
            replaceable = self.has_llm or run.drop_llm_facts
            return not replaceable and by_llm(old.claim, owner_has_only_rules=bool(run.position.only_rules))

        stored, fresh = (grouped(some, lambda a: a.message_key) for some in (past.assertions, read.assertions))
        plans = []
        for message in messages:
            old, new = stored.get(message.key, []), [a for a in fresh.get(message.key, ()) if a.id not in past.withheld]
            plans.append(plan_facts(message, old, new, is_owners, is_spared))
            if withdrawn := past.withdrawn.get(message.key):
                keep_deleted(plans[-1], message, old, withdrawn, vocabulary(), episodes=message.key in episodes.deleted)
            if self.settings.episodes and message.key in episodes.deleted:
                keep_passages_deleted(plans[-1], message, old, episodes.stored.get(message.key, ()))
        return plans

    async def _episodes_were(self, messages: Sequence[StoredMessage]) -> _Episodes:
        keys, memories = {message.key: message.owner for message in messages}, self.record.memories
        stored, deleted = await asyncio.gather(memories.episodes_of(keys), memories.deleted_episodes(keys))
        return _Episodes(grouped(stored, lambda episode: episode.messages[0]), deleted)

    async def _plan_episodes(self, messages: Sequence[StoredMessage], were: _Episodes) -> list[EpisodePlan]:
        new = grouped(await self.record.episodes_in(messages), lambda episode: episode.messages[0])
        return [
            plan_episodes(m, were.stored.get(m.key, ()), new.get(m.key, ()), were.deleted.get(m.key, ()))
            for m in messages
        ]

    async def _store(
        self, messages: Sequence[StoredMessage], facts: list[FactPlan], episodes: list[EpisodePlan], followed: Followed
    ) -> None:
        record, owner = self.record, messages[0].owner
        keys = {message.key: owner for message in messages}
        withholdings = [withholding for plan in facts for withholding in plan.withholdings]
        await record.withholdings.add(withholdings)
        await record.memories.add([episode for plan in episodes for episode in plan.added])
        await asyncio.gather(*(record.memories.swap(*pair) for plan in episodes for pair in plan.replaced))
        await record.facts.rewrite(
            [new for plan in facts for new in plan.added],
            [pair for plan in facts for pair in plan.replaced],
            [old for plan in facts for old in plan.removed],
        )
        slots = {slot: owner for of_message in (await record.facts.slots_of(keys)).values() for slot in of_message}
        followed.add((await record.facts.settle(slots, everything=True)).followed())
        await record.facts.clear_outdated(keys)
        await record.veiling.veil_new(messages)
        if withholdings:
            followed.add(await record.follow(owner, withholdings))
        memories, stubs = await record.memories.citing(keys)
        followed.changed.update(stubs, (memory.id for memory in memories))
        there = await record.messages.existing(keys)
        followed.changed |= await record.undo([message for message in messages if message.key not in there])
