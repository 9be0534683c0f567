"""The one way to write a user's data while an erase may be running.

There are no locks. The guard looks for an erase before the write and again after it, and has the write undone if one
came between. An erase that begins after the second look finds the data and removes it itself.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime
from itertools import compress
from typing import Generic, TypeVar

from stillroom.bus.versions import Versions
from stillroom.bus.wire import Entry
from stillroom.erasure.tombstones import Scope, Tombstones
from stillroom.errors import StateConflict
from stillroom.model.fields import now
from stillroom.model.messages import StoredMessage
from stillroom.model.owner import Owner
from stillroom.stores.messages import Messages
from stillroom.stores.mongo import Mongo
from stillroom.stores.redis import RedisLink

T = TypeVar("T")

Undo = Callable[[list[T]], Awaitable[object]]


@dataclass
class Write(Generic[T]):
    spared: list[T]
    """Inside the block, what may be written. After it, what was written and stands."""
    erased: list[T] = field(default_factory=list)


@asynccontextmanager
async def _guarded(
    items: Iterable[T], are_erased: Callable[[list[T]], Awaitable[list[bool]]], undo: Undo[T]
) -> AsyncIterator[Write[T]]:
    write = Write(list(items))

    async def look() -> list[T]:
        marks = await are_erased(write.spared) if write.spared else []
        erased = list(compress(write.spared, marks))
        write.spared = [item for item, mark in zip(write.spared, marks, strict=True) if not mark]
        write.erased += erased
        return erased

    await look()
    yield write
    if overtaken := await look():
        await undo(overtaken)


def being_erased() -> StateConflict:
    return StateConflict("This user or session is being erased.", "Write again once the erase has answered.")


class EraseGuard:
    """Its methods differ in how they know that something was erased."""

    def __init__(self, bus: RedisLink, mongo: Mongo) -> None:
        self.tombstones, self._versions, self._messages = Tombstones(bus, mongo), Versions(bus), Messages(mongo)

    @asynccontextmanager
    async def request(
        self, scope: Scope, undo: Callable[[], Awaitable[object]], began: datetime | None = None
    ) -> AsyncIterator[None]:
        """For one write that a caller waits for. It raises if the write was not made, or was undone."""
        origin = scope, began or now()
        async with self.since([origin], lambda one: one, lambda _: undo()) as write:
            if write.erased:
                raise being_erased()
            yield
        if write.erased:
            raise being_erased()

    def since(
        self, items: Iterable[T], origin: Callable[[T], tuple[Scope, datetime]], undo: Undo[T]
    ) -> AbstractAsyncContextManager[Write[T]]:
        """For what stems from a moment, such as a trace. It is erased if an erase has been at work since then."""

        async def are_erased(some: list[T]) -> list[bool]:
            scopes, moments = zip(*map(origin, some), strict=True)
            found = zip(await self.tombstones.over(scopes), moments, strict=True)
            return [any(stone.in_progress or stone.at >= moment for stone in stones) for stones, moment in found]

        return _guarded(items, are_erased, undo)

    def entries(self, entries: Iterable[Entry], undo: Undo[Entry]) -> AbstractAsyncContextManager[Write[Entry]]:
        """For recording messages. One that is newer than a running erase is held back too; see `covered`."""
        return _guarded(entries, lambda some: self.covered(some, or_waiting=True), undo)

    async def covered(self, entries: Sequence[Entry], *, or_waiting: bool = False) -> list[bool]:
        """Whether each was published before an erase of its tenant, user, session or id."""
        found = zip(entries, await self.tombstones.over([*map(Scope.of_entry, entries)]), strict=True)
        return [any(s.covers(entry) or (or_waiting and s.in_progress) for s in stones) for entry, stones in found]

    def derived_from(
        self, messages: Iterable[StoredMessage], undo: Undo[StoredMessage]
    ) -> AbstractAsyncContextManager[Write[StoredMessage]]:
        """For what is made of stored messages. An erase removes those first."""
        return _guarded(messages, self._messages.are_erased, undo)

    def warm_set(self, owner: Owner, epoch: str, undo: Undo[Owner]) -> AbstractAsyncContextManager[Write[Owner]]:
        """For a warm set that was read in this epoch, which an erase ends."""

        async def are_erased(_: list[Owner]) -> list[bool]:
            changes = await self._versions.changes(owner)
            return [changes is None or changes.epoch != epoch]

        return _guarded([owner], are_erased, undo)
