import asyncio
from collections.abc import AsyncIterator
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse

from stillroom.bus.wire import Job
from stillroom.model.api import Imported
from stillroom.model.fields import Id
from stillroom.model.owner import Owner
from stillroom.stores.database import Database
from stillroom_gateway.http.access import Reader, Writer
from stillroom_gateway.http.exact import only
from stillroom_gateway.transfer.exporting import export
from stillroom_gateway.transfer.importing import Importer
from stillroom_gateway.transfer.lines import read_lines

_JSON_LINES = "application/x-ndjson"
_TEXT = {"schema": {"type": "string"}}
_LINES = {"content": {_JSON_LINES: _TEXT}}
_ANY_LINES = {"content": {_JSON_LINES: _TEXT, "text/plain": _TEXT}}


async def _streamed(database: Database, owner: Owner) -> StreamingResponse:
    chunks = export(database, owner)
    first = await anext(chunks, b"")  # so that an outage is a problem document and not an empty export

    async def whole() -> AsyncIterator[bytes]:
        yield first
        async for chunk in chunks:
            yield chunk

    return StreamingResponse(whole(), media_type=_JSON_LINES)


def routes(database: Database, importer: Importer) -> APIRouter:
    router = APIRouter()
    exports: dict[str, Any] = {"response_class": StreamingResponse, "responses": {200: _LINES}}
    imports: dict[str, Any] = {"openapi_extra": {"requestBody": _ANY_LINES}}

    async def load(owner: Owner, request: Request) -> Imported:
        job = Job(owner, "bulk", request.state.request_id)
        return await importer.load(job, await asyncio.to_thread(read_lines, await request.body()))

    @router.get("/v1/users/{user_id:id}/export", tags=["users"], dependencies=only(), **exports)
    async def export_user(user_id: Id, caller: Reader) -> StreamingResponse:
        """The user's sessions, messages and memories with their history, as JSON Lines."""
        return await _streamed(database, caller.owner(user_id))

    @router.post("/v1/users/{user_id:id}/import", tags=["users"], dependencies=only(), **imports)
    async def import_user(user_id: Id, caller: Writer, request: Request) -> Imported:
        """Load an export, whole or a run of lines at a time. The reply counts what was new, once it is searchable."""
        return await load(caller.owner(user_id), request)

    @router.get("/v1/spaces/{space:id}/export", tags=["spaces"], dependencies=only("user_id"), **exports)
    async def export_space(space: Id, caller: Reader, user_id: Id | None = None) -> StreamingResponse:
        """The same for a space, or with `user_id` for one member's part of it. Each line names its speaker."""
        return await _streamed(database, caller.reading(user_id, space))

    @router.post("/v1/spaces/{space:id}/import", tags=["spaces"], dependencies=only("user_id"), **imports)
    async def import_space(space: Id, caller: Writer, request: Request, user_id: Id | None = None) -> Imported:
        """Load a space's export, or with `user_id` a user's export as that member's words."""
        return await load(caller.writing(user_id, space), request)

    return router
