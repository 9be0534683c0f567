"""Takes one step of a run: the next few messages of one user, or at the end the memories that a caller wrote."""

from stillroom.bus.consumer import Delivery
from stillroom.bus.outcome import Outcome
from stillroom.model.messages import sortable_time
from stillroom.model.owner import Owner
from stillroom.model.reprocessing import Reprocessed, ReprocessRun, StepResult
from stillroom.stores.database import Database
from stillroom.stores.veiling import Affected
from stillroom.topic_limits import TopicLimits
from stillroom_extraction.reprocess.provenance import only_rules
from stillroom_extraction.reprocess.rereading import Rereading
from stillroom_extraction.summarise import Summarising

_MESSAGES_A_STEP, _MESSAGES_A_STEP_WITH_LLM = 200, 24
_MEMORIES_A_STEP = 500


class Reprocessing:
    def __init__(self, database: Database, rereading: Rereading, summarising: Summarising, limits: TopicLimits) -> None:
        self._limits = limits
        self._database, self._rereading, self._summarising = database, rereading, summarising

    async def handle(self, delivery: Delivery, outcome: Outcome) -> None:
        job, affected = delivery.job, Affected()
        _, run_id, step = job.action.split()
        if (run := await self._database.runs.get(run_id)) and run.step == step:
            counts = await self._read_on(job.owner, run, affected) if run.position.memory is None else Reprocessed()
            if run.position.memory is not None:
                await self._index_written(job.owner, run, affected)
            counts.users = int(run.position.owner_done)
            await self._summarising.update({(*session, None) for session in affected.sessions})
            await self._database.runs.note_result(run, StepResult(position=run.position, counts=counts))
        outcome.index(job, sorted(affected.changed))

    async def _read_on(self, owner: Owner, run: ReprocessRun, affected: Affected) -> Reprocessed:
        """Sessions go in the order in which they began, so that an LLM is shown the facts as they stood then."""
        position, counts = run.position, Reprocessed()
        if position.only_rules is None:
            position.only_rules = only_rules([a async for page in self._database.facts.of_owner(owner) for a in page])
        size = _MESSAGES_A_STEP_WITH_LLM if self._rereading.has_llm else _MESSAGES_A_STEP
        sessions = {
            f"{sortable_time(session.created_at)}/{owner.session_key(session.session_id)}": session.session_id
            for session in (await self._database.sessions.all(owner) if owner.user_id else ())
        }
        for place in sorted(place for place in sessions if place >= position.session):
            if place != position.session:
                position.session, position.message = place, ""
            page = await self._database.messages.page(owner, sessions[place], position.message, size - counts.messages)
            messages = await self._limits.marked(stored := [message for _, message in page])
            if not run.dry_run:
                await self._database.messages.rewrite(
                    [m for m, old in zip(messages, stored, strict=True) if m is not old]
                )
            counts = counts.plus(await self._rereading.reread(messages, run, affected))
            if counts.messages == size:
                position.message = page[-1][0]
                return counts
            if not run.dry_run:
                await self._database.summaries.drop_all(owner, owner.session_key(sessions[place]))
                affected.sessions.add((owner, sessions[place]))
        position.memory = ""
        return counts

    async def _index_written(self, owner: Owner, run: ReprocessRun, affected: Affected) -> None:
        after = run.position.memory or ""
        ids = [] if run.dry_run else await self._database.memories.written(owner, after, _MEMORIES_A_STEP)
        affected.changed.update(ids)
        run.position.memory, run.position.owner_done = max(ids, default=after), len(ids) < _MEMORIES_A_STEP
