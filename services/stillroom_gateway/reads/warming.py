"""What reads ask of the warmup worker, without waiting for it."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress

from stillroom.bus.publishing import Publisher
from stillroom.bus.wire import Job
from stillroom.errors import Unavailable
from stillroom.model.owner import Owner
from stillroom.stores.warm import JOIN, WANTED

_SECONDS_BETWEEN_ASKS = 1.0


class WarmRequests:
    def __init__(self, publisher: Publisher) -> None:
        self._publisher = publisher
        self._asked: dict[str, float] = {}
        self._sending: set[asyncio.Task[None]] = set()

    def want(self, owner: Owner, session_id: str | None, request_id: str) -> None:
        moment = time.monotonic()
        while self._asked and moment - self._asked[oldest := next(iter(self._asked))] > _SECONDS_BETWEEN_ASKS:
            del self._asked[oldest]
        if owner.key not in self._asked:
            self._asked[owner.key] = moment
            self._send(Job(owner, request_id=request_id, session_id=session_id or "", action=WANTED))

    def join(self, owner: Owner, memory_ids: Sequence[str], request_id: str) -> None:
        if memory_ids:
            self._send(Job(owner, request_id=request_id, memory_ids=tuple(memory_ids), action=JOIN))

    def _send(self, job: Job) -> None:
        async def submit() -> None:
            with suppress(Unavailable):  # the next read asks again
                await self._publisher.submit("warm", [job], receipt=False)

        task = asyncio.create_task(submit())
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)
