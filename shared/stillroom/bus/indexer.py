"""Brings a change in MongoDB to every read route, and waits until it is there."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from stillroom.bus.names import SUMMARISE
from stillroom.bus.publishing import Producer
from stillroom.bus.wire import Job
from stillroom.errors import Incomplete
from stillroom.model.owner import Owner
from stillroom.stores.veiling import Affected


@dataclass(frozen=True)
class Indexer:
    producer: Producer
    wait_seconds: float

    async def update(self, job: Job, affected: Affected) -> None:
        """Return once search shows the memories as MongoDB has them. Dropped summaries are written again soon after."""
        await self.summarise(job, [session_id for _, session_id in affected.sessions])
        await self.until_ready(job.owner, [await self.producer.index(job, sorted(affected.changed))])

    async def summarise(self, job: Job, session_ids: Iterable[str]) -> None:
        if jobs := [replace(job, session_id=session_id, action=SUMMARISE) for session_id in session_ids]:
            await self.producer.submit("extract", jobs, receipt=False)

    async def until_ready(self, owner: Owner, receipt_ids: Iterable[str]) -> None:
        for receipt_id in receipt_ids:
            receipt = await self.producer.wait(receipt_id, owner, "ready", self.wait_seconds)
            if receipt.status == "failed":
                cause = f"The change is stored, but search does not show it: {receipt.error}"
                raise Incomplete(cause, "Repair that and repeat the request, or see `stillroom dead`.", retry_after=5)
            if receipt.status != "ready":
                cause = "The change is stored, but the workers have not brought it to search yet."
                raise Incomplete(cause, "They will; `stillroom status` shows what holds them up.", retry_after=5)
