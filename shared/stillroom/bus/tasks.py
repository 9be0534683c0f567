"""Keeping asyncio tasks running, and ending them for certain."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from stillroom.errors import Unavailable
from stillroom.logs import describe, log

Chore = Callable[[], Awaitable[None]]

_CLEAN_UP_SECONDS = 0.5


async def repeat(chore: Chore) -> None:
    """For ever. The chore does its own waiting."""
    while True:
        try:
            await chore()
        except Exception as error:  # noqa: BLE001 - the edge of the process
            write = log.debug if isinstance(error, Unavailable) else log.error
            write("chore failed", chore=getattr(chore, "func", chore).__name__, error=describe(error))
            await asyncio.sleep(0.5)


async def cancel_and_wait(tasks: Iterable[asyncio.Task[Any]]) -> None:
    """Cancel the tasks, again if need be, and return once all have ended.

    Once is not enough: on Python 3.11 `asyncio.wait_for` drops a cancellation that comes just as its result does, and
    redis-py sends every command through it.
    """
    running = set(tasks)
    while running:
        for task in running:
            task.cancel()
        _, running = await asyncio.wait(running, timeout=_CLEAN_UP_SECONDS)
