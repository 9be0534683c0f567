"""Erases outlive a restore: their tombstones are kept in a file, and what they cover is erased again.

A tombstone's key is a hash, so the file names nobody. Whom it means is found by hashing what the restored stores hold.
"""

import os
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import AsyncExitStack
from datetime import datetime
from pathlib import Path
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from stillroom.bus import names, streams
from stillroom.bus.dead import original
from stillroom.bus.tombstones import Scope, Tombstone
from stillroom.bus.wire import Job
from stillroom.errors import SetupError
from stillroom.model.api import Erased
from stillroom.model.owner import Owner
from stillroom.settings import Settings
from stillroom.stores.record import Record
from stillroom.stores.redis import RedisLink, pairs

Stones = dict[str, Tombstone]

_EntryId = Annotated[str, Field(pattern=r"^[0-9]+-[0-9]+$")]


class _File(BaseModel):
    erasures: dict[str, tuple[AwareDatetime, _EntryId, _EntryId]]


def read(path: Path) -> Stones:
    try:
        rows = _File.model_validate_json(path.read_bytes()).erasures
    except ValidationError:
        raise SetupError(f"{path} was not written by `stillroom erasures save`. Name another file.") from None
    return {key: Tombstone((live, bulk), at, in_progress=False) for key, (at, live, bulk) in rows.items()}


async def save(settings: Settings, path: Path) -> int:
    """Add the bus's tombstones to the file. Nothing leaves it, so saving from a restored or empty bus loses none."""
    stones = read(path) if path.exists() else {}
    bus = RedisLink(settings.redis_url, "bus")
    try:
        stones |= _newer(await _on_the_bus(bus), stones)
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
    """Run the gateway's own erases in this process, which needs no key for each tenant."""
    from stillroom.providers.classifier import load_classifier
    from stillroom.providers.embedders import load_embedder
    from stillroom.providers.tokens import TokenCounter
    from stillroom_gateway.app import features
    from stillroom_gateway.erase import erasing
    from stillroom_gateway.parts import Parts
    from stillroom_gateway.settings import GatewaySettings

    embedder = await load_embedder()
    parts, total = (
        Parts(settings, GatewaySettings.load(), embedder, await load_classifier(embedder), TokenCounter.load()),
        Erased(),
    )
    async with AsyncExitStack() as running:
        for feature in features():
            if hasattr(feature, "lifespan"):
                await running.enter_async_context(feature.lifespan(parts))
        await parts.check_index()
        # First, so that workers drop what the restored streams still hold, and a harvest does not bring it back.
        for key, stone in _newer(stones, await _on_the_bus(parts.bus)).items():
            value = f"{' '.join(stone.last_entries)} {stone.at.timestamp()} 0"
            await parts.bus.call("HSET", names.TOMBSTONES, key, value)
        due = {key for key, stone in stones.items() if stone.at >= since}
        for scope in {scope async for scope in _covered(parts.record, parts.bus, due)} if due else ():
            if scope.user_id is None:
                erased = await erasing.erase_tenant(parts, scope.tenant)
            elif scope.session_id is None:
                erased = await erasing.erase_user(parts, Owner(scope.tenant, scope.user_id))
            else:
                job = Job(Owner(scope.tenant, scope.user_id))
                erased = await erasing.erase_messages(parts, job, scope.session_id, scope.message_id)
            total.messages += erased.messages
            total.memories += erased.memories
    return total


async def _on_the_bus(bus: RedisLink) -> Stones:
    stones: Stones = {}
    cursor = b"0"
    while True:
        cursor, rows = await bus.call("HSCAN", names.TOMBSTONES, cursor, "COUNT", 1000)
        stones |= {key.decode(): Tombstone.read(value) for key, value in pairs(rows).items()}
        if cursor == b"0":
            return stones


def _newer(stones: Stones, than: Mapping[str, Tombstone]) -> Stones:
    return {key: stone for key, stone in stones.items() if key not in than or stone.at > than[key].at}


async def _covered(record: Record, bus: RedisLink, keys: Collection[str]) -> AsyncIterator[Scope]:
    """For each thing held, the widest scope around it that has one of these keys."""
    async for held in _held(record, bus):
        if scope := next((scope for scope in held.enclosing() if scope.key in keys), None):
            yield scope


async def _held(record: Record, bus: RedisLink) -> AsyncIterator[Scope]:
    for stream in (*(names.stream("messages", lane) for lane in names.LANES), names.DEAD):
        async for entry in streams.scan(bus, stream):
            yield Scope.of(original(entry) if stream == names.DEAD else entry)
    async for users in record.mongo.collection("users").pages({}):
        for owner in (Owner(user["tenant"], user["user_id"]) for user in users):
            yield Scope(owner.tenant, owner.user_id)
            for session in await record.sessions.all(owner):
                yield Scope(owner.tenant, owner.user_id, session.session_id)
                async for page in record.messages.in_session(owner, session.session_id):
                    for message, _ in page:
                        yield Scope(owner.tenant, owner.user_id, session.session_id, message.id)
