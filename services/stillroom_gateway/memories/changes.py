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
from stillroom.remember.withholding.facts import deletion_id, withholding_of, withholding_of_passages
from stillroom.remember.withholding.veil import passage_of
from stillroom.stores.veiling import Followed
from stillroom.stores.withholdings import vocabulary
from stillroom_gateway.memories import explicit
from stillroom_gateway.parts import Parts
from stillroom_gateway.problems import Refusal
from stillroom_gateway.visibility import visibility_of
from stillroom_gateway.waiting import erased_since, make_followed

_PLACE = ("session_id", "agent_id", "project", "visibility")


def _found(record: MemoryRecord | None) -> MemoryRecord:
    if record is None or record.parent_id:
        raise Refusal(404, "This user has no such memory.", "Check user_id, and take the id from a list or a search.")
    return record


async def read(parts: Parts, owner: Owner, memory_id: str) -> Memory:
    """The memory with its history: the values that it closed, those that closed it, and its edits."""
    record = _found(await parts.record.memories.get(owner, memory_id))
    in_slot = (await parts.record.memories.in_slots({record.slot: owner}))[0] if record.slot else []
    in_slot += await _linked_elsewhere(parts, record) if record.assertions else []
    line, size = {record.id: record}, 0
    while len(line) > size:
        size, successors = len(line), {fact.superseded_by for fact in line.values()}
        line |= {fact.id: fact for fact in in_slot if fact.superseded_by in line or fact.id in successors}
    facts = sorted(line.values(), key=lambda fact: (fact.order, fact.id))
    return record.public(history=[state for fact in facts for state in _states(fact)])


async def _linked_elsewhere(parts: Parts, fact: MemoryRecord) -> list[MemoryRecord]:
    """What may have closed this fact, or been closed by it, from another slot. An LLM links those by number."""
    owner, memories = fact.owner, parts.record.memories
    ended = {key: owner for a in await parts.record.facts.load(owner, fact.assertions) for key in a.ended_messages}
    later = await memories.load({fact.superseded_by: owner}) if fact.superseded_by else {}
    return [*later.values(), *((await memories.citing(ended))[0] if ended else ())]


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
    await make_followed(parts, job, settled.followed())
    # An approved repeat joins the fact that was there, and so has another id.
    return _found(next((fact for fact in settled.facts[slot] if record.assertions[0] in fact.assertions), None))


async def remove(parts: Parts, owner: Owner, record: MemoryRecord) -> list[str]:
    """Take a memory that belongs to no slot out of MongoDB. Returns the ids to index again."""
    await parts.record.memories.stub({record.id: owner})
    return await explicit.settle_passages(parts.record.memories, owner, record.id)


async def delete(parts: Parts, job: Job, memory_id: str, *, episodes: bool) -> MemoryRecord | None:
    """None if it was deleted already. What an interrupted delete left undone is then finished."""
    stored, owner, followed = parts.record, job.owner, Followed()
    await parts.bus.ping()
    record = await stored.memories.get(owner, memory_id)
    if record is None and (stub := await stored.memories.stub_of(owner, memory_id)):
        slot = stub.get("slot") if stub.get("messages") else None
        followed.changed.update(await explicit.settle_passages(stored.memories, owner, memory_id))
    else:
        record = _found(record)
        await _withhold(parts, record, episodes=episodes)
        if slot := record.slot:
            await stored.facts.withdraw(owner, record.assertions)
        else:
            followed.changed.update(await remove(parts, owner, record))
    if slot:
        followed.add((await stored.facts.settle({slot: owner}, everything=True)).followed())
    if withholding := await stored.withholdings.get(owner, deletion_id(memory_id)):
        followed.add(await stored.follow(owner, [withholding], everything=record is None))
    await make_followed(parts, job, followed)
    await parts.observer.forget(owner.tenant, owner.user_id)
    return record


async def _withhold(parts: Parts, memory: MemoryRecord, *, episodes: bool) -> None:
    """Keep what an extracted memory says, its repeats and its echoes out of the others."""
    if memory.origin == "explicit":
        return
    stored, owner, began = parts.record, memory.owner, now()
    own = sorted(await stored.facts.load(owner, memory.assertions), key=lambda assertion: assertion.order)
    keys = dict.fromkeys([*memory.messages, *(assertion.message_key for assertion in own)], owner)
    messages = {key: message for key, (message, _) in (await stored.messages.load(keys)).items()}
    changes: dict[str, object] = {"id": deletion_id(memory.id), "at": began}
    if own:
        withholding = withholding_of("deleted", own, await stored.facts.of_messages(keys), messages, vocabulary())
        changes |= {} if episodes else {"kinds": ["fact"]}
    elif memory.kind == "episode" and (source := messages.get(memory.messages[0])):
        withholding = withholding_of_passages(source, list(filter(None, [passage_of(memory, source)])), vocabulary())
    else:
        return
    await stored.withholdings.put([withholding := withholding.model_copy(update=changes)])
    if await erased_since(parts, owner, None, began):
        await stored.withholdings.remove(withholding)
