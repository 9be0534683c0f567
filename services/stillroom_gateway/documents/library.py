"""Puts a document in, replaces it, or takes it out."""

import asyncio
from dataclasses import dataclass, replace

from stillroom.bus.indexer import Indexer
from stillroom.bus.names import REPAIR
from stillroom.bus.wire import Job
from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.purge import Purge
from stillroom.erasure.tombstones import Scope
from stillroom.errors import InvalidInput
from stillroom.model.api import DocumentWrite, DocumentWritten
from stillroom.model.fields import digest, now
from stillroom.model.memories import DOCUMENT, MemoryRecord
from stillroom.model.owner import Owner
from stillroom.model.view import View
from stillroom.stores.database import Database
from stillroom_gateway.documents.sections import passages_of
from stillroom_gateway.memories.lookup import as_its_owner
from stillroom_gateway.memories.written import written_record

MAX_PASSAGES = 5000

_IMPORTANCE = 0.5


def _records(owner: Owner, request: DocumentWrite) -> list[MemoryRecord]:
    """A passage's id comes from its words, so one that stays the same stays as it is."""
    passages = passages_of(request.text)
    if not 0 < len(passages) <= MAX_PASSAGES:
        cause = f"text: it has {len(passages):,} passages, and a document takes 1 to {MAX_PASSAGES:,}."
        raise InvalidInput(cause, "Send some words, or split it into several documents.")
    fields = {"type": DOCUMENT, "importance": _IMPORTANCE, "valid_from": now(), "project": request.project}
    return [
        written_record(
            owner,
            digest(DOCUMENT, request.name, request.project, text),
            fields
            | {"text": text, "metadata": (request.metadata or {}) | {DOCUMENT: request.name, "heading": heading}},
        )
        for heading, text in passages
    ]


@dataclass(frozen=True)
class DocumentLibrary:
    database: Database
    guard: EraseGuard
    purge: Purge
    indexer: Indexer

    async def put(self, job: Job, request: DocumentWrite, *, only_own: bool) -> DocumentWritten:
        wanted = await asyncio.to_thread(_records, job.owner, request)
        return await self._replace(job, request.name, request.project, wanted, only_own)

    async def remove(self, job: Job, name: str, project: str | None) -> DocumentWritten:
        return await self._replace(job, name, project, [], only_own=True)

    async def _replace(
        self, job: Job, name: str, project: str | None, wanted: list[MemoryRecord], only_own: bool
    ) -> DocumentWritten:
        """Safe to repeat, and a repeat finishes what an interrupted try began."""
        database, owner, producer = self.database, job.owner, self.indexer.producer
        job, view = replace(job, lane="bulk"), View.listing(owner.whole, type=DOCUMENT, metadata={DOCUMENT: name})
        await producer.ping()
        stored = {one.id: one for one in await database.memories.page(view) if one.project == project}
        for passage in stored.values() if only_own else ():
            as_its_owner(job, passage)
        same = {one.id for one in wanted if (old := stored.get(one.id)) and _is_same(old, one)}
        new, gone = [one for one in wanted if one.id not in same], list(stored.keys() - {one.id for one in wanted})

        async def undo() -> None:
            await database.memories.stub(dict.fromkeys(ids := [one.id for one in new], owner))
            await self.indexer.until_ready(owner, [await producer.index(job, ids)])
            await self.purge.if_empty(owner, "")

        async with self.guard.request(Scope.of(owner), undo):
            await database.users.touch([owner] if wanted else [])
            await database.memories.put(new)
        await database.repairs.note_removed(owner, gone)
        await database.memories.stub(dict.fromkeys(gone, owner))
        receipts = [await producer.index(job, [*gone, *(one.id for one in new)])]
        receipts += [await producer.index(replace(job, action=REPAIR), sorted(same))] if same else []
        await self.indexer.until_removed(job, receipts, database.repairs)
        return DocumentWritten(added=len(new), removed=len(gone), unchanged=len(same))


def _is_same(old: MemoryRecord, new: MemoryRecord) -> bool:
    return (old.text, old.metadata, old.user_id) == (new.text, new.metadata, new.user_id)
