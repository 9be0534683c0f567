"""Answers a valid read without FastAPI's routing and dependencies, which cost a quarter of a query embedding.

Anything else, a read that is not valid included, goes on to the routes, which also document these two.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stillroom.model.api import ContextRequest, ReadRequest, SearchRequest, SearchResult
from stillroom.model.owner import Owner
from stillroom_gateway.parts import Parts
from stillroom_gateway.reads.context import context
from stillroom_gateway.reads.search import search
from stillroom_gateway.replies import reply


@dataclass(frozen=True)
class _Route:
    path_format: str
    request: type[ReadRequest]
    answer: Callable[[Parts, Owner, Any], Awaitable[SearchResult]]


_ROUTES = {
    route.path_format: route
    for route in (_Route("/v1/context", ContextRequest, context), _Route("/v1/search", SearchRequest, search))
}


class Shortcut:
    """Stands behind the guard, which has checked the key (any scope may read) and gives the body in one piece."""

    def __init__(self, app: ASGIApp, parts: Parts) -> None:
        self._app, self._parts = app, parts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = _ROUTES.get(scope["path"]) if scope["method"] == "POST" else None
        if route is None:
            return await self._app(scope, receive, send)
        message = await receive()

        async def again() -> Message:
            return message

        try:
            request = route.request.model_validate_json(message["body"])
        except ValidationError:
            return await self._app(scope, again, send)
        scope["route"] = route
        result = await route.answer(self._parts, scope["state"]["caller"].owner(request.user_id), request)
        return await reply(result)(scope, receive, send)
