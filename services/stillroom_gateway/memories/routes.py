import json
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import Field, TypeAdapter, ValidationError

from stillroom.bus.wire import faults_of
from stillroom.errors import InvalidInput
from stillroom.model.admin import ReviewPage, StagedMemory
from stillroom.model.api import Effects, Filters, MemoryEdit, MemoryPage, MemoryWrite
from stillroom.model.fields import Id, Metadata
from stillroom.model.filters import Filter, warnings_about
from stillroom.model.memories import Memory, Status
from stillroom.model.view import View
from stillroom.model.withholdings import Forgetting, ForgettingPage
from stillroom.stores.memories import cursor_of
from stillroom_gateway.http.access import ChangeJob, Reader, ReadOwner, Writer, job_for
from stillroom_gateway.http.exact import only
from stillroom_gateway.http.paging import Cursor, Limit, Paged, paged
from stillroom_gateway.memories.deleting import MemoryDeleter
from stillroom_gateway.memories.editing import MemoryEditor
from stillroom_gateway.memories.foresight import Foresight
from stillroom_gateway.memories.forgettings import Forgettings
from stillroom_gateway.memories.forgettings import cursor_of as forgetting_cursor
from stillroom_gateway.memories.lookup import MemoryLookup
from stillroom_gateway.memories.written import MemoryWriter

_OBJECTS: dict[str, TypeAdapter[dict[str, Any]]] = {"metadata": TypeAdapter(Metadata), "filter": TypeAdapter(Filter)}


async def _condition(
    request: Request,
    if_status: Annotated[Status | None, Query(description="Answer 409 unless it has this status.")] = None,
) -> Status | None:
    """One that is misspelt or in the body would overrule another reviewer in silence."""
    others = " ".join(name for name in request.query_params if name != "if_status").encode()
    if b"status" in (others + await request.body()).lower():
        raise InvalidInput("The condition is misplaced, so nothing was done.", "Put if_status=staged in the query.")
    return if_status


IfStatus = Annotated[Status | None, Depends(_condition)]


class MemoryQuery(Filters):
    user_id: Id | None = None
    space: Id | None = None
    type: Id | None = None
    session_id: Id | None = None
    agent_id: Id | None = None
    project: Id | None = None
    metadata: str | None = Field(None, description="A JSON object, each pair of which must match.")
    filter: str | None = Field(None, description='Conditions on metadata as JSON, such as {"rank": {"gte": 3}}.')
    contains: list[Id] | None = Field(
        None, max_length=20, description="Words that the text must hold, in any letter case. Repeat it for others."
    )
    status: Literal[Status, "all"] = "active"
    order: Literal["oldest", "newest"] = "oldest"
    limit: Limit = 100
    cursor: Cursor = None


def _object(name: str, text: str | None) -> dict[str, Any]:
    try:
        return _OBJECTS[name].validate_python(json.loads(text)) if text else {}
    except ValidationError as error:
        cause = faults_of([fault | {"loc": [name]} for fault in error.errors()])
    except (ValueError, RecursionError):
        cause = f"{name}: it is not JSON, or is nested past the limit of 8 levels"
    raise InvalidInput(f"{cause}.", 'Write a JSON object like {"topic": "billing"}, percent-encoded.')


def _one(name: str, *given: str | None) -> str | None:
    if len(named := set(given) - {None}) > 1:
        raise InvalidInput(f"{name}: it is given twice and differs.", "Give it in the body or the query.")
    return next(iter(named), None)


def routes(
    lookup: MemoryLookup,
    writer: MemoryWriter,
    editor: MemoryEditor,
    deleter: MemoryDeleter,
    forgettings: Forgettings,
    foresight: Foresight,
) -> APIRouter:
    router = APIRouter(tags=["memories"])

    @router.get("/v1/memories")
    async def list_memories(query: Annotated[MemoryQuery, Query()], caller: Reader, request: Request) -> MemoryPage:
        """The owner's view: every agent's memories, with each parameter as an exact filter."""
        filters = query.model_dump(exclude={"user_id", "space", "order", "limit", "cursor"})
        filters |= {name: _object(name, filters[name]) for name in _OBJECTS}
        filters["status"] = None if query.status == "all" else query.status
        view = View.listing(caller.reading(query.user_id, query.space), **filters)
        paging = await paged(query.limit, query.cursor)
        found = await lookup.memories.page(view, paging.after, paging.wanted, newest_first=query.order == "newest")
        records, next_cursor = paging.cut(found, cursor_of)
        memories, warnings = [record.public() for record in records], warnings_about(filters["metadata"])
        unknown = sorted(request.query_params.keys() - MemoryQuery.model_fields.keys())[:5]
        warnings += [f"This route takes no parameter {name[:64]!r}, so it was ignored." for name in unknown]
        return MemoryPage(memories=memories, next_cursor=next_cursor, warnings=warnings)

    @router.post("/v1/memories")
    async def write_memory(body: MemoryWrite, caller: Writer, request: Request) -> Memory:
        """Remember a text as it is given. The reply comes once it is searchable."""
        job = job_for(caller, body.user_id, body.space, request)
        return (await writer.write(job, body, only_own=caller.user_id is not None)).public()

    @router.post("/v1/memories/{memory_id}/share")
    async def share_memory(memory_id: Id, user_id: Id, space: Id, caller: Writer, request: Request) -> Memory:
        """Copy one of a user's own memories into a space, under their id. Sharing it again updates the copy."""
        job = job_for(caller, user_id, space, request)
        return (await writer.share(job, await lookup.get(job.owner.person, memory_id))).public()

    @router.get("/v1/memories/{memory_id}")
    async def read_memory(memory_id: Id, owner: ReadOwner) -> Memory:
        """One memory, with its history."""
        return await lookup.with_history(owner, memory_id)

    @router.patch("/v1/memories/{memory_id}")
    async def edit_memory(
        memory_id: Id,
        body: MemoryEdit,
        caller: Writer,
        request: Request,
        user_id: Id | None = None,
        space: Id | None = None,
    ) -> Memory:
        """Change the fields that are given. The text that an edit replaces stays in the history."""
        job = job_for(caller, _one("user_id", user_id, body.user_id), _one("space", space, body.space), request)
        return (await editor.edit(job, memory_id, body)).public()

    @router.delete(
        "/v1/memories/{memory_id}",
        response_model=Memory,
        responses={204: {"description": "It was gone."}},
        dependencies=only("user_id", "space", "episodes"),
    )
    async def delete_memory(
        memory_id: Id,
        job: ChangeJob,
        episodes: Annotated[bool, Query(description="Also remove a fact's words from the episodes.")] = True,
    ) -> Memory | Response:
        """Delete a memory for good. A fact that it had superseded becomes current again. Its message stays."""
        record = await deleter.delete(job, memory_id, episodes=episodes)
        return record.public() if record else Response(status_code=204)

    @router.post("/v1/memories/{memory_id}/approve")
    async def approve_fact(memory_id: Id, job: ChangeJob, if_status: IfStatus) -> Memory:
        """Let a staged fact be recalled, and supersede."""
        return (await editor.judge(job, memory_id, "accepted", if_status)).public()

    @router.post("/v1/memories/{memory_id}/reject")
    async def reject_fact(memory_id: Id, job: ChangeJob, if_status: IfStatus) -> Memory:
        """Turn a fact down. It does not come back when its message is sent again."""
        return (await editor.judge(job, memory_id, "rejected", if_status)).public()

    @router.post("/v1/memories/{memory_id}/stage")
    async def stage_fact(memory_id: Id, job: ChangeJob, if_status: IfStatus) -> Memory:
        """Take a verdict back, so that the fact waits for review again."""
        return (await editor.judge(job, memory_id, "staged", if_status)).public()

    @router.get("/v1/memories/{memory_id}/effects")
    async def foresee_effects(
        memory_id: Id, owner: ReadOwner, of: Literal["delete", "approve"] = "delete", episodes: bool = True
    ) -> Effects:
        """What deleting or approving it would do to other memories. Nothing is changed."""
        record = await lookup.get(owner, memory_id)
        return await (
            foresight.of_deleting(record, episodes=episodes) if of == "delete" else foresight.of_approving(record)
        )

    @router.get("/v1/review")
    async def list_staged(
        paging: Paged, caller: Reader, user_id: Id | None = None, space: Id | None = None
    ) -> ReviewPage:
        """The facts that wait for review, oldest first: one user's, one space's, or the whole tenant's."""
        memories, after = lookup.memories, paging.after
        if space or (user_id := user_id or caller.user_id):
            view = View.listing(caller.reading(user_id, space), status="staged")
            found = await memories.page(view, after, paging.wanted)
        else:
            found = await memories.staged(caller.tenant, after, paging.wanted)
        records, next_cursor = paging.cut(found, cursor_of)
        return ReviewPage(memories=[StagedMemory.model_validate(vars(r)) for r in records], next_cursor=next_cursor)

    @router.get("/v1/forgettings")
    async def list_forgettings(paging: Paged, owner: ReadOwner) -> ForgettingPage:
        """What the user asked in their chats to have forgotten, and what was withheld for it. Newest first."""
        found, next_cursor = paging.cut(await forgettings.newest_first(owner, paging.after), forgetting_cursor)
        return ForgettingPage(forgettings=await forgettings.described(owner, found), next_cursor=next_cursor)

    @router.post("/v1/forgettings/{forgetting_id}/undo")
    async def undo_forgetting(forgetting_id: Id, job: ChangeJob) -> Forgetting:
        """Undo a request to forget, so that its memories come back. The reply comes once it is searchable."""
        return await forgettings.undo(job, forgetting_id)

    return router
