"""An erase lays a tombstone, clears MongoDB, drains older work, and then clears every store. It is safe to repeat."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

from stillroom.bus.indexer import Indexer
from stillroom.bus.versions import Versions
from stillroom.bus.wire import Job
from stillroom.erasure.drain import drain
from stillroom.erasure.purge import Purge
from stillroom.erasure.recovery import BusRecovery
from stillroom.erasure.tombstones import Scope, Tombstones
from stillroom.errors import Incomplete, Unavailable
from stillroom.model.api import Erased
from stillroom.model.owner import Owner
from stillroom.settings import Settings
from stillroom.stores.database import Database
from stillroom.stores.redis import RedisLink
from stillroom.stores.vectors import VectorStore
from stillroom.stores.warm import WarmSets

Listener = Callable[[Scope], Awaitable[None]]
"""Drops what this process holds in memory of a user, or with no `user_id` of a tenant."""


class Eraser:
    def __init__(
        self,
        bus: RedisLink,
        database: Database,
        vectors: VectorStore,
        warm_sets: WarmSets,
        indexer: Indexer,
        settings: Settings,
        listeners: Sequence[Listener] = (),
    ) -> None:
        self._database, self._vectors, self._warm_sets, self._indexer = database, vectors, warm_sets, indexer
        self._tombstones, self._versions = Tombstones(bus, database.mongo), Versions(bus)
        self._recovery, self._replicas = BusRecovery(bus, database.mongo, settings), settings.bus_replicas
        self._drain = partial(drain, bus, settings)
        self._purge, self._listeners = Purge(database, indexer.producer), listeners

    async def erase(self, scope: Scope, request_id: str = "") -> Erased:
        """The stores are cleared twice. After the first time, work in flight finds its source gone."""
        total = Erased()
        try:
            await self._recovery.ensure()
            async with self._tombstones.erasing(scope, self._replicas) as stone:
                await self._clear(scope, request_id, total, last=False)
                await self._drain(scope, stone)
                await self._clear(scope, request_id, total, last=True)
        except Unavailable as error:
            remedy = "Repeat the request once it is back; `stillroom status` shows each part's health."
            raise Incomplete(f"The erase is not complete: {error}.", remedy, retry_after=1) from None
        return total

    async def blank_queries(self, owner: Owner) -> None:
        await self._purge.queries(owner, self._tombstones)

    async def _clear(self, scope: Scope, request_id: str, total: Erased, *, last: bool) -> None:
        job = Job(scope.owner, request_id=request_id)
        if scope.session_id is not None:
            await self._clear_messages(job, scope.session_id, scope.message_id, total, last=last)
        elif scope.user_id is None and scope.space is None:
            await self._clear_tenant(scope.tenant, total, last=last)
        else:
            await self._database.users.mark_erasing(scope.owner)
            spaces = [] if scope.space else await self._clear_from_spaces(job, total, last=last)
            await self._clear_owner(scope.owner, total, last=last)
            if last:
                await self._database.changes.erase(scope.owner, spaces)
                for space in spaces:
                    await self._database.users.remove(replace(space, user_id=scope.owner.user_id))
                    await self._purge.if_empty(space, "")

    async def _clear_tenant(self, tenant: str, total: Erased, *, last: bool) -> None:
        async for owner in self._database.users.of_tenant(tenant):
            await self._clear_owner(owner, total, last=last)
        if last:
            await self._purge.beside({"tenant": tenant})
            await self._vectors.erase_tenant(tenant)
            await self._database.changes.erase(Owner(tenant, ""))
            await self._tell(Scope(tenant))

    async def _clear_owner(self, owner: Owner, total: Erased, *, last: bool) -> None:
        """A user's own memory, or a whole space."""
        await self._purge.owner(owner, total)
        if last:
            await self._vectors.erase(owner)
        await self._versions.retire(owner)
        await self._tell(Scope.of(owner))
        if last:
            await self._warm_sets.drop(owner)
            await self._database.users.remove(owner)  # at the end, so that an interrupted erase of a tenant finds them

    async def _clear_from_spaces(self, job: Job, total: Erased, *, last: bool) -> list[Owner]:
        """What a user said and wrote in spaces. Returns those spaces."""
        said = await self._database.messages.in_spaces(job.owner)
        names = {space for space, _ in said} | {one.space for one in await self._database.users.spaces(job.owner)}
        members = [replace(job, owner=replace(job.owner, space=name)) for name in sorted(names)]
        for member in members:
            receipts = await self._purge.all_written(member, None, total)
            for (space, session_key), keys in said.items():
                if space == member.owner.space:
                    receipts += await self._purge.messages(member, session_key, keys, total, tidying=False)
            await self._indexer.until_removed(member, receipts, self._database.repairs)
            if last:
                await self._purge.owner(member.owner, Erased())
                await self._drop_stale_warm_set(member.owner)
                await self._tell(Scope.of(member.owner))
        return [member.owner.whole for member in members]

    async def _clear_messages(
        self, job: Job, session_id: str, message_id: str | None, total: Erased, *, last: bool
    ) -> None:
        """One message, or with None the whole session and the memories that were written under it."""
        owner, session_key, receipts = job.owner, job.owner.session_key(session_id), []
        await self.blank_queries(owner)
        if message_id is None:
            keys = await self._database.messages.keys_in(owner, session_key)
            receipts = await self._purge.all_written(job, session_id, total)
        else:
            keys = [owner.message_key(session_id, message_id)]
        receipts += await self._purge.messages(job, session_key, keys, total)
        await self._indexer.until_removed(job, receipts, self._database.repairs)
        if last:
            # A trace's query may be any of the session's messages, so erasing one of them takes all its traces.
            await self._purge.beside({"owner": owner.key, "session": session_key}, "traces" if message_id else None)
            await self._drop_stale_warm_set(owner)
            await self._tell(Scope.of(owner))
            await self._indexer.summarise(job, [(owner, session_id)] if message_id else [])

    async def _drop_stale_warm_set(self, owner: Owner) -> None:
        """One that fell behind is never read, but it may hold the text."""
        required = (await self._indexer.producer.session_state(owner)).required
        found = await self._warm_sets.inspect(owner)
        if not (required and found and found[1].is_current(*required)):
            await self._warm_sets.drop(owner)

    async def _tell(self, scope: Scope) -> None:
        for listener in self._listeners:
            await listener(scope)
