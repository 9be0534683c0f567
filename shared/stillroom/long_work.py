"""Keeps work on long texts off the event loop, where it would hold up every other user, and a worker's heartbeat."""

import asyncio
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")

_CHARACTERS_WORTH_A_THREAD = 8000


async def work_on(texts: Iterable[str], work: Callable[[], T]) -> T:
    """`work` reads these texts."""
    return await asyncio.to_thread(work) if sum(map(len, texts)) > _CHARACTERS_WORTH_A_THREAD else work()
