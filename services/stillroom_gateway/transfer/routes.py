import asyncio
from collections.abc import AsyncIterator

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse

from stillroom.bus.wire import Job
from stillroom.model.api import Imported
from stillroom.model.fields import Id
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


def routes(database: Database, importer: Importer) -> APIRouter:
    router = APIRouter(tags=["users"], dependencies=only())

    @router.get("/v1/users/{user_id:id}/export", response_class=StreamingResponse, responses={200: _LINES})
    async def export_user(user_id: Id, caller: Reader) -> StreamingResponse:
        """The user's sessions, messages and memories with their history, as JSON Lines."""
        chunks = export(database, caller.owner(user_id))
        first = await anext(chunks)  # so that an outage is a problem document and not an empty export

        async def whole() -> AsyncIterator[bytes]:
            yield first
            async for chunk in chunks:
                yield chunk

        return StreamingResponse(whole(), media_type=_JSON_LINES)

    @router.post("/v1/users/{user_id:id}/import", openapi_extra={"requestBody": _ANY_LINES})
    async def import_user(user_id: Id, caller: Writer, request: Request) -> Imported:
        """Load an export, whole or a run of lines at a time. The reply counts what was new, once it is searchable."""
        job = Job(caller.owner(user_id), "bulk", request.state.request_id)
        return await importer.load(job, await asyncio.to_thread(read_lines, await request.body()))

    return router
