"""A long written memory is kept whole, and stands in the index as its passages."""

from stillroom.model.fields import digest
from stillroom.model.memories import MemoryRecord
from stillroom.model.owner import Owner
from stillroom.remember.episodes import split_passages
from stillroom.stores.memories import Memories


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
