"""Records exchanges behind the chats' backs, in order within a session, and holds them while memory is down."""

import asyncio
from collections.abc import Sequence

from prometheus_client import Counter

from stillroom.errors import Overloaded, Unavailable
from stillroom.logs import describe, log
from stillroom_gateway.proxy.history import ProxiedTurn
from stillroom_gateway.proxy.recording import Exchange, ExchangeRecorder

EXCHANGES = Counter("stillroom_proxy_exchanges", "Proxied exchanges: recorded, delayed or lost.", ["outcome"])

_MAX_BYTES = 64 << 20
_LEAST_BYTES = 16 << 10
_LONGEST_PAUSE = 2.0
_SHUTDOWN_SECONDS = 3.0


class Outbox:
    def __init__(self, recorder: ExchangeRecorder) -> None:
        self._recorder = recorder
        self._last: dict[str, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._bytes = 0
        self._held_up = 0

    @property
    def is_held_up(self) -> bool:
        return self._held_up > 0

    def add(self, exchange: Exchange, reply: Sequence[ProxiedTurn]) -> None:
        size, session = max(exchange.size, _LEAST_BYTES), exchange.owner.session_key(exchange.session_id)
        if self._bytes + size > _MAX_BYTES:
            return _lost(exchange, "too many exchanges are waiting for memory to come back")
        self._bytes += size
        task = self._last[session] = asyncio.create_task(self._deliver(self._last.get(session), exchange, reply))
        self._tasks.add(task)

        def ended(_: asyncio.Task[None]) -> None:
            self._bytes -= size
            self._tasks.discard(task)
            if self._last.get(session) is task:
                del self._last[session]
            if task.cancelled():
                _lost(exchange, "the gateway stopped while memory was down")
            elif error := task.exception():
                _lost(exchange, describe(error))
            else:
                EXCHANGES.labels("recorded").inc()

        return task.add_done_callback(ended)

    async def close(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_SHUTDOWN_SECONDS)
        for task in self._tasks:
            task.cancel()

    async def _deliver(
        self, earlier: asyncio.Task[None] | None, exchange: Exchange, reply: Sequence[ProxiedTurn]
    ) -> None:
        if earlier:
            await asyncio.wait([earlier])
        if await self._tried(exchange, reply):
            return
        EXCHANGES.labels("delayed").inc()
        self._held_up += 1
        try:
            pause = 0.1
            while not await self._tried(exchange, reply):
                await asyncio.sleep(pause := min(pause * 2, _LONGEST_PAUSE))
        finally:
            self._held_up -= 1

    async def _tried(self, exchange: Exchange, reply: Sequence[ProxiedTurn]) -> bool:
        try:
            await self._recorder.record(exchange, reply)
        except (Unavailable, Overloaded):
            return False
        return True


def _lost(exchange: Exchange, reason: str) -> None:
    EXCHANGES.labels("lost").inc()
    log.error("exchange not recorded", request_id=exchange.request_id, error=reason)
