"""What a read asks for on behalf of the next, without waiting for it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from stillroom.bus.publishing import Publisher
from stillroom.bus.wire import Job
from stillroom.errors import Unavailable
from stillroom.model.owner import Owner
from stillroom.stores.redis import RedisLink
from stillroom.stores.warm import JOIN, WANTED

_SECONDS_BETWEEN_ASKS = 1.0


class WarmRequests:
    def __init__(self, bus: RedisLink, publisher: Publisher) -> None:
        self._bus, self._publisher = bus, publisher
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
        self._behind(lambda: self._publisher.submit("warm", [job], receipt=False))

    def _behind(self, call: Callable[[], Awaitable[object]]) -> None:
        async def attempt() -> None:
            with suppress(Unavailable):  # the next read asks again
                await call()

        task = asyncio.create_task(attempt())
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)
