"""The servers that the proxy talks to."""

from collections.abc import Mapping
from typing import NamedTuple

import httpx

from stillroom.errors import Missing, Refusal, SetupError, UpstreamFailed, UpstreamTimedOut
from stillroom_gateway.proxy.settings import ProxySettings

_CONNECT_SECONDS = 10
# A list of what may pass, since a caller's key can stand in headers that we have never heard of.
_SENT_ON = ("accept", "idempotency-key", "anthropic-beta", "user-agent")
_SENT_TO_OPENAI = (*_SENT_ON, "openai-beta", "openai-organization", "openai-project")
_SENT_TO_ANTHROPIC = (*_SENT_ON, "anthropic-version")
# What describes the connection to the upstream, or would set policy for the gateway's own address.
_NOT_SENT_BACK = (
    *(b"connection", b"keep-alive", b"proxy-", b"trailer", b"transfer-encoding", b"upgrade"),
    *(b"content-length", b"content-encoding", b"date", b"server"),
    *(b"access-control-", b"alt-svc", b"set-cookie", b"strict-transport-security", b"x-stillroom-"),
)
_RENAMED = {b"x-request-id": b"x-upstream-request-id"}


def upstreams(settings: ProxySettings) -> tuple["Upstream", "Upstream"]:
    """OpenAI's and Anthropic's. Each is given only its own key."""
    key, other_key = settings.proxy_api_key, settings.proxy_anthropic_api_key
    openai = Target("STILLROOM_PROXY_UPSTREAM", "http://127.0.0.1:11434/v1", _SENT_TO_OPENAI)
    anthropic = Target("STILLROOM_PROXY_ANTHROPIC_UPSTREAM", "https://api.anthropic.com", _SENT_TO_ANTHROPIC)
    anthropic_url = (settings.proxy_anthropic_upstream or "").rstrip("/").removesuffix("/v1")
    return (
        Upstream(openai, settings.proxy_upstream or "", {"authorization": f"Bearer {key}"} if key else {}, settings),
        Upstream(anthropic, anthropic_url, {"x-api-key": other_key} if other_key else {}, settings),
    )


class Target(NamedTuple):
    setting: str
    example: str
    sent_on: tuple[str, ...]


class Upstream:
    def __init__(self, target: Target, base_url: str, login: Mapping[str, str], settings: ProxySettings) -> None:
        try:
            self._base = str(httpx.URL(base_url)).rstrip("/")
        except httpx.InvalidURL:
            raise SetupError(f"{target.setting} is not a URL. Write it like {target.example}.") from None
        self._target, self._login = target, {name: value.encode() for name, value in login.items()}
        self._timeout = httpx.Timeout(settings.proxy_timeout_seconds, connect=_CONNECT_SECONDS).as_dict()
        self._client: httpx.AsyncClient | None = None

    def require(self) -> httpx.AsyncClient:
        if not self._base:
            remedy = f"Set {self._target.setting} to a base URL such as {self._target.example}, and restart."
            raise Missing("The proxy is off for this API, since it has no upstream.", remedy)
        # Each open stream holds a connection, so any limit here would queue chats behind each other.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=32)
        self._client = self._client or httpx.AsyncClient(limits=limits)
        return self._client

    async def send(self, path: str, query: str, headers: Mapping[str, str], body: bytes | None) -> httpx.Response:
        """Returns once the response's headers are in. The caller closes it."""
        client = self.require()
        sent = {name: headers[name].encode("latin-1") for name in self._target.sent_on if name in headers} | self._login
        sent["accept-encoding"] = b"identity"  # a compressor would hold tokens back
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
            return await client.send(request, stream=True)
        except httpx.HTTPError as error:
            raise _refusal(error, f"Start it, or correct {self._target.setting}.") from None

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()


async def whole_body(response: httpx.Response) -> bytes:
    try:
        return await response.aread()
    except httpx.HTTPError as error:
        raise _refusal(error, "Send the request again.") from None
    finally:
        await response.aclose()


def passed_headers(response: httpx.Response) -> list[tuple[bytes, bytes]]:
    lowered = ((name.lower(), value) for name, value in response.headers.raw)
    return [(_RENAMED.get(name, name), value) for name, value in lowered if not name.startswith(_NOT_SENT_BACK)]


def _refusal(error: httpx.HTTPError, remedy: str) -> Refusal:
    if isinstance(error, httpx.ReadTimeout):
        return UpstreamTimedOut("The upstream did not answer in time.", "Raise STILLROOM_PROXY_TIMEOUT_SECONDS.")
    cause = f"The connection to the upstream failed ({type(error).__name__})."
    return UpstreamFailed(cause, remedy)
