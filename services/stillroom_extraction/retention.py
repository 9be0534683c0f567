"""Erases messages that have outlived `STILLROOM_MESSAGE_TTL_DAYS`, with all that derives from them."""

import asyncio
from datetime import timedelta

from stillroom.bus.publishing import Publisher
from stillroom.bus.wire import Job
from stillroom.forgetting import forget_messages
from stillroom.grouping import grouped
from stillroom.logs import log
from stillroom.model.fields import now
from stillroom.settings import Settings
from stillroom.stores.record import Forgotten, Record
from stillroom.stores.redis import RedisLink

_AT_ONCE = 1000
_LONGEST_PAUSE = 60.0


class Retention:
    def __init__(self, record: Record, bus: RedisLink, settings: Settings, days: float) -> None:
        self._record, self._publisher, self._lifetime = record, Publisher(bus, settings), timedelta(days=days)

    async def sweep(self) -> None:
        expired, total = await self._record.messages.stored_before(now() - self._lifetime, _AT_ONCE), Forgotten()
        for (owner_key, session_key), rows in grouped(expired, lambda row: row[:2]).items():
            if owner := await self._record.users.by_key(owner_key):
                job, keys = Job(owner, "bulk", "retention"), [key for _, _, key in rows]
                await forget_messages(self._record, self._publisher, job, session_key, keys, total)
        if total.messages:
            log.info("expired", messages=total.messages, memories=total.memories)
        if total.messages < _AT_ONCE:
            await asyncio.sleep(min(self._lifetime.total_seconds() / 4, _LONGEST_PAUSE))
