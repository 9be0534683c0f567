"""Lets requests in no faster than they are answered, and bounds the memory that their bodies take."""

import asyncio
import time
from collections.abc import Callable

from starlette.types import Receive

from stillroom import metrics
from stillroom.errors import Overloaded, Refusal, TooLarge, TooSlow
from stillroom.model.fields import MAX_REQUEST_BYTES
from stillroom_gateway.settings import GatewaySettings

_ALWAYS_AT_ONCE = 4
_CALM_ROUND_SECONDS = 0.02
_WRITE_SECONDS = 1.0
_SMALL_BODY = 64 << 10
_SLOWEST_BYTES_A_SECOND = 32 << 10


class Gone(Exception):
    """The client left before its request was whole."""


class Turnstile:
    """Requests wait here, in order, where waiting harms nothing. Inside they would run into the stores' timeouts."""

    def __init__(self, settings: GatewaySettings) -> None:
        self._places, self._patience = asyncio.Semaphore(settings.max_requests), settings.queue_seconds
        self._line, self._inside = asyncio.Lock(), 0

    async def enter(self, *, is_read: bool) -> Callable[[], None]:
        """Returns how to leave. A write leaves by itself after a moment, since it then waits for workers or a model."""
        try:
            async with asyncio.timeout(self._patience), self._line:
                await self._calm()
                await self._places.acquire()
        except TimeoutError:
            metrics.SHED.labels("requests").inc()
            remedy = "Nothing was done. Send it again shortly, or add gateways."
            raise Overloaded("The gateway has more requests than it can answer.", remedy, retry_after=2) from None
        self._inside, has_left = self._inside + 1, False

        def leave() -> None:
            nonlocal has_left
            if not has_left:
                self._inside, has_left = self._inside - 1, True
                self._places.release()

        if not is_read:
            asyncio.get_running_loop().call_later(_WRITE_SECONDS, leave)
        return leave

    async def _calm(self) -> None:
        """Until one round of the event loop is short, which shows that it keeps up with those inside."""
        while self._inside >= _ALWAYS_AT_ONCE:
            started = time.perf_counter()
            await asyncio.sleep(0)
            if time.perf_counter() - started < _CALM_ROUND_SECONDS:
                return


def _too_large() -> Refusal:
    cause = f"The request is larger than the limit of 16 MiB ({MAX_REQUEST_BYTES} bytes)."
    return TooLarge(cause, "Send it in several smaller requests.")


class Uploads:
    def __init__(self, settings: GatewaySettings) -> None:
        self._free, self._patience = settings.upload_memory_mb << 20, settings.idle_seconds

    async def read(self, receive: Receive, announced: int) -> tuple[bytes, Callable[[], None]]:
        """The whole body, and how to give its room back. Only what has come takes room, and a small one none."""
        if announced > MAX_REQUEST_BYTES:
            raise _too_large()
        chunks, size, taken = [], 0, 0
        loop = asyncio.get_running_loop()
        started = loop.time()

        def give_back() -> None:
            nonlocal taken
            self._free, taken = self._free + taken, 0

        try:
            while True:
                async with asyncio.timeout_at(
                    min(loop.time(), started + size / _SLOWEST_BYTES_A_SECOND) + self._patience
                ):
                    message = await receive()
                if message["type"] == "http.disconnect":
                    raise Gone
                chunks.append(message.get("body", b""))
                size += len(chunks[-1])
                taken += self._take(size, taken)
                if not message.get("more_body"):
                    return b"".join(chunks), give_back
        except BaseException as error:
            give_back()
            if isinstance(error, TimeoutError):
                raise TooSlow("The request's body stalled or came too slowly.", "Send it again.") from None
            raise

    def _take(self, needed: int, taken: int) -> int:
        if needed > MAX_REQUEST_BYTES:
            raise _too_large()
        more = max(needed - taken, 0) if needed > _SMALL_BODY else 0
        if more > self._free:
            metrics.SHED.labels("uploads").inc()
            raise Overloaded("Too many large requests are arriving at once.", "Send it again shortly.", retry_after=2)
        self._free -= more
        return more
