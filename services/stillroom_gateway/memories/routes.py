import json
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import TypeAdapter

from stillroom.bus.wire import Job
from stillroom.model.admin import ReviewPage, StagedMemory
from stillroom.model.api import MemoryEdit, MemoryPage, MemoryWrite
from stillroom.model.fields import Id, Metadata
from stillroom.model.memories import Kind, Memory, Status
from stillroom.model.withholdings import Forgetting, ForgettingPage
from stillroom.stores.memories import Listing, cursor_of
from stillroom_gateway.access import Reader, Writer
from stillroom_gateway.exact import only
from stillroom_gateway.memories import changes, explicit, forgettings
from stillroom_gateway.paging import Cursor, Limit, page, position
from stillroom_gateway.parts import Gateway
from stillroom_gateway.problems import Refusal
from stillroom_gateway.replies import reply

router = APIRouter(tags=["memories"])

_METADATA: TypeAdapter[dict[str, Any]] = TypeAdapter(Metadata)


async def _job(user_id: Id, caller: Writer, request: Request) -> Job:
    return Job(caller.owner(user_id), request_id=request.state.request_id)


Change = Annotated[Job, Depends(_job)]


def _metadata(text: str | None) -> dict[str, Any]:
    try:
        return _METADATA.validate_python(json.loads(text)) if text else {}
    except (ValueError, RecursionError):
        cause = "metadata: it is not a JSON object within the limits of 16 KiB and 8 levels."
        raise Refusal(422, cause, 'Write it like {"topic": "billing"}, percent-encoded.') from None


@router.get("/v1/memories", response_model=MemoryPage)
async def list_memories(
    user_id: Id,
    caller: Reader,
    parts: Gateway,
    kind: Kind | None = None,
    type: Id | None = None,
    session_id: Id | None = None,
    agent_id: Id | None = None,
    project: Id | None = None,
    metadata: Annotated[str | None, Query(description="A JSON object, each pair of which must match.")] = None,
    entity: Id | None = None,
    status: Literal[Status, "all"] = "active",
    order: Literal["oldest", "newest"] = "oldest",
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Response:
    """The owner's view: every agent's memories, with each parameter as an exact filter."""
    filters = (kind, type, session_id, agent_id, project, _metadata(metadata), entity)
    listing = Listing(None if status == "all" else status, *filters, newest_first=order == "newest")
    found = await parts.record.memories.page(caller.owner(user_id), listing, position(cursor), limit + 1)
    records, next_cursor = page(found, limit, cursor_of)
    return reply(MemoryPage(memories=[record.public() for record in records], next_cursor=next_cursor))


@router.post("/v1/memories")
async def write_memory(body: MemoryWrite, caller: Writer, parts: Gateway, request: Request) -> Memory:
    """Remember a text as it is given. The reply comes once it is searchable."""
    return (await explicit.write(parts, await _job(body.user_id, caller, request), body)).public()


@router.get("/v1/memories/{memory_id}")
async def read_memory(memory_id: Id, user_id: Id, caller: Reader, parts: Gateway) -> Memory:
    """One memory, with its history."""
    return await changes.read(parts, caller.owner(user_id), memory_id)


@router.patch("/v1/memories/{memory_id}")
async def edit_memory(
    memory_id: Id, body: MemoryEdit, caller: Writer, parts: Gateway, request: Request, user_id: Id | None = None
) -> Memory:
    """Change the fields that are given. The text that an edit replaces stays in the history."""
    named = {user_id, body.user_id} - {None}
    if len(named) != 1:
        raise Refusal(422, "user_id: it is missing, or given twice and differs.", "Give it in the body or the query.")
    return (await changes.edit(parts, await _job(str(named.pop()), caller, request), memory_id, body)).public()


@router.delete(
    "/v1/memories/{memory_id}",
    response_model=Memory,
    responses={204: {"description": "It was gone."}},
    dependencies=only("user_id", "episodes"),
)
async def delete_memory(
    memory_id: Id,
    job: Change,
    parts: Gateway,
    episodes: Annotated[bool, Query(description="Also take what a fact says out of episodes.")] = True,
) -> Response:
    """Delete a memory for good. A fact that it had superseded becomes current again. Its message stays."""
    record = await changes.delete(parts, job, memory_id, episodes=episodes)
    return reply(record.public()) if record else Response(status_code=204)


@router.post("/v1/memories/{memory_id}/approve")
async def approve_fact(memory_id: Id, job: Change, parts: Gateway) -> Memory:
    """Let a staged fact be recalled, and supersede."""
    return (await changes.judge(parts, job, memory_id, "accepted")).public()


@router.post("/v1/memories/{memory_id}/reject")
async def reject_fact(memory_id: Id, job: Change, parts: Gateway) -> Memory:
    """Turn a fact down. It does not come back when its message is sent again."""
    return (await changes.judge(parts, job, memory_id, "rejected")).public()


@router.get("/v1/review")
async def list_staged(
    caller: Reader, parts: Gateway, user_id: Id | None = None, limit: Limit = 100, cursor: Cursor = None
) -> ReviewPage:
    """The facts that wait for review, oldest first: one user's, or the whole tenant's."""
    memories, after = parts.record.memories, position(cursor)
    if user := user_id or caller.user_id:
        found = await memories.page(caller.owner(user), Listing("staged"), after, limit + 1)
    else:
        found = await memories.staged(caller.tenant, after, limit + 1)
    records, next_cursor = page(found, limit, cursor_of)
    return ReviewPage(memories=[StagedMemory.model_validate(vars(r)) for r in records], next_cursor=next_cursor)


@router.get("/v1/forgettings")
async def list_forgettings(
    user_id: Id, caller: Reader, parts: Gateway, limit: Limit = 100, cursor: Cursor = None
) -> ForgettingPage:
    """What the user asked in their chats to have forgotten, and what was withheld for it. Newest first."""
    owner = caller.owner(user_id)
    found, next_cursor = page(
        await forgettings.newest_first(parts, owner, position(cursor)), limit, forgettings.cursor_of
    )
    return ForgettingPage(forgettings=await forgettings.described(parts, owner, found), next_cursor=next_cursor)


@router.post("/v1/forgettings/{forgetting_id}/undo")
async def undo_forgetting(forgetting_id: Id, job: Change, parts: Gateway) -> Forgetting:
    """Let what a forgetting withholds be recalled again. The reply comes once it is searchable."""
    return await forgettings.undo(parts, job, forgetting_id)
