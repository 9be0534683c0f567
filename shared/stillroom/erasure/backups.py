"""Erases outlive a restore: their tombstones are kept in a file, and what they cover is erased again.

A tombstone's key is a hash, so the file names nobody. Whom it means is found by hashing what the restored stores hold.
"""

import os
from collections.abc import AsyncIterator, Collection
from datetime import datetime
from pathlib import Path
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from stillroom.bus import names, streams
from stillroom.bus.dead import original
from stillroom.bus.indexer import Indexer
from stillroom.bus.publishing import Producer
from stillroom.erasure.eraser import Eraser
from stillroom.erasure.tombstones import Scope, Tombstone, Tombstones, newer, on_the_bus
from stillroom.errors import SetupError
from stillroom.model.api import Erased
from stillroom.model.view import View
from stillroom.settings import Settings
from stillroom.stores.database import Database
from stillroom.stores.redis import RedisLink
from stillroom.stores.vectors import VectorStore
from stillroom.stores.warm import WarmSets, open_cache

Stones = dict[str, Tombstone]

_WAIT_SECONDS = 60
_OWNERS_AT_ONCE = 500
_EntryId = Annotated[str, Field(pattern=r"^[0-9]+-[0-9]+$")]


class _File(BaseModel):
    erasures: dict[str, tuple[AwareDatetime, _EntryId, _EntryId]]


def read(path: Path) -> Stones:
    try:
        rows = _File.model_validate_json(path.read_bytes()).erasures
    except ValidationError:
        raise SetupError(f"{path} was not written by `stillroom erasures save`. Name another file.") from None
    return {key: Tombstone((live, bulk), at) for key, (at, live, bulk) in rows.items()}


async def save(settings: Settings, path: Path) -> int:
    """Add the bus's tombstones to the file. Nothing leaves it, so saving from a restored or empty bus loses none."""
    stones = read(path) if path.exists() else {}
    bus = RedisLink(settings.redis_url, "bus")
    try:
        stones |= newer(await on_the_bus(bus), stones)
    finally:
        await bus.close()
    rows = {key: (stone.at, *stone.last_entries) for key, stone in stones.items()}
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(_File(erasures=rows).model_dump_json())
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    return len(stones)


async def replay(settings: Settings, stones: Stones, since: datetime) -> Erased:
    """Erases in this process, which needs no key for each tenant. The stack's workers must be running."""
    bus, database, total = RedisLink(settings.redis_url, "bus"), Database(settings), Erased()
    tombstones, indexer = Tombstones(bus, database.mongo), Indexer(Producer(bus, settings), _WAIT_SECONDS)
    eraser = Eraser(bus, database, VectorStore(settings), WarmSets(open_cache(settings), settings), indexer, settings)
    # First, so that workers drop what the restored streams still hold, and a harvest does not bring it back.
    await tombstones.restore(stones)
    due = {key for key, stone in stones.items() if stone.at >= since}
    for scope in {scope async for scope in _covered(database, bus, due)} if due else ():
        erased = await eraser.erase(scope)
        total.messages += erased.messages
        total.memories += erased.memories
    return total


async def _covered(database: Database, bus: RedisLink, keys: Collection[str]) -> AsyncIterator[Scope]:
    """For each thing held, the widest scope around it that has one of these keys."""
    async for held in _held(database, bus):
        if scope := next((scope for scope in held.enclosing() if scope.key in keys), None):
            yield scope


async def _held(database: Database, bus: RedisLink) -> AsyncIterator[Scope]:
    for stream in (*(names.stream("messages", lane) for lane in names.LANES), names.DEAD):
        async for entry in streams.scan(bus, stream):
            yield Scope.of_entry(original(entry) if stream == names.DEAD else entry)
    after = ""
    while owners := await database.users.after(None, after, _OWNERS_AT_ONCE):
        after = owners[-1].own_key
        for owner in owners:
            yield Scope.of(owner)
            for fact in await database.memories.page(View.listing(owner, kind="fact")) if owner.user_id else ():
                if fact.origin == "explicit" and fact.session_id:  # its session may have no messages
                    yield Scope.of(owner, fact.session_id)
            for session in await database.sessions.all(owner) if owner.user_id else ():
                yield Scope.of(owner, session.session_id)
                async for page in database.messages.in_session(owner, session.session_id):
                    for message, _ in page:
                        yield Scope.of(owner, session.session_id, message.id)
