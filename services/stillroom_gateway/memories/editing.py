"""Editing and reviewing one memory. A change to an extracted fact goes through its assertions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from stillroom.bus.indexer import Indexer
from stillroom.bus.wire import Job
from stillroom.errors import InvalidInput, StateConflict
from stillroom.model.api import MemoryEdit
from stillroom.model.claims import Assertion, Edit, Verdict
from stillroom.model.fields import now
from stillroom.model.memories import MemoryRecord, Status
from stillroom.remember.corrections import with_edits
from stillroom.remember.episodes import PASSAGE_CHARACTERS
from stillroom.stores.facts import Facts
from stillroom_gateway.memories.lookup import MemoryLookup, found
from stillroom_gateway.memories.written import MemoryWriter, following, written_record


@dataclass(frozen=True)
class MemoryEditor:
    lookup: MemoryLookup
    writer: MemoryWriter
    facts: Facts
    indexer: Indexer

    async def edit(self, job: Job, memory_id: str, request: MemoryEdit) -> MemoryRecord:
        job, record = await self.lookup.to_change(job, memory_id)
        changes = {
            name: value
            for name, value in request.model_dump(exclude={"user_id", "space"}, exclude_unset=True).items()
            if value != getattr(record, name)
            and (value is not None or MemoryRecord.model_fields[name].default is None)  # null clears an optional field
        }
        await self.writer.limits.refuse(job.owner.tenant, changes.get("text", ""))
        if record.origin == "explicit":
            session_id = changes.get("session_id", record.session_id)
            return await self.writer.change(job, record.id, session_id, lambda old: _rewritten(found(old), changes))
        if moved := [name for name in changes if name not in Edit.model_fields]:
            cause = f"{moved[0]} comes from the message that this memory was made of, and cannot be edited."
            raise InvalidInput(cause, "Delete the memory, and write one of your own in its place.")
        if record.kind == "episode":
            if "text" in changes:
                raise InvalidInput(
                    "text: an episode is a verbatim passage.", "Delete it, and write a memory of your own."
                )
            return await self.writer.change(
                job, record.id, record.session_id, lambda old: found(old).model_copy(update=changes)
            )
        if "text" in changes and not changes["text"].strip():
            raise InvalidInput("text: it is blank.", "Send the words to remember, or delete the memory.")
        if len(changes.get("text", "")) > PASSAGE_CHARACTERS:
            cause = f"text: an extracted fact is one statement, of 1 to {PASSAGE_CHARACTERS} characters."
            raise InvalidInput(cause, "Shorten it, or write a memory of your own.")
        edit = Edit(at=now(), **changes)
        await self.indexer.producer.ping()
        return await self._amend(job, record, partial(with_edits, [edit]))

    async def judge(self, job: Job, memory_id: str, verdict: Verdict, if_status: Status | None) -> MemoryRecord:
        job, record = await self.lookup.to_change(job, memory_id)
        if not record.assertions:
            raise StateConflict("Only extracted facts are reviewed.", "Edit or delete this memory instead.")
        await self.indexer.producer.ping()
        if if_status:
            old: Verdict = if_status if if_status == "staged" or if_status == "rejected" else "accepted"
            if record.status != if_status or not await self.facts.decide(record, old, verdict):
                cause = f"This fact is not {if_status}: someone has decided it, or it has changed."
                raise StateConflict(cause, "Read it again, and leave if_status out to overrule that.")
        return await self._amend(job, record, lambda old: old.judged(verdict))

    async def _amend(self, job: Job, fact: MemoryRecord, change: Callable[[Assertion], Assertion]) -> MemoryRecord:
        await self.facts.amend(fact, change)
        settled = await self.facts.settle({str(fact.slot): job.owner}, everything=True)
        await self.indexer.update(job, settled.affected())
        return await self.lookup.get(job.owner, fact.id)


def _rewritten(old: MemoryRecord, changes: dict[str, Any]) -> MemoryRecord:
    return following(old, written_record(old.owner, old.seed or "", old.model_dump() | changes))
