"""Memories that a caller writes."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from stillroom.bus.indexer import Indexer
from stillroom.bus.wire import Job
from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.purge import Purge
from stillroom.erasure.tombstones import Scope
from stillroom.errors import InvalidInput
from stillroom.model.api import MemoryWrite
from stillroom.model.fields import digest, now
from stillroom.model.memories import MemoryRecord, Revision
from stillroom.model.owner import Owner
from stillroom.model.placement import Placed
from stillroom.remember.episodes import PASSAGE_CHARACTERS, split_passages
from stillroom.settings import Settings
from stillroom.stores.database import Database
from stillroom.stores.passages import settle_passages
from stillroom.stores.veiling import Affected

_EARLIER_TEXTS = 20
_EARLIER_CHARACTERS = 2000


def written_record(owner: Owner, seed: str, fields: dict[str, Any]) -> MemoryRecord:
    text = fields["text"]
    if not text.strip():
        raise InvalidInput("text: it is blank.", "Send the words to remember.")
    own = {"id": digest("explicit", owner.key, seed), "seed": seed, "tenant": owner.tenant, "user_id": owner.user_id}
    passages = len(split_passages(text)) if len(text) > PASSAGE_CHARACTERS else 0
    try:
        return MemoryRecord.model_validate(fields | own | {"kind": "fact", "origin": "explicit", "passages": passages})
    except ValidationError as error:  # an edit's fields may not fit those that stay
        raise InvalidInput(f"{error.errors()[0]['msg'].removeprefix('Value error, ')}.", "Nothing changed.") from None


def following(old: MemoryRecord, new: MemoryRecord) -> MemoryRecord:
    """`new` in the place of `old`, whose text goes into the history if it differs."""
    if new.text == old.text:
        return new.model_copy(update={"valid_from": old.valid_from, "earlier": old.earlier})
    text = old.text if len(old.text) <= _EARLIER_CHARACTERS else f"{old.text[:_EARLIER_CHARACTERS]}…"
    moment = now()
    before = Revision(id=old.id, text=text, status="superseded", valid_from=old.valid_from, valid_to=moment)
    return new.model_copy(update={"valid_from": moment, "earlier": [*old.earlier, before][-_EARLIER_TEXTS:]})


@dataclass(frozen=True)
class MemoryWriter:
    database: Database
    guard: EraseGuard
    purge: Purge
    indexer: Indexer
    settings: Settings

    async def write(self, job: Job, request: MemoryWrite) -> MemoryRecord:
        placed = self.settings.placed(request)
        if request.key is None:
            seed = digest("id", request.id or uuid.uuid4().hex)
        else:  # a key replaces within its project, and a private one within its agent
            seed = digest("key", request.key, request.project, Placed(**placed).private_to)
        given = request.model_dump(exclude={"id"}, exclude_none=True) | placed | {"valid_from": now()}
        new = written_record(job.owner, seed, given)
        return await self.change(job, new.id, new.session_id, lambda old: following(old, new) if old else new)

    async def change(
        self, job: Job, memory_id: str, session_id: str | None, make: Callable[[MemoryRecord | None], MemoryRecord]
    ) -> MemoryRecord:
        """Store what `make` gives for the memory as it stands, and return once that is searchable."""
        memories, owner = self.database.memories, job.owner

        async def undo() -> None:
            await self.indexer.until_ready(owner, [await self.purge.written(job, memory_id)])
            await self.purge.if_empty(owner, owner.session_key(session_id or ""))

        async with self.guard.request(Scope.of(owner, session_id), undo):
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
