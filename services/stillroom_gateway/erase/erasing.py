"""An erase lays a tombstone, clears MongoDB, drains older work, and then clears every store. It is safe to repeat."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from stillroom.bus.tombstones import Scope, Tombstone
from stillroom.bus.wire import Job
from stillroom.errors import Unavailable
from stillroom.forgetting import SUMMARISE, forget_messages
from stillroom.model.api import Erased
from stillroom.model.owner import Owner
from stillroom.stores.memories import Listing
from stillroom.stores.record import Forgotten
from stillroom_gateway.erase.drain import drain
from stillroom_gateway.memories.changes import remove
from stillroom_gateway.parts import Parts
from stillroom_gateway.problems import Refusal, retry_after
from stillroom_gateway.waiting import until_ready

_RENEW_SECONDS = 2


@asynccontextmanager
async def _tombstone(parts: Parts, scope: Scope) -> AsyncIterator[Tombstone]:
    async def renew() -> None:
        while True:
            await asyncio.sleep(_RENEW_SECONDS)
            with suppress(Unavailable):
                await parts.tombstones.renew(scope)

    stone, renewing = await parts.tombstones.lay(scope), asyncio.create_task(renew())
    try:
        yield stone
    except Unavailable as error:
        remedy = "Repeat the request once it is back; `stillroom status` shows each part's health."
        raise Refusal(503, f"The erase is not complete: {error}.", remedy, retry_after(1)) from None
    finally:
        renewing.cancel()
        with suppress(Unavailable):  # the lease then runs out by itself
            await parts.tombstones.finish(scope)


async def _erase(parts: Parts, scope: Scope, purge: Callable[[bool], Awaitable[None]]) -> None:
    """`purge` runs twice, and is told which time is the last. After the first, work in flight finds its source gone."""
    async with _tombstone(parts, scope) as stone:
        await parts.observer.forget(scope.tenant, scope.user_id)
        await purge(False)
        await drain(parts, scope, stone)
        await purge(True)
        await parts.observer.forget(scope.tenant, scope.user_id)


async def _purge_user(parts: Parts, owner: Owner, total: Erased, *, last: bool) -> None:
    forgotten = await parts.record.erase_owner(owner, keep_user=True)
    total.messages += forgotten.messages
    total.memories += forgotten.memories
    if last:
        await parts.vectors.erase(owner)
    await parts.versions.retire(owner)
    parts.copies.drop(owner.key)
    if last:
        await parts.warm.drop(owner)
        await parts.record.users.remove(owner)  # at the end, so that an interrupted erase of a tenant finds them


async def erase_user(parts: Parts, owner: Owner) -> Erased:
    total = Erased()
    await _erase(parts, Scope(owner.tenant, owner.user_id), lambda last: _purge_user(parts, owner, total, last=last))
    return total


async def erase_tenant(parts: Parts, tenant: str) -> Erased:
    total = Erased()

    async def purge(last: bool) -> None:
        async for owner in parts.record.users.of_tenant(tenant):
            await _purge_user(parts, owner, total, last=last)
        if last:
            await parts.record.erase_beside_tenant(tenant)
            await parts.vectors.erase_tenant(tenant)

    await _erase(parts, Scope(tenant), purge)
    return total


async def erase_messages(parts: Parts, job: Job, session_id: str, message_id: str | None) -> Erased:
    """One message, or with None the whole session and the memories that were written under it."""
    record, owner, total, receipts = parts.record, job.owner, Forgotten(), []
    session_key = owner.session_key(session_id)

    async def purge(last: bool) -> None:
        if message_id is None:
            keys = await record.messages.keys_in(owner, session_key)
            for memory in await record.memories.page(owner, Listing(None, "fact", session_id=session_id), None, 0):
                if memory.origin == "explicit":
                    receipts.append(await parts.publisher.index(job, await remove(parts, owner, memory)))
                    total.memories += 1
        else:
            keys = [owner.message_key(session_id, message_id)]
        receipts.extend(await forget_messages(record, parts.publisher, job, session_key, keys, total))
        if last:
            await record.erase_beside_session(owner, session_key, only_traces=message_id is not None)
            await until_ready(parts, owner, receipts)
            required = (await parts.publisher.glance(owner)).required
            if await parts.copies.current(owner, required) is None:  # a set that fell behind may hold the text
                await parts.warm.drop(owner)

    await _erase(parts, Scope(owner.tenant, owner.user_id, session_id, message_id), purge)
    if message_id is not None:
        await parts.publisher.submit("extract", [replace(job, session_id=session_id, action=SUMMARISE)], receipt=False)
    return Erased(messages=total.messages, memories=total.memories)
