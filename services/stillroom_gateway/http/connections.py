"""uvicorn closes a connection only when it idles after a reply. This closes one that never sends a request's head."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_LARGEST_HEAD = 1 << 20


def impatient_protocol(seconds: float) -> type[asyncio.Protocol]:
    class Protocol(HttpToolsProtocol):
        _timer: asyncio.TimerHandle | None = None
        _head_bytes, _in_head = 0, False

        def _await_head(self) -> None:
            if self._timer is None:
                self._timer, self._head_bytes = self.loop.call_later(seconds, self.transport.close), 0

        def _stop_waiting(self) -> None:
            if self._timer:
                self._timer.cancel()
            self._timer = None

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self._await_head()

        def data_received(self, data: bytes) -> None:
            if self.cycle is None or self.cycle.response_complete:  # also for the rest of a refused request's body
                self._await_head()
            super().data_received(data)
            if self._timer and self._in_head:
                self._head_bytes += len(data)
                if self._head_bytes > _LARGEST_HEAD:
                    self.transport.close()

        def on_message_begin(self) -> None:
            self._in_head = True
            super().on_message_begin()

        def on_headers_complete(self) -> None:
            self._in_head = False
            self._stop_waiting()
            super().on_headers_complete()

        def on_response_complete(self) -> None:
            super().on_response_complete()
            if self._in_head:  # the next request began in the packet that ended this one
                self._await_head()

        def connection_lost(self, exc: Exception | None) -> None:
            self._stop_waiting()
            super().connection_lost(exc)

    return Protocol
