"""Reading, editing, reviewing and deleting one memory. A change to an extracted fact goes through its assertions."""

from collections.abc import Sequence
from typing import Any, Literal

from stillroom.bus.wire import Job
from stillroom.model.api import MemoryEdit
from stillroom.model.claims import Assertion, Edit
from stillroom.model.fields import now
from stillroom.model.memories import Memory, MemoryRecord, Revision
from stillroom.model.owner import Owner
from stillroom.remember.episodes import PASSAGE_CHARACTERS
from stillroom.remember.pipeline import holds_quote
from stillroom_gateway.memories import explicit
from stillroom_gateway.parts import Parts
from stillroom_gateway.problems import Refusal
from stillroom_gateway.visibility import visibility_of
from stillroom_gateway.waiting import make_searchable

_PLACE = ("session_id", "agent_id", "project", "visibility")


def _found(record: MemoryRecord | None) -> MemoryRecord:
    if record is None or record.parent_id:
        raise Refusal(404, "This user has no such memory.", "Check user_id, and take the id from a list or a search.")
    return record


async def read(parts: Parts, owner: Owner, memory_id: str) -> Memory:
    """The memory with its history: the values that it closed, those that closed it, and its edits."""
    record = _found(await parts.record.memories.get(owner, memory_id))
    in_slot = (await parts.record.memories.in_slots({record.slot: owner}))[0] if record.slot else []
    line, size = {record.id: record}, 0
    while len(line) > size:
        size, successors = len(line), {fact.superseded_by for fact in line.values()}
        line |= {fact.id: fact for fact in in_slot if fact.superseded_by in line or fact.id in successors}
    facts = sorted(line.values(), key=lambda fact: (fact.order, fact.id))
    return record.public(history=[state for fact in facts for state in _states(fact)])


def _states(record: MemoryRecord) -> list[Revision]:
    latest = Revision.model_validate(record.model_dump())
    if record.earlier and (edited_at := record.earlier[-1].valid_to):
        latest.valid_from = edited_at
    return [*record.earlier, latest]


async def edit(parts: Parts, job: Job, memory_id: str, request: MemoryEdit) -> MemoryRecord:
    record = _found(await parts.record.memories.get(job.owner, memory_id))
    given = request.model_dump(exclude={"user_id"}, exclude_unset=True)
    changes = {
        name: value
        for name, value in given.items()
        if value != getattr(record, name) and (value is not None or name in ("session_id", "agent_id", "project"))
    }
    if record.origin == "explicit":
        return await explicit.change(parts, job, memory_id, lambda old: _rewritten(parts, _found(old), changes))
    if moved := [name for name in _PLACE if name in changes]:
        cause = f"{moved[0]} comes from the message that this memory was made of, and cannot be edited."
        raise Refusal(422, cause, "Delete the memory, and write one of your own in its place.")
    if record.kind == "episode":
        if "text" in changes:
            raise Refusal(422, "text: an episode is a verbatim passage.", "Delete it, and write a memory of your own.")
        return await explicit.change(parts, job, memory_id, lambda old: _found(old).model_copy(update=changes))
    if "text" in changes and not 0 < len(changes["text"].strip()) <= len(changes["text"]) <= PASSAGE_CHARACTERS:
        cause = f"text: an extracted fact is one statement, of 1 to {PASSAGE_CHARACTERS} characters."
        raise Refusal(422, cause, "Shorten it, or write a memory of your own.")
    correction = Edit(at=now(), **changes)
    assertions = await parts.record.facts.load(job.owner, record.assertions)
    edited = [a.model_copy(update={"edits": [*a.edits, correction]}) for a in assertions]
    return await _amend(parts, job, record, edited)


def _rewritten(parts: Parts, old: MemoryRecord, changes: dict[str, Any]) -> MemoryRecord:
    new = explicit.explicit_record(old.owner, old.seed or "", old.model_dump() | changes)
    visibility_of(new.visibility, new.agent_id, parts.settings)
    return explicit.following(old, new)


async def judge(parts: Parts, job: Job, memory_id: str, verdict: Literal["accepted", "rejected"]) -> MemoryRecord:
    record = _found(await parts.record.memories.get(job.owner, memory_id))
    if not record.assertions:
        raise Refusal(409, "Only extracted facts are reviewed.", "Edit or delete this memory instead.")
    assertions = await parts.record.facts.load(job.owner, record.assertions)
    return await _amend(parts, job, record, [a.model_copy(update={"verdict": verdict}) for a in assertions])


async def _amend(parts: Parts, job: Job, record: MemoryRecord, assertions: Sequence[Assertion]) -> MemoryRecord:
    await parts.bus.ping()
    await parts.record.facts.amend(job.owner, assertions)
    slot = str(record.slot)
    settled = await parts.record.facts.settle({slot: job.owner}, everything=True)
    await make_searchable(parts, job, settled.changed_ids())
    # An approved repeat joins the fact that was there, and so has another id.
    return _found(next((fact for fact in settled.facts[slot] if record.assertions[0] in fact.assertions), None))


async def remove(parts: Parts, owner: Owner, record: MemoryRecord, *, episodes: bool) -> list[str]:
    """Take a memory out of MongoDB. Returns the ids to index again."""
    memories, facts = parts.record.memories, parts.record.facts
    if record.slot is None:
        await memories.stub({record.id: owner})
        return await explicit.settle_passages(memories, owner, record.id)
    cited = (await memories.citing(dict.fromkeys(record.messages, owner)))[0] if episodes else []
    passages = [other.id for other in cited if other.kind == "episode" and holds_quote(other, record)]
    await memories.stub(dict.fromkeys(passages, owner))
    await facts.withdraw(owner, record.assertions)
    return [*passages, *(await facts.settle({record.slot: owner}, everything=True)).changed_ids()]


async def delete(parts: Parts, job: Job, memory_id: str, *, episodes: bool) -> MemoryRecord | None:
    """None if it was deleted already. What an interrupted delete left undone is then finished."""
    memories, owner = parts.record.memories, job.owner
    await parts.bus.ping()
    record = await memories.get(owner, memory_id)
    if record is None and (stub := await memories.stub_of(owner, memory_id)):
        ids = await explicit.settle_passages(memories, owner, memory_id)
        if stub.get("messages") and stub.get("slot"):
            ids += (await parts.record.facts.settle({stub["slot"]: owner}, everything=True)).changed_ids()
    else:
        ids = await remove(parts, owner, _found(record), episodes=episodes)
    if record and record.messages:
        ids += (await memories.citing(dict.fromkeys(record.messages, owner)))[1]
    await make_searchable(parts, job, sorted(set(ids)))
    await parts.observer.forget(owner.tenant, owner.user_id)
    return record
