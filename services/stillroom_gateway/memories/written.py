"""Memories that a caller writes."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import ValidationError

from stillroom.bus.indexer import Indexer
from stillroom.bus.wire import Job
from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.purge import Purge
from stillroom.erasure.tombstones import Scope
from stillroom.errors import InvalidInput, StateConflict
from stillroom.model.api import MemoryWrite
from stillroom.model.fields import digest, now
from stillroom.model.memories import MemoryRecord, Revision
from stillroom.model.owner import Owner
from stillroom.model.placement import Placed
from stillroom.remember.episodes import PASSAGE_CHARACTERS, split_passages
from stillroom.remember.lifetimes import lifetime_until
from stillroom.settings import Settings
from stillroom.stores.database import Database
from stillroom.stores.passages import settle_passages
from stillroom.stores.veiling import Affected
from stillroom.topic_limits import TopicLimits
from stillroom_gateway.memories.lookup import as_its_owner

_EARLIER_TEXTS = 20
_EARLIER_CHARACTERS = 2000


def written_record(owner: Owner, seed: str, fields: dict[str, Any]) -> MemoryRecord:
    text = fields["text"]
    if not text.strip():
        raise InvalidInput("text: it is blank.", "Send the words to remember.")
    own = {"id": digest("explicit", owner.key, seed), "seed": seed, "tenant": owner.tenant, "user_id": owner.user_id}
    lifetime = lifetime_until(fields.get("expires_at"))
    passages = len(split_passages(text)) if len(text) > PASSAGE_CHARACTERS else 0
    try:
        rest = {"space": owner.space, "kind": "fact", "origin": "explicit", "passages": passages}
        return MemoryRecord.model_validate(fields | own | lifetime | rest)
    except ValidationError as error:  # an edit's fields may not fit those that stay
        raise InvalidInput(f"{error.errors()[0]['msg'].removeprefix('Value error, ')}.", "Nothing changed.") from None


def following(old: MemoryRecord, new: MemoryRecord, since: datetime | None = None) -> MemoryRecord:
    """`new` in the place of `old`, whose text goes into the history if it differs."""
    if new.user_id != old.user_id:  # another member's words would outlast an erase of that member
        return new
    if new.text == old.text:
        return new.model_copy(update={"valid_from": since or old.valid_from, "earlier": old.earlier})
    text = old.text if len(old.text) <= _EARLIER_CHARACTERS else f"{old.text[:_EARLIER_CHARACTERS]}…"
    moment = since or now()
    ended = max(moment, old.valid_from)
    before = Revision(id=old.id, text=text, status="superseded", valid_from=old.valid_from, valid_to=ended)
    return new.model_copy(update={"valid_from": moment, "earlier": [*old.earlier, before][-_EARLIER_TEXTS:]})


@dataclass(frozen=True)
class MemoryWriter:
    database: Database
    guard: EraseGuard
    purge: Purge
    indexer: Indexer
    limits: TopicLimits
    settings: Settings

    async def write(self, job: Job, request: MemoryWrite, *, only_own: bool = False) -> MemoryRecord:
        """`only_own` is for a caller who may not take over the key of another member's memory."""
        await self.limits.refuse(job.owner.tenant, request.text)
        placed = self.settings.placed(request)
        if request.key is None:
            seed = digest("id", request.id or uuid.uuid4().hex, *([job.owner.user_id] if job.owner.space else []))
        else:  # a key replaces within its project, and a private one within its agent
            seed = digest("key", request.key, request.project, Placed(**placed).private_to)
        given = request.model_dump(exclude={"id"}, exclude_none=True) | placed
        new = written_record(job.owner, seed, given | {"valid_from": request.created_at or now()})

        def make(old: MemoryRecord | None) -> MemoryRecord:
            if old and only_own:
                as_its_owner(job, old)
            return following(old, new, request.created_at) if old else new

        return await self.change(job, new.id, new.session_id, make)

    async def share(self, job: Job, memory: MemoryRecord) -> MemoryRecord:
        """A copy of its text. Its quotes and metadata stay behind, since they may hold more of a private chat."""
        if memory.present_status != "active" or memory.outdated_at:
            raise StateConflict("This memory does not hold at present.", "Share the one that does.")
        fields = {"text": memory.text, "created_at": memory.valid_from, "expires_at": memory.expires_at}
        fields |= memory.model_dump(include={"importance", "project", *(["type"] * (memory.kind == "fact"))})
        return await self.write(job, MemoryWrite.model_validate(fields | {"id": f"shared {memory.id}"}))

    async def change(
        self, job: Job, memory_id: str, session_id: str | None, make: Callable[[MemoryRecord | None], MemoryRecord]
    ) -> MemoryRecord:
        """Store what `make` gives for the memory as it stands, and return once that is searchable."""
        memories, owner = self.database.memories, job.owner

        async def undo() -> None:
            await self.indexer.until_ready(owner, [await self.purge.written(job, memory_id)])
            await self.purge.if_empty(owner, owner.session_key(session_id or ""))

        async with self.guard.request(Scope.of(owner, session_id), undo):
            await self.database.users.touch([owner] if owner.space else [])
            while (old := await memories.get(owner, memory_id)) and not await memories.swap(old, new := make(old)):
                pass
            if old is None:
                new = make(None)
                await self.database.users.touch([owner])
                await memories.put([new])
            is_split = new.passages or (old and old.passages)
            ids = await settle_passages(memories, owner, memory_id) if is_split else [memory_id]
        await self.indexer.update(job, Affected(set(ids)))
        return new
