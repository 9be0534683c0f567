"""Waiting for the workers, and keeping the gateway's own writes clear of erases."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from stillroom.bus.tombstones import Scope
from stillroom.bus.wire import Job
from stillroom.forgetting import SUMMARISE
from stillroom.model.owner import Owner
from stillroom.stores.veiling import Followed
from stillroom_gateway.parts import Parts
from stillroom_gateway.problems import Refusal, retry_after


async def until_ready(parts: Parts, owner: Owner, receipt_ids: Sequence[str]) -> None:
    for receipt_id in receipt_ids:
        receipt = await parts.publisher.wait(receipt_id, owner, "ready", parts.own.wait_seconds)
        if receipt.status == "failed":
            cause = f"The change is stored, but search does not show it: {receipt.error}"
            raise Refusal(503, cause, "Repair that and repeat the request, or see `stillroom dead`.", retry_after(5))
        if receipt.status != "ready":
            cause = "The change is stored, but the workers have not brought it to search yet."
            raise Refusal(503, cause, "They will; `stillroom status` shows what holds them up.", retry_after(5))


async def make_searchable(parts: Parts, job: Job, memory_ids: Sequence[str]) -> None:
    """Return once every route shows these memories as MongoDB has them."""
    await until_ready(parts, job.owner, [await parts.publisher.index(job, memory_ids)])


async def make_followed(parts: Parts, job: Job, followed: Followed) -> None:
    """Like `make_searchable`. The summaries that were dropped are gone on return, and are written again soon after."""
    await summarise_again(parts, job, followed)
    await make_searchable(parts, job, sorted(followed.changed))


async def summarise_again(parts: Parts, job: Job, followed: Followed) -> None:
    if jobs := [replace(job, session_id=session_id, action=SUMMARISE) for _, session_id in followed.sessions]:
        await parts.publisher.submit("extract", jobs, receipt=False)


async def erased_since(parts: Parts, owner: Owner, session_id: str | None, moment: datetime) -> bool:
    """Whether an erase of the user or the session has been at work since then."""
    [stones] = await parts.tombstones.over([Scope(owner.tenant, owner.user_id, session_id)])
    return any(stone.in_progress or stone.at >= moment for stone in stones)


def being_erased() -> Refusal:
    return Refusal(409, "This user or session is being erased.", "Write again once the erase has answered.")
