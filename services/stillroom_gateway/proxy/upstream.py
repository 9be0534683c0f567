"""The one server that the proxy talks to."""

from collections.abc import Mapping

import httpx

from stillroom.errors import Refusal, SetupError, UpstreamFailed, UpstreamTimedOut
from stillroom_gateway.proxy.settings import ProxySettings

_CONNECT_SECONDS = 10
# A list of what may pass, since a caller's key can stand in headers that we have never heard of.
_SENT_ON = (
    "accept",
    "idempotency-key",
    "openai-beta",
    "openai-organization",
    "openai-project",
    "anthropic-beta",
    "user-agent",
)
# What describes the connection to the upstream, or would set policy for the gateway's own address.
_NOT_SENT_BACK = (
    *(b"connection", b"keep-alive", b"proxy-", b"trailer", b"transfer-encoding", b"upgrade"),
    *(b"content-length", b"content-encoding", b"date", b"server"),
    *(b"access-control-", b"alt-svc", b"set-cookie", b"strict-transport-security", b"x-stillroom-"),
)
_RENAMED = {b"x-request-id": b"x-upstream-request-id"}


class Upstream:
    def __init__(self, base_url: str, settings: ProxySettings) -> None:
        try:
            self._base = str(httpx.URL(base_url)).rstrip("/")
        except httpx.InvalidURL:
            raise SetupError("STILLROOM_PROXY_UPSTREAM is not a URL. Write it as https://host:port/v1.") from None
        self._key = settings.proxy_api_key
        self._timeout = httpx.Timeout(settings.proxy_timeout_seconds, connect=_CONNECT_SECONDS).as_dict()
        # Each open stream holds a connection, so any limit here would queue chats behind each other.
        self._client = httpx.AsyncClient(limits=httpx.Limits(max_connections=None, max_keepalive_connections=32))

    async def send(self, path: str, query: str, headers: Mapping[str, str], body: bytes | None) -> httpx.Response:
        """Returns once the response's headers are in. The caller closes it."""
        sent = {name: headers[name].encode("latin-1") for name in _SENT_ON if name in headers}
        sent["accept-encoding"] = b"identity"  # a compressor would hold tokens back
        if self._key:
            sent["authorization"] = f"Bearer {self._key}".encode()
        if body is not None:
            sent["content-type"] = b"application/json"
        # Not built by the client, which would add cookies that the upstream set for another caller.
        request = httpx.Request(
            "GET" if body is None else "POST",
            f"{self._base}/{path}",
            params=query or None,
            headers=[(name.encode(), value) for name, value in sent.items()],
            content=body,
            extensions={"timeout": self._timeout},
        )
        try:
            return await self._client.send(request, stream=True)
        except httpx.HTTPError as error:
            raise _refusal(error) from None

    async def close(self) -> None:
        await self._client.aclose()


async def whole_body(response: httpx.Response) -> bytes:
    try:
        return await response.aread()
    except httpx.HTTPError as error:
        raise _refusal(error) from None
    finally:
        await response.aclose()


def passed_headers(response: httpx.Response) -> list[tuple[bytes, bytes]]:
    lowered = ((name.lower(), value) for name, value in response.headers.raw)
    return [(_RENAMED.get(name, name), value) for name, value in lowered if not name.startswith(_NOT_SENT_BACK)]


def _refusal(error: httpx.HTTPError) -> Refusal:
    if isinstance(error, httpx.ReadTimeout):
        return UpstreamTimedOut("The upstream did not answer in time.", "Raise STILLROOM_PROXY_TIMEOUT_SECONDS.")
    cause = f"The connection to the upstream failed ({type(error).__name__})."
    return UpstreamFailed(cause, "Start it, or correct STILLROOM_PROXY_UPSTREAM.")
