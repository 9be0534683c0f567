"""When a call is made: once its session has gone quiet, and one of a limited number of slots is free."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from stillroom.bus.wire import time_of
from stillroom.model.messages import StoredMessage

# Long enough for the other batches that the worker has just taken to bring their turns of the same session.
_SHORTEST_WAIT = 0.025


def age_of(turns: Sequence[StoredMessage]) -> float:
    """Seconds since the newest of them was published."""
    return max(time.time() - max(time_of(turn.entry_id).timestamp() for turn in turns), 0)


class Debounce:
    """Counts from when a turn was published, so that a backlog is not made to wait again."""

    def __init__(self, quiet: float, longest: float) -> None:
        self._quiet = quiet
        self._latest = time.monotonic() + longest
        self._due = time.monotonic() + min(quiet, _SHORTEST_WAIT)

    def heard(self, age: float) -> None:
        self._due = max(self._due, time.monotonic() + self._quiet - age)

    async def wait(self) -> None:
        while (left := min(self._due, self._latest) - time.monotonic()) > 0:
            await asyncio.sleep(left)


class Slots:
    """A semaphore with two queues, so that a live chat does not wait behind an import."""

    def __init__(self, count: int) -> None:
        self._free = count
        self._urgent: deque[asyncio.Future[None]] = deque()
        self._patient: deque[asyncio.Future[None]] = deque()

    @asynccontextmanager
    async def one(self, urgent: bool) -> AsyncIterator[None]:
        if self._free:
            self._free -= 1
        else:
            turn = asyncio.get_running_loop().create_future()
            (self._urgent if urgent else self._patient).append(turn)
            try:
                await turn
            except asyncio.CancelledError:
                if not turn.cancelled():  # the slot came together with the cancellation
                    self._hand_on()
                raise
        try:
            yield
        finally:
            self._hand_on()

    def _hand_on(self) -> None:
        while queue := self._urgent or self._patient:
            if not (turn := queue.popleft()).cancelled():
                return turn.set_result(None)
        self._free += 1
        return None
