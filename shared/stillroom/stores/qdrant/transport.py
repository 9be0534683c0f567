"""Plain HTTP/1.1 for qdrant-client. httpx's own transport spends more time on a call than Qdrant does on a search."""

import asyncio
import time

import httptools
import httpx

_MOST_CONNECTIONS = 64
_IDLE_SECONDS = 4
"""Qdrant closes a connection that has been idle for 5 s."""


class _Connection(asyncio.Protocol):
    """One request at a time. The `on_` methods are called by the parser."""

    wire: asyncio.Transport

    def __init__(self) -> None:
        self.used_at = 0.0
        self._parser = httptools.HttpResponseParser(self)
        self._reply: asyncio.Future[httpx.Response] | None = None
        self._headers: list[tuple[bytes, bytes]] = []
        self._body: list[bytes] = []

    def ask(self, request: httpx.Request) -> asyncio.Future[httpx.Response]:
        self._reply = asyncio.get_running_loop().create_future()
        head = [b"%s %s HTTP/1.1" % (request.method.encode(), request.url.raw_path)]
        head += [b"%s: %s" % header for header in request.headers.raw]
        self.wire.write(b"\r\n".join([*head, b"", request.content]))
        return self._reply

    def data_received(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._fail(httpx.RemoteProtocolError("the reply is not HTTP/1.1"))
            self.wire.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._fail(httpx.ReadError("the connection was closed"))

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers.append((name, value))

    def on_body(self, body: bytes) -> None:
        self._body.append(body)

    def on_message_complete(self) -> None:
        body = httpx.ByteStream(b"".join(self._body))
        reply = httpx.Response(self._parser.get_status_code(), headers=self._headers, stream=body)
        self._headers, self._body = [], []
        self.used_at = time.monotonic()
        if not self._parser.should_keep_alive():
            self.wire.close()
        if self._reply and not self._reply.done():
            self._reply.set_result(reply)

    def _fail(self, error: Exception) -> None:
        if self._reply and not self._reply.done():
            self._reply.set_exception(error)


class PlainTransport(httpx.AsyncBaseTransport):
    """For one server, with no TLS and no proxy. Timeouts are the caller's."""

    def __init__(self) -> None:
        self._idle: list[_Connection] = []
        self._slots = asyncio.Semaphore(_MOST_CONNECTIONS)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        async with self._slots:
            if connection := self._reusable():
                try:
                    return await self._ask(connection, request)
                except httpx.ReadError:
                    pass  # The server closed it just as we wrote. Each of our requests is safe to repeat.
            loop = asyncio.get_running_loop()
            wire, connection = await loop.create_connection(_Connection, request.url.host, request.url.port or 80)
            connection.wire = wire
            return await self._ask(connection, request)

    async def aclose(self) -> None:
        while self._idle:
            self._idle.pop().wire.close()

    def _reusable(self) -> _Connection | None:
        while self._idle:
            connection = self._idle.pop()
            if not connection.wire.is_closing() and time.monotonic() - connection.used_at < _IDLE_SECONDS:
                return connection
            connection.wire.close()
        return None

    async def _ask(self, connection: _Connection, request: httpx.Request) -> httpx.Response:
        try:
            reply = await connection.ask(request)
        except BaseException:
            # After a timeout the reply may yet come, and must never be taken for that of another user's request.
            connection.wire.abort()
            raise
        self._idle.append(connection)
        return reply
