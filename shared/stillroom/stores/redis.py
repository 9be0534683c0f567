"""Connections to either Redis role, with outages translated in one place."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from stillroom.errors import SetupError, Unavailable
from stillroom.stores.redis_primary import NotPrimary, connecting_to

Argument = str | bytes | int | float

_PASSING_REFUSALS = ("MISCONF", "BUSY ", "OOM ")
_REPLICA_WAIT_MS = 2000

ON_THE_PRIMARY = """
local info = redis.pcall('INFO', 'replication')
if type(info) ~= 'string' then info = '' end
if string.find(info, 'role:slave') then return redis.error_reply('READONLY replica') end
if string.find(info, 'min_slaves_good_slaves:0') then return redis.error_reply('NOREPLICAS cut off') end
local history = string.match(info, 'master_replid:(%x+)') or 'unknown'
"""
"""Starts a script that must not read from a replaced primary. `history` changes with each restart and failover."""


class Script:
    """Lua that runs as one atomic step."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.sha = hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()


_IS_PRIMARY = Script(ON_THE_PRIMARY)


class RedisLink:
    def __init__(self, url: str, part: str, timeout: float = 5.0) -> None:
        self.url, self.part = url, part
        # One immediate retry replaces a connection that a restart broke. Every command we send is safe to repeat.
        retry = Retry(NoBackoff(), 1, supported_errors=(exceptions.ConnectionError,))
        try:
            plain, connection_class = connecting_to(url)
        except ValueError:
            raise SetupError(
                f"The {part} URL cannot be read. Write it as redis://[user:password@]host:port, "
                "or redis+sentinel://[user:password@]host:port,host:port/name, with special characters in the "
                "password percent-encoded, and only options that redis-py knows."
            ) from None
        options: dict[str, Any] = {"max_connections": 64, "timeout": timeout, "protocol": 2, "retry": retry}
        options |= {"socket_timeout": timeout, "socket_connect_timeout": min(timeout, 2.0)}
        options |= dict(parse_url(plain), connection_class=connection_class)
        self._client = Redis.from_pool(BlockingConnectionPool(**options))
        self._client.response_callbacks.clear()  # plain replies are cheaper, and the same on every server

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except exceptions.AuthenticationError:
            raise Unavailable(self.part, "it refused the password; correct its URL") from None
        except exceptions.OutOfMemoryError:
            raise Unavailable(self.part, "it is full; let the workers catch up or raise its maxmemory") from None
        except (exceptions.ConnectionError, exceptions.TimeoutError, OSError) as error:
            if isinstance(error, NotPrimary) or isinstance(error.__context__, NotPrimary):  # wrapped while connecting
                raise Unavailable(self.part, str(error)) from None
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise Unavailable(self.part, "its certificate is not trusted; add ssl_ca_certs to its URL") from None
            raise Unavailable(self.part, type(error).__name__) from None
        except exceptions.ResponseError as error:
            if "No space left" in str(error):
                raise Unavailable(self.part, "its disk is full; free some space") from None
            if "DB index is out of range" in str(error):
                raise Unavailable(self.part, "it has no database with the number that its URL ends in") from None
            if "RECOVERING" in str(error):
                raise Unavailable(self.part, "it has restarted, and is being checked against MongoDB") from None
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

    async def run_replicated(self, replicas: int, script: Script, keys: Sequence[str], *arguments: Argument) -> Any:
        """Return only once so many replicas have the script's writes."""
        if not replicas:
            return await self.run(script, keys, *arguments)
        with self._reaching():
            # WAIT counts the writes of its own connection.
            pipeline = self._client.pipeline(transaction=False)
            pipeline.execute_command("EVAL", script.source, len(keys), *keys, *arguments)
            pipeline.execute_command("WAIT", replicas, _REPLICA_WAIT_MS)
            reply, reached = await pipeline.execute(raise_on_error=False)  # its own error would quote the arguments
            if error := next((one for one in (reply, reached) if isinstance(one, Exception)), None):
                raise error
        if reached < replicas:
            raise Unavailable(self.part, f"{reached} of the {replicas} replicas that must confirm a write did so")
        return reply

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
        await self.run(_IS_PRIMARY, ())

    async def close(self) -> None:
        await self._client.aclose()


def pairs(flat: Sequence[bytes]) -> dict[bytes, bytes]:
    return dict(zip(flat[::2], flat[1::2], strict=True))
