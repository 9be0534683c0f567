"""One step at a time is in work, so messages are read in their order and a run can stop anywhere."""

import uuid

from stillroom.bus.indexer import Indexer
from stillroom.bus.names import REPROCESS
from stillroom.bus.wire import Job
from stillroom.errors import Missing, StateConflict
from stillroom.model.fields import digest
from stillroom.model.owner import Owner
from stillroom.model.reprocessing import Position, Reprocessed, ReprocessRequest, ReprocessRun
from stillroom.stores.database import Database
from stillroom.stores.mongo import owned

_OWNERS_AT_ONCE = 500


class Steps:
    def __init__(self, database: Database, indexer: Indexer, request: ReprocessRequest, tenant: str | None) -> None:
        """With no tenant, the run covers them all."""
        self._database, self._runs = database, database.runs
        self._producer, self._wait_seconds = indexer.producer, indexer.wait_seconds
        self._request, self._tenant = request, tenant
        self._only = Owner(tenant, request.user_id) if tenant and request.user_id else None
        self._id = digest("run", tenant, request.user_id, int(request.dry_run), int(request.drop_llm_facts))

    async def take(self, request_id: str) -> Reprocessed:
        await self._producer.ping()
        if self._request.restart:
            await self._runs.remove(self._id)
        run = await self._runs.get(self._id) or await self._begin()
        if (owner := await self._owner(run)) is None:
            await self._runs.remove(self._id)
            return run.report.model_copy(update={"finished": True})
        if not run.receipt:
            if not await self._runs.advance(run, step := uuid.uuid4().hex):
                return run.report
            job = Job(owner, "bulk", request_id, action=f"{REPROCESS} {run.id} {step}")
            run.step, run.receipt = step, await self._producer.submit("extract", [job])
            await self._runs.note_receipt(run.id, step, run.receipt)
        return await self._await_step(run, owner)

    async def _begin(self) -> ReprocessRun:
        if self._only and not await self._database.users.by_key(self._only.key):
            raise Missing("Nothing is stored for this user.", "Check user_id, and the key's tenant.")
        total, after = 0, ""
        while owners := await self._owners(after, _OWNERS_AT_ONCE):
            total, after = total + await self._database.messages.count(owners), owners[-1].own_key
        options = {"dry_run": self._request.dry_run, "drop_llm_facts": self._request.drop_llm_facts}
        run = ReprocessRun(id=self._id, report=Reprocessed(total=total), **options)
        await self._runs.begin(run, owned(self._only) if self._only else {"tenant": self._tenant})
        return run

    async def _owners(self, after: str, limit: int) -> list[Owner]:
        """For one user, that is their own memory and their part of each space."""
        return await self._database.users.after(self._tenant, after, limit, self._request.user_id)

    async def _owner(self, run: ReprocessRun) -> Owner | None:
        """The one in work, unless they are done or were erased meanwhile. The run then moves to the next."""
        if not run.position.owner_done and (owner := await self._database.users.by_key(run.position.owner)):
            return owner
        for owner in await self._owners(run.position.owner, 1):
            run.position, run.receipt = Position(owner=owner.own_key, owner_done=False), ""
            return owner
        return None

    async def _await_step(self, run: ReprocessRun, owner: Owner) -> Reprocessed:
        receipt = await self._producer.wait(run.receipt, owner, "ready", self._wait_seconds)
        if receipt.status == "failed":
            await self._runs.advance(run, "")
            remedy = "Repair the cause and repeat the request. The run goes on from where it stopped."
            raise StateConflict(f"A step of the run failed: {receipt.error}", remedy)
        if receipt.status == "ready" and (worked := await self._runs.get(run.id)) and worked.step == run.step:
            if worked.result:
                run.position, run.report = worked.result.position, run.report.plus(worked.result.counts)
            await self._runs.advance(run, "")
        return run.report
