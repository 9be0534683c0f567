from fastapi import APIRouter, Request

from stillroom.model.api import DocumentWrite, DocumentWritten
from stillroom.model.fields import Id
from stillroom_gateway.documents.library import DocumentLibrary
from stillroom_gateway.http.access import ChangeJob, Writer, job_for
from stillroom_gateway.http.exact import only


def routes(library: DocumentLibrary) -> APIRouter:
    router = APIRouter(tags=["documents"])

    @router.put("/v1/documents")
    async def put_document(body: DocumentWrite, caller: Writer, request: Request) -> DocumentWritten:
        """Split a text by its headings, and keep it in place of any document with this name."""
        job = job_for(caller, body.user_id, body.space, request)
        return await library.put(job, body, only_own=caller.user_id is not None)

    @router.delete("/v1/documents", dependencies=only("user_id", "space", "name", "project"))
    async def remove_document(name: Id, job: ChangeJob, project: Id | None = None) -> DocumentWritten:
        """Delete every passage of a document."""
        return await library.remove(job, name, project)

    return router
