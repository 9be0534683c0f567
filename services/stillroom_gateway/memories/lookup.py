"""Finding one memory by an id that was handed out, and its history."""

from dataclasses import dataclass, replace

from stillroom.bus.wire import Job
from stillroom.errors import Missing, NotAllowed
from stillroom.model.memories import Memory, MemoryRecord, Revision
from stillroom.model.owner import Owner
from stillroom.stores.assertions import Assertions
from stillroom.stores.memories import Memories


def found(record: MemoryRecord | None) -> MemoryRecord:
    if record is None or record.parent_id:
        raise Missing(
            "There is no such memory here.", "Check user_id and space, and take the id from a list or a search."
        )
    return record


def as_its_owner(job: Job, record: MemoryRecord) -> Job:
    """In a space a member changes only what is theirs, while the space as a whole may change anyone's."""
    if job.owner.user_id not in ("", record.user_id):
        cause = "This memory is not this user's, and a member of a space changes only their own."
        raise NotAllowed(cause, "Use a key that is not bound to a user, and leave user_id out.")
    return replace(job, owner=record.owner)


@dataclass(frozen=True)
class MemoryLookup:
    memories: Memories
    assertions: Assertions

    async def get(self, owner: Owner, memory_id: str) -> MemoryRecord:
        return found(await self.memories.get(owner, await self.memories.current_id(owner, memory_id)))

    async def to_change(self, job: Job, memory_id: str) -> tuple[Job, MemoryRecord]:
        record = await self.get(job.owner, memory_id)
        return as_its_owner(job, record), record

    async def with_history(self, owner: Owner, memory_id: str) -> Memory:
        """The history is the values that it closed, those that closed it, and its edits."""
        record = await self.get(owner, memory_id)
        related = (await self.memories.in_slots({record.slot: owner}))[0] if record.slot else []
        related += await self._linked_elsewhere(record) if record.assertions else []
        line, size = {record.id: record}, 0
        while len(line) > size:
            size, successors = len(line), {fact.superseded_by for fact in line.values()}
            line |= {fact.id: fact for fact in related if fact.superseded_by in line or fact.id in successors}
        states = (state for fact in sorted(line.values(), key=lambda f: (f.order, f.id)) for state in _states(fact))
        return record.public(history=sorted(states, key=lambda state: state.valid_from))

    async def _linked_elsewhere(self, fact: MemoryRecord) -> list[MemoryRecord]:
        """What may have closed this fact, or been closed by it, from another slot. An LLM links those by number."""
        ended = {key: fact.owner for a in await self.assertions.of_fact(fact) for key in a.ended_messages}
        later = await self.memories.load({fact.superseded_by: fact.owner}) if fact.superseded_by else {}
        return [*later.values(), *((await self.memories.citing(ended))[0] if ended else ())]


def _states(record: MemoryRecord) -> list[Revision]:
    latest = Revision.model_validate(record.model_dump())
    edited_at = record.earlier[-1].valid_to if record.earlier else None
    if edited_at and (record.valid_to is None or edited_at < record.valid_to):
        latest.valid_from = edited_at
    return [*record.earlier, latest]
