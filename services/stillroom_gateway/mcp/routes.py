import asyncio
from importlib import import_module

from fastapi import APIRouter, Request, Response

from stillroom_gateway.http.access import Reader
from stillroom_gateway.naming import id_in_header, spaces_in_header

_BODY = {
    "requestBody": {
        "description": "A JSON-RPC message of the Model Context Protocol.",
        "content": {"application/json": {"schema": {"type": "object"}}},
    }
}


def routes() -> APIRouter:
    router = APIRouter(tags=["mcp"])

    @router.post("/mcp/", include_in_schema=False)
    @router.post("/mcp", openapi_extra=_BODY)
    async def mcp(request: Request, caller: Reader) -> Response:
        """The MCP tools, for the user to whom the key is bound or whom X-Stillroom-User names."""
        user_id, project, agent_id = (id_in_header(request.headers, name) for name in ("User", "Project", "Agent"))
        spaces, space = spaces_in_header(request.headers), id_in_header(request.headers, "Space")
        caller.reader(user_id := user_id or caller.user_id, spaces)
        if space:
            caller.writing(user_id, space)
        # The MCP package is slow to load and large, and most gateways never need it.
        await asyncio.to_thread(import_module, "stillroom_gateway.http.mcp")
        from stillroom_gateway.http.mcp import McpReply

        return McpReply(user_id, project, agent_id, spaces, space)

    return router
