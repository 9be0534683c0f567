"""Connections to either Redis role, with outages translated in one place."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from stillroom.errors import SetupError, Unavailable

Argument = str | bytes | int | float

_PASSING_REFUSALS = ("MISCONF", "BUSY ", "MASTERDOWN", "NOREPLICAS", "OOM ")


class Script:
    """Lua that runs as one atomic step."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.sha = hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()


class RedisLink:
    def __init__(self, url: str, part: str, timeout: float = 5.0) -> None:
        self.url, self.part = url, part
        # One immediate retry replaces a connection that a restart broke. Every command we send is safe to repeat.
        retry = Retry(NoBackoff(), 1, supported_errors=(exceptions.ConnectionError,))
        try:
            pool = BlockingConnectionPool.from_url(
                url,
                max_connections=64,
                timeout=timeout,
                socket_timeout=timeout,
                socket_connect_timeout=min(timeout, 2.0),
                protocol=2,
                retry=retry,
            )
        except ValueError:
            raise SetupError(f"The {part} URL cannot be read. Write it as redis://[user:password@]host:port.") from None
        self._client = Redis.from_pool(pool)
        self._client.response_callbacks.clear()  # plain replies are cheaper, and the same on every server

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except exceptions.AuthenticationError:
            raise Unavailable(self.part, "it refused the password; correct its URL") from None
        except exceptions.OutOfMemoryError:
            raise Unavailable(self.part, "it is full; let the workers catch up or raise its maxmemory") from None
        except (exceptions.ConnectionError, exceptions.TimeoutError, exceptions.ReadOnlyError, OSError) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise Unavailable(self.part, "its certificate is not trusted; add ssl_ca_certs to its URL") from None
            raise Unavailable(self.part, type(error).__name__) from None
        except exceptions.ResponseError as error:
            if refusal := next((word for word in _PASSING_REFUSALS if word in str(error)), None):
                raise Unavailable(self.part, f"it refuses writes ({refusal.strip()})") from None
            raise

    async def call(self, *command: Argument) -> Any:
        with self._reaching():
            return await self._client.execute_command(*command)  # type: ignore[no-untyped-call]

    async def run(self, script: Script, keys: Sequence[str], *arguments: Argument) -> Any:
        try:
            return await self.call("EVALSHA", script.sha, len(keys), *keys, *arguments)
        except exceptions.NoScriptError:
            return await self.call("EVAL", script.source, len(keys), *keys, *arguments)

    async def delete_matching(self, pattern: str) -> None:
        cursor = b"0"
        while True:
            cursor, keys = await self.call("SCAN", cursor, "MATCH", pattern, "COUNT", 1000)
            if keys:
                await self.call("DEL", *keys)
            if cursor == b"0":
                return

    async def ping(self) -> None:
        await self.call("PING")

    async def close(self) -> None:
        await self._client.aclose()


def pairs(flat: Sequence[bytes]) -> dict[bytes, bytes]:
    return dict(zip(flat[::2], flat[1::2], strict=True))
