"""Answers one MCP request. The tools call the gateway's own routes, in this process and with the caller's rights."""

from contextvars import ContextVar
from typing import Any

import httpx
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from stillroom.client.clients import AsyncStillroom
from stillroom.mcp_tools import Seat, build_server

_SEAT: ContextVar[Seat] = ContextVar("seat")
# The middleware has checked the key, or else the host and the origin.
_CHECKED_ALREADY = TransportSecuritySettings(enable_dns_rebinding_protection=False)


def _seat() -> Seat:
    if not (seat := _SEAT.get()).memory.user_id:
        raise ToolError("No user is named. Send the header X-Stillroom-User, or use a key that is bound to a user.")
    return seat


_SERVER = build_server(_seat)


class _Inside(AsyncStillroom):
    def __init__(self, outer: Scope, user_id: str | None) -> None:
        self._outer = outer
        super().__init__("http://127.0.0.1", user_id=user_id, retries=0)

    def _open(self, **options: Any) -> None:
        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            await self._outer["app"]({**scope, "state": dict(self._outer["state"])}, receive, send)

        super()._open(**options, transport=httpx.ASGITransport(app))


class McpReply(Response):
    """No state is kept between requests, so any gateway can answer any of them."""

    def __init__(
        self, user_id: str | None, project: str | None, agent_id: str | None, spaces: list[str], space: str | None
    ) -> None:
        super().__init__()
        self._user_id, self._place = user_id, (project, agent_id, spaces, space)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        _SERVER.streamable_http_app(json_response=True, stateless_http=True, transport_security=_CHECKED_ALREADY)
        manager = _SERVER.session_manager
        async with _Inside(scope, self._user_id) as memory:
            _SEAT.set(Seat(memory, *self._place))
            async with manager.run():
                await manager.handle_request(scope, receive, send)
