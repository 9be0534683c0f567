"""Reads a run of one session's messages again, and stores the difference. Every write is safe to repeat."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.purge import Purge
from stillroom.errors import Unavailable
from stillroom.grouping import grouped
from stillroom.model.claims import Assertion, Extractor
from stillroom.model.messages import StoredMessage
from stillroom.model.reprocessing import Reprocessed, ReprocessRun
from stillroom.remember.pipeline import Extracted, extract
from stillroom.settings import Settings
from stillroom.stores.database import Database
from stillroom.stores.veiling import Affected
from stillroom.stores.withholdings import vocabulary
from stillroom_extraction.episodes import Episodes
from stillroom_extraction.forget import Forgetter
from stillroom_extraction.reprocess.plan import FactPlan, keep_deleted, keep_passages_deleted, plan_facts
from stillroom_extraction.reprocess.provenance import by_llm
from stillroom_extraction.windows import Windows


@dataclass(frozen=True)
class Rereading:
    database: Database
    episodes: Episodes
    guard: EraseGuard
    purge: Purge
    extractor: Extractor
    forgetter: Forgetter | None
    settings: Settings
    has_llm: bool

    async def reread(self, messages: Sequence[StoredMessage], run: ReprocessRun, affected: Affected) -> Reprocessed:
        """Adds to `followed` every memory of these messages, changed or not, since the index may lack its labels."""
        counts, memorable = Reprocessed(messages=len(messages)), [message for message in messages if message.memorable]
        if not memorable:
            return counts
        read = await self._extract(memorable)
        if self.forgetter:
            counts.forgettings = await self.forgetter.read_again(memorable, read.forget, affected, dry=run.dry_run)
        facts = await self._plan_facts([m for m in memorable if m.key not in read.failed], read, run)
        episodes = await self.episodes.plan(memorable)
        counts.failed = len(read.failed)
        for plan in facts:
            counts.facts_added += len(plan.added)
            counts.facts_removed += len(plan.removed)
            counts.facts_reworded += sum(old.claim.text != new.claim.text for old, new in plan.replaced)
            counts.facts_kept += len(plan.kept)
        counts.episodes_added = sum(plan.gained for plan in episodes)
        counts.episodes_removed = sum(plan.lost for plan in episodes)
        if not run.dry_run:
            async with self.guard.derived_from(memorable, self.purge.undo) as write:
                if not write.erased:
                    await self.episodes.store(memorable, episodes)
                    await self._store(memorable, facts, affected)
            if write.erased:
                await self.reread(write.spared, run, affected)
        return counts

    async def _extract(self, messages: Sequence[StoredMessage]) -> Extracted:
        windows = Windows(self.database, self.extractor, as_then=True)
        groups = grouped(messages, lambda message: (message.project, message.private_to))
        read = [
            await extract(window, self.extractor, self.settings.verdict_on)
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
        self, messages: Sequence[StoredMessage], read: Extracted, run: ReprocessRun
    ) -> list[FactPlan]:
        keys = {message.key: message.owner for message in messages}
        past, (memories, _) = await asyncio.gather(
            self.database.facts.past_of(keys), self.database.memories.citing(keys)
        )
        deleted = await self.database.memories.deleted_episodes(keys)
        episodes = grouped(await self.database.memories.episodes_of(keys), lambda episode: episode.messages[0])
        corrected = {i for memory in memories if memory.earlier for i in memory.assertions}

        def is_owners(old: Assertion) -> bool:
            # Format 1 did not note an approval, but a fact that review would have staged must have had one.
            approved = old.verdict == "accepted" and self.settings.verdict_on(old.claim) == "staged"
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
                keep_deleted(plans[-1], message, old, withdrawn, vocabulary(), episodes=message.key in deleted)
            if self.settings.episodes and message.key in deleted:
                keep_passages_deleted(plans[-1], message, old, episodes.get(message.key, ()))
        return plans

    async def _store(self, messages: Sequence[StoredMessage], facts: list[FactPlan], affected: Affected) -> None:
        database, owner = self.database, messages[0].owner
        keys = {message.key: owner for message in messages}
        withholdings = [withholding for plan in facts for withholding in plan.withholdings]
        await database.withholdings.add(withholdings)
        await database.facts.rewrite(
            [new for plan in facts for new in plan.added],
            [pair for plan in facts for pair in plan.replaced],
            [old for plan in facts for old in plan.removed],
        )
        slots = {slot: owner for of_message in (await database.facts.slots_of(keys)).values() for slot in of_message}
        affected.add((await database.facts.settle(slots, everything=True)).affected())
        await database.facts.clear_outdated(keys)
        if withholdings:
            affected.add(await database.apply_withholdings(owner, withholdings))
        memories, stubs = await database.memories.citing(keys)
        affected.changed.update(stubs, (memory.id for memory in memories))
