"""Removing messages from every store, for erases and for retention."""

from collections.abc import Sequence

from stillroom.bus.publishing import Publisher
from stillroom.bus.wire import Job
from stillroom.stores.record import Forgotten, Record

SUMMARISE = "summarise"
"""The action of a job on the extract stream that only writes a session's summary again."""
INDEX_EPISODES = "index-episodes"
"""The action of one that must also index its message's episodes, which have waited for its facts to be staged."""
REPROCESS = "reprocess"
"""The first word of the action of one that takes a step of `stillroom reprocess`."""

_KEYS_AT_ONCE = 500


async def forget_messages(
    record: Record, publisher: Publisher, job: Job, session_key: str, keys: Sequence[str], total: Forgotten
) -> list[str]:
    """Returns the receipts that are ready once Qdrant and the warm set have followed. Safe to interrupt and repeat."""
    receipts = []
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        some = keys[start : start + _KEYS_AT_ONCE]
        total.changed.clear()
        await record.forget(job.owner, session_key, some, total)
        receipts.append(await publisher.index(job, sorted(total.changed)))
        await record.clear(job.owner, some)
    await record.prune(job.owner, session_key)
    return receipts
