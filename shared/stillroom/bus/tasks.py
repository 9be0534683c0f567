"""Ending asyncio tasks for certain."""

import asyncio
from collections.abc import Iterable
from typing import Any

_CLEAN_UP_SECONDS = 0.5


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
