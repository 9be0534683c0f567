"""Calls to stores that a read can do without."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from stillroom.errors import Retryable, Unavailable, Unprocessable
from stillroom_gateway.health import Health

T = TypeVar("T")

_PATIENCE = 5.0


class Attempts:
    def __init__(self, health: Health) -> None:
        self._down = health.down
        self.degraded = set(health.down)
        """The parts that this read had to do without, or that are known to be down."""

    async def at(self, part: str, call: Callable[[], Awaitable[T]]) -> T | None:
        """None if the part cannot be reached."""
        if part not in self._down:
            try:
                async with asyncio.timeout(_PATIENCE):
                    return await call()
            except (Unavailable, Retryable, Unprocessable, TimeoutError):
                pass
        self.degraded.add(part)
        return None
