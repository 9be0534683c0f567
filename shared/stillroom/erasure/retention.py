"""Erases messages that have outlived `STILLROOM_MESSAGE_TTL_DAYS`, with all that derives from them."""

import asyncio
from datetime import timedelta

from stillroom.bus.wire import Job
from stillroom.erasure.purge import Purge
from stillroom.grouping import grouped
from stillroom.logs import log
from stillroom.model.api import Erased
from stillroom.model.fields import now
from stillroom.stores.database import Database

_AT_ONCE = 1000
_LONGEST_PAUSE = 60.0


async def erase_expired(database: Database, purge: Purge, lifetime: timedelta) -> None:
    expired, total = await database.messages.stored_before(now() - lifetime, _AT_ONCE), Erased()
    for (owner_key, session_key), rows in grouped(expired, lambda row: row[:2]).items():
        if owner := await database.users.by_key(owner_key):
            job, keys = Job(owner, "bulk", "retention"), [key for _, _, key in rows]
            await purge.messages(job, session_key, keys, total)
    if total.messages:
        log.info("expired", messages=total.messages, memories=total.memories)
    if total.messages < _AT_ONCE:
        await asyncio.sleep(min(lifetime.total_seconds() / 4, _LONGEST_PAUSE))
