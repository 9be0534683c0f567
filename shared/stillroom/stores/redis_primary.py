"""Connections that follow a Redis's primary: through Sentinel, or by a name that the provider moves."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Connection, Redis
from redis.asyncio.connection import parse_url

_SENTINEL_PORT = 26379
_SENTINEL_SECONDS = 1.0
_DEMOTED = ("UNBLOCKED", "MASTERDOWN")


class NotPrimary(exceptions.ConnectionError):
    """The server may have been replaced. Its text is ours, and safe to show."""


class _Sentinels:
    def __init__(self, addresses: Sequence[tuple[str, int]], name: str, options: dict[str, Any]) -> None:
        self._addresses, self._name = addresses, name
        self._options: dict[str, Any] = options | {"socket_timeout": _SENTINEL_SECONDS, "retry": None, "protocol": 2}

    async def primary(self) -> tuple[str, int]:
        """By the latest failover that a majority knows of. One that is cut off would name the old primary for ever."""
        asks = [asyncio.create_task(self._ask(*address)) for address in self._addresses]
        answers: list[tuple[int, str, int]] = []
        try:
            for ask in asyncio.as_completed(asks):
                answers += filter(None, [await ask])
                if 2 * len(answers) > len(asks):
                    break
        finally:
            for task in asks:
                task.cancel()
        if not answers:
            raise NotPrimary(f"no Sentinel names a primary {self._name!r}; check the URL's hosts, name and passwords")
        return max(answers)[1:]

    async def _ask(self, host: str, port: int) -> tuple[int, str, int] | None:
        with suppress(exceptions.RedisError, OSError):
            async with Redis(host=host, port=port, **self._options) as sentinel:
                sentinel.response_callbacks.clear()
                reply = await sentinel.execute_command("SENTINEL", "MASTER", self._name)  # type: ignore[no-untyped-call]
            state = dict(zip(reply[::2], reply[1::2], strict=True))
            return int(state[b"config-epoch"]), state[b"ip"].decode(), int(state[b"port"])
        return None


def _through_sentinels(url: str) -> tuple[str, _Sentinels]:
    """Reads redis+sentinel://[user:password@]host[:port],host[:port]/name[/db][?options]."""
    scheme, _, rest = url.partition("+sentinel://")
    rest, _, query = rest.partition("?")
    login, at, rest = rest.rpartition("@")
    hosts, name, *database = rest.rstrip("/").split("/")
    addresses = [(str(a.hostname), a.port or _SENTINEL_PORT) for a in (urlsplit(f"//{h}") for h in hosts.split(","))]
    given = dict(parse_qsl(query))
    options: dict[str, Any] = {key: given.pop(f"sentinel_{key}", None) for key in ("username", "password")}
    plain = f"{scheme}://{login}{at}primary/{''.join(database)}?{urlencode(given)}"
    options |= {key: value for key, value in parse_url(plain).items() if key.startswith("ssl_")}
    return plain, _Sentinels(addresses, unquote(name), options | {"ssl": scheme == "rediss"})


def connecting_to(url: str) -> tuple[str, type[Connection]]:
    """A URL that redis-py can read, and the class to connect with. Raises ValueError for one that cannot be read."""
    url, sentinels = _through_sentinels(url) if "+sentinel" in url.partition(":")[0] else (url, None)
    options: dict[str, Any] = dict(parse_url(url))
    base: Any = options.pop("connection_class", Connection)
    try:
        BlockingConnectionPool(connection_class=base, **options).make_connection()  # type: ignore[no-untyped-call]
    except TypeError:
        raise ValueError("it has an option that redis-py does not know") from None

    class PrimaryConnection(base):  # type: ignore[misc]
        async def _connect(self) -> None:
            if sentinels:
                self.host, self.port = await sentinels.primary()
            await super()._connect()

        async def read_response(self, *arguments: Any, **options: Any) -> Any:
            """A demoted primary keeps its connections, so it is we who must hang up and look again."""
            try:
                return await super().read_response(*arguments, **options)
            except exceptions.ResponseError as error:
                if isinstance(error, exceptions.ReadOnlyError) or str(error).startswith(_DEMOTED):
                    reason = "it is a replica; its URL must lead to the primary"
                elif "NOREPLICAS" in str(error):
                    reason = "it refuses writes (NOREPLICAS), since no replica follows it"
                else:
                    raise
            await self.disconnect()
            raise NotPrimary(reason)

    return url, PrimaryConnection
