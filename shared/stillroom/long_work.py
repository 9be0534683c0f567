"""Keeps long work off the event loop, and behind short work, so that it holds up no other user and no heartbeat."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from itertools import count
from queue import PriorityQueue
from typing import Any, TypeVar

T = TypeVar("T")

_CHARACTERS_WORTH_A_THREAD = 8000

is_backlog: ContextVar[bool] = ContextVar("is_backlog", default=False)
"""True in a task that works for a user who has sent much."""


async def work_on(texts: Iterable[str], work: Callable[[], T]) -> T:
    """`work` reads these texts."""
    return await asyncio.to_thread(work) if sum(map(len, texts)) > _CHARACTERS_WORTH_A_THREAD else work()


class ModelThread:
    """Runs a model's steps one at a time. A backlog's steps wait for everyone else's."""

    def __init__(self, name: str) -> None:
        self._executor, self._arrivals = ThreadPoolExecutor(1, thread_name_prefix=name), count()
        self._waiting: PriorityQueue[tuple[bool, int, Callable[[], Any], Future[Any]]] = PriorityQueue()

    async def run(self, step: Callable[..., T], *arguments: object) -> T:
        result: Future[T] = Future()
        self._waiting.put((is_backlog.get(), next(self._arrivals), partial(step, *arguments), result))
        self._executor.submit(self._run_next)
        return await asyncio.wrap_future(result)

    def close(self) -> None:
        self._executor.shutdown(wait=False)

    def _run_next(self) -> None:
        *_, step, result = self._waiting.get()
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(step())
            except Exception as error:  # noqa: BLE001 - it is raised where the result is awaited
                result.set_exception(error)
