"""Memories that a caller writes. A long one is kept whole, and stands in the index as its passages."""

import uuid
from collections.abc import Callable
from typing import Any

from stillroom.bus.wire import Job
from stillroom.model.api import MemoryWrite
from stillroom.model.fields import digest, now
from stillroom.model.memories import MemoryRecord, Revision
from stillroom.model.owner import Owner
from stillroom.remember.episodes import PASSAGE_CHARACTERS, split_passages
from stillroom.stores.memories import Memories
from stillroom_gateway.parts import Parts
from stillroom_gateway.problems import Refusal
from stillroom_gateway.visibility import visibility_of
from stillroom_gateway.waiting import being_erased, erased_since, make_searchable

_EARLIER_TEXTS = 20
_EARLIER_CHARACTERS = 2000


def explicit_record(owner: Owner, seed: str, fields: dict[str, Any]) -> MemoryRecord:
    text = fields["text"]
    if not text.strip():
        raise Refusal(422, "text: it is blank.", "Send the words to remember.")
    own = {"id": digest("explicit", owner.key, seed), "seed": seed, "tenant": owner.tenant, "user_id": owner.user_id}
    passages = len(split_passages(text)) if len(text) > PASSAGE_CHARACTERS else 0
    return MemoryRecord.model_validate(fields | own | {"kind": "fact", "origin": "explicit", "passages": passages})


def following(old: MemoryRecord, new: MemoryRecord) -> MemoryRecord:
    """`new` in the place of `old`, whose text goes into the history if it differs."""
    if new.text == old.text:
        return new.model_copy(update={"valid_from": old.valid_from, "earlier": old.earlier})
    text = old.text if len(old.text) <= _EARLIER_CHARACTERS else f"{old.text[:_EARLIER_CHARACTERS]}…"
    moment = now()
    before = Revision(id=old.id, text=text, status="superseded", valid_from=old.valid_from, valid_to=moment)
    return new.model_copy(update={"valid_from": moment, "earlier": [*old.earlier, before][-_EARLIER_TEXTS:]})


def _passages(whole: MemoryRecord | None) -> list[MemoryRecord]:
    if whole is None or not whole.passages:
        return []
    shared = {"parent_id": whole.id, "passages": 0, "earlier": []}
    return [
        whole.model_copy(update=shared | {"id": digest("passage", whole.id, index), "text": text, "passage": index})
        for index, text in enumerate(split_passages(whole.text))
    ]


async def settle_passages(memories: Memories, owner: Owner, memory_id: str) -> list[str]:
    """Make the stored passages those of the stored whole, whoever races. Returns every id to index."""
    while True:
        wanted = {passage.id: passage for passage in _passages(await memories.get(owner, memory_id))}
        stored, stubs = await memories.in_slots({memory_id: owner})
        present = {passage.id: passage for passage in stored}
        writes = [passage for passage in wanted.values() if passage != present.get(passage.id)]
        removals = present.keys() - wanted.keys()
        if not writes and not removals:
            return [memory_id, *present, *stubs]
        await memories.put(writes)
        await memories.stub(dict.fromkeys(removals, owner))


async def change(
    parts: Parts, job: Job, memory_id: str, make: Callable[[MemoryRecord | None], MemoryRecord]
) -> MemoryRecord:
    """Store what `make` gives for the memory as it stands, and return once that is searchable."""
    memories, owner, began = parts.record.memories, job.owner, now()
    await parts.bus.ping()  # refuse at once what could not be made searchable
    while True:
        old = await memories.get(owner, memory_id)
        new = make(old)
        if old is None:
            await parts.record.users.touch([owner])
            await memories.put([new])
        if old is None or await memories.swap(old, new):
            break
    if overtaken := await erased_since(parts, owner, new.session_id, began):
        await memories.stub({memory_id: owner})
    is_split = new.passages or (old and old.passages)
    await make_searchable(parts, job, await settle_passages(memories, owner, memory_id) if is_split else [memory_id])
    if overtaken:
        await parts.record.prune(owner, owner.session_key(new.session_id or ""))
        raise being_erased()
    return new


async def write(parts: Parts, job: Job, request: MemoryWrite) -> MemoryRecord:
    visibility = visibility_of(request.visibility, request.agent_id, parts.settings)
    if request.key is None:
        seed = digest("id", request.id or uuid.uuid4().hex)
    else:  # a key replaces within its project, and a private one within its agent
        seed = digest("key", request.key, request.project, request.agent_id if visibility == "private" else None)
    given = request.model_dump(exclude={"id"}, exclude_none=True) | {"visibility": visibility, "valid_from": now()}
    new = explicit_record(job.owner, seed, given)
    return await change(parts, job, new.id, lambda old: following(old, new) if old else new)
