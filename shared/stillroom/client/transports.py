"""The two ways to carry out a plan: blocking and async. Nothing here knows a route."""

import asyncio
import ipaddress
import itertools
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any, Self, cast

import httpx

from stillroom.client.calls import SLOW_SECONDS, Call, Listing, Plan, T
from stillroom.client.errors import BadArgument, no_answer
from stillroom.client.retries import pause_after
from stillroom.client.settings import ClientSettings

_CONNECT_SECONDS = 5.0


class Connection:
    """An address, a key, and the user that calls are about unless they name another."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        user_id: str | None = None,
        timeout: float = 30.0,
        retries: int = 2,
        space: str | None = None,
    ) -> None:
        settings = ClientSettings.load()
        # The proxy's base URL, which people have at hand, ends in /v1. Every route adds that itself.
        self.url = (url or settings.url).rstrip("/").removesuffix("/v1")
        self.user_id, self.space = user_id, space
        self.timeout = timeout
        self.retries = retries
        base = _checked_url(self.url)
        self._open(
            base_url=base,
            headers=_authorization(api_key or settings.api_key),
            # A company proxy in the environment cannot reach this machine's loopback, and should not see it.
            trust_env=not _is_loopback(base.host),
            # Loading the certificate store takes longer than a call, and plain HTTP follows no redirect to TLS.
            verify=base.scheme == "https" or not _is_loopback(base.host),
            # Under uvicorn's five seconds, so that a request is not sent on a connection that is being closed.
            limits=httpx.Limits(max_connections=100, keepalive_expiry=4),
        )

    def _open(self, **options: Any) -> None:
        raise NotImplementedError

    def _user(self, user_id: str | None) -> str:
        user = self.user_id if user_id is None else user_id
        if not user:
            raise BadArgument("No user is named. Pass user_id to this call, or to the client.")
        return user

    def _whose(self, user_id: str | None, space: str | None, *, speaks: bool = False) -> dict[str, str | None]:
        """In a space the client's user is only who `speaks`. They do not narrow a list, or limit what is changed."""
        if (space := self.space if space is None else space) is None:
            return {"user_id": self._user(user_id)}
        return {"user_id": self.user_id if speaks and user_id is None else user_id, "space": space}

    def _fields(self, arguments: Mapping[str, Any], *, speaks: bool = False, **changed: Any) -> dict[str, Any]:
        """A method's own arguments as the fields of its request, so that its signature is the only list of them."""
        user_id, fields = arguments["user_id"], {**arguments, "self": None}
        for name in {"types", "spaces"} & arguments.keys():
            fields[name] = [names] if isinstance(names := arguments[name], str) else names and list(names)
        if "space" in arguments:
            return fields | self._whose(user_id, arguments["space"], speaks=speaks) | changed
        if "spaces" in arguments:
            fields["spaces"] = ([self.space] if self.space and fields["spaces"] is None else fields["spaces"]) or None
        alone = fields.get("spaces") and user_id is None and self.user_id is None
        return fields | {"user_id": None if alone else self._user(user_id)} | changed

    def _request(self, http: httpx.Client | httpx.AsyncClient, call: Call) -> httpx.Request:
        seconds = max(self.timeout, SLOW_SECONDS) if call.slow else self.timeout
        try:
            return http.build_request(
                call.method,
                call.path,
                params=call.params or None,
                content=call.content,
                headers={} if call.content is None else {"content-type": call.content_type},
                timeout=httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
            )
        except (httpx.InvalidURL, UnicodeEncodeError):
            raise BadArgument("An id or filter is too long or not valid Unicode. Correct it.") from None


class Blocking(Connection):
    def _open(self, **options: Any) -> None:
        self._http = httpx.Client(**options)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, call: Call) -> httpx.Response:
        attempts = itertools.count()
        while True:
            outcome: httpx.Response | httpx.RequestError
            try:
                outcome = self._http.send(self._request(self._http, call), stream=call.streamed)
                if outcome.is_success:
                    return outcome
                outcome.read()
            except httpx.RequestError as error:
                outcome = error
            time.sleep(pause_after(outcome, call, next(attempts), self.retries))

    def _run(self, plan: Plan[T]) -> T:
        try:
            call = next(plan)
            while True:
                call = plan.send(self._send(call))
        except StopIteration as done:
            return cast(T, done.value)

    def _walk(self, listing: Listing[T]) -> Iterator[T]:
        cursor = None
        while True:
            items, cursor = self._run(listing.page(cursor))
            yield from items
            if not cursor:
                return

    def _lines(self, call: Call) -> Iterator[str]:
        response, lines = self._send(call), _Lines()
        try:
            for chunk in response.iter_bytes():
                yield from lines.feed(chunk)
            yield from lines.feed(b"\n")
        except httpx.RequestError as error:
            raise no_answer(error, response.url) from error
        finally:
            response.close()


class Awaiting(Connection):
    def _open(self, **options: Any) -> None:
        self._options = options
        self._pools: dict[asyncio.AbstractEventLoop, httpx.AsyncClient] = {}

    @property
    def _http(self) -> httpx.AsyncClient:
        """A connection belongs to the loop that opened it, and a script may call `asyncio.run` more than once."""
        loop = asyncio.get_running_loop()
        if loop not in self._pools:
            for ended in filter(lambda other: other.is_closed(), list(self._pools)):
                self._pools.pop(ended, None)
            self._pools[loop] = httpx.AsyncClient(**self._options)
        return self._pools[loop]

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _send(self, call: Call) -> httpx.Response:
        attempts = itertools.count()
        while True:
            outcome: httpx.Response | httpx.RequestError
            try:
                outcome = await self._http.send(self._request(self._http, call), stream=call.streamed)
                if outcome.is_success:
                    return outcome
                await outcome.aread()
            except httpx.RequestError as error:
                outcome = error
            await asyncio.sleep(pause_after(outcome, call, next(attempts), self.retries))

    async def _run(self, plan: Plan[T]) -> T:
        try:
            call = next(plan)
            while True:
                call = plan.send(await self._send(call))
        except StopIteration as done:
            return cast(T, done.value)

    async def _walk(self, listing: Listing[T]) -> AsyncIterator[T]:
        cursor = None
        while True:
            items, cursor = await self._run(listing.page(cursor))
            for item in items:
                yield item
            if not cursor:
                return

    async def _lines(self, call: Call) -> AsyncIterator[str]:
        response, lines = await self._send(call), _Lines()
        try:
            async for chunk in response.aiter_bytes():
                for line in lines.feed(chunk):
                    yield line
            for line in lines.feed(b"\n"):
                yield line
        except httpx.RequestError as error:
            raise no_answer(error, response.url) from error
        finally:
            await response.aclose()


class _Lines:
    """Splits at line feeds only. httpx also splits at U+2028 and U+0085, which JSON leaves bare inside strings."""

    def __init__(self) -> None:
        self._rest = b""

    def feed(self, chunk: bytes) -> list[str]:
        *whole, self._rest = (self._rest + chunk).split(b"\n")
        return [line.decode(errors="replace") + "\n" for line in whole if line]


def _checked_url(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) < 1 << 16:
            return parsed
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise BadArgument("The gateway's address is not an HTTP URL. Write it like http://127.0.0.1:8420.")


def _authorization(api_key: str | None) -> dict[str, str]:
    key = (api_key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise BadArgument("The API key holds characters that no key has. Copy it again.")
    return {"authorization": f"Bearer {key}"} if key else {}


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
