"""What a read asks for on behalf of the next, without waiting for it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from cachetools import TTLCache

from stillroom.bus.publishing import Producer
from stillroom.bus.wire import Job
from stillroom.errors import Unavailable
from stillroom.model.owner import Owner
from stillroom.stores.warm import JOIN, WANTED

_SECONDS_BETWEEN_ASKS, _MOST_ASKS = 1.0, 10_000


class WarmRequests:
    def __init__(self, producer: Producer) -> None:
        self._producer = producer
        self._asked: TTLCache[str, bool] = TTLCache(_MOST_ASKS, _SECONDS_BETWEEN_ASKS)
        self._sending: set[asyncio.Task[None]] = set()

    def want(self, owner: Owner, session_id: str | None, request_id: str) -> None:
        if owner.key not in self._asked:
            self._asked[owner.key] = True
            self._send(Job(owner, request_id=request_id, session_id=session_id or "", action=WANTED))

    def join(self, owner: Owner, memory_ids: Sequence[str], request_id: str) -> None:
        if memory_ids:
            self._send(Job(owner, request_id=request_id, memory_ids=tuple(memory_ids), action=JOIN))

    def _send(self, job: Job) -> None:
        async def attempt() -> None:
            with suppress(Unavailable):  # the next read asks again
                await self._producer.submit("warm", [job], receipt=False)

        task = asyncio.create_task(attempt())
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)
