"""Brings a change in MongoDB to every read route, and waits until it is there."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from stillroom.bus.names import REPAIR, SUMMARISE
from stillroom.bus.publishing import Producer
from stillroom.bus.wire import Job
from stillroom.errors import Incomplete
from stillroom.model.owner import Owner
from stillroom.stores.repairs import Repairs
from stillroom.stores.veiling import Affected


@dataclass(frozen=True)
class Indexer:
    producer: Producer
    wait_seconds: float

    async def update(self, job: Job, affected: Affected) -> None:
        """Return once search shows the memories as MongoDB has them. Dropped summaries are written again soon after."""
        await self.summarise(job, affected.sessions)
        await self.until_ready(job.owner, [await self.producer.index(job, sorted(affected.changed))])

    async def summarise(self, job: Job, sessions: Iterable[tuple[Owner, str]]) -> None:
        if jobs := [replace(job, owner=owner, session_id=name, action=SUMMARISE) for owner, name in sessions]:
            await self.producer.submit("extract", jobs, receipt=False)

    async def until_removed(self, job: Job, receipt_ids: Iterable[str], repairs: Repairs) -> None:
        """An earlier try may have left nothing but its notes, and its jobs may be lost or still waiting."""
        notes = await repairs.removed(job.owner)
        again = [await self.producer.index(replace(job, action=REPAIR), ids) for _, ids in notes.values()]
        await self.until_ready(job.owner, [*receipt_ids, *again])
        await repairs.confirm(list(notes))

    async def until_ready(self, owner: Owner, receipt_ids: Iterable[str]) -> None:
        for receipt_id in receipt_ids:
            receipt = await self.producer.wait(receipt_id, owner, "ready", self.wait_seconds)
            if receipt.status == "failed":
                cause = f"The change is stored, but search does not show it: {receipt.error}"
                raise Incomplete(cause, "Repair that and repeat the request, or see `stillroom dead`.", retry_after=5)
            if receipt.status != "ready":
                cause = "The change is stored, but the workers have not brought it to search yet."
                raise Incomplete(cause, "They will; `stillroom status` shows what holds them up.", retry_after=5)
