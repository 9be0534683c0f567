from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter

from stillroom.model.fields import Id
from stillroom.model.routing import (
    Advice,
    Capabilities,
    Reindexed,
    RouteRequest,
    Trajectory,
    TrajectoryPage,
    TrajectoryWrite,
)
from stillroom.stores.trajectories import trajectory_of
from stillroom_gateway.access import Reader, TenantAdmin, Writer
from stillroom_gateway.learning.state import Learning
from stillroom_gateway.learning.whose import listed_user
from stillroom_gateway.paging import Cursor, Limit, page, position
from stillroom_gateway.parts import Gateway, Parts
from stillroom_gateway.problems import Refusal
from stillroom_gateway.routing import advice
from stillroom_gateway.routing.advisor import Advisor

router = APIRouter(tags=["routing"])


@asynccontextmanager
async def lifespan(parts: Parts) -> AsyncIterator[None]:
    parts.keep(Advisor(parts.get(Learning), parts.embedder))  # features start in alphabetical order
    yield


@router.post("/v1/route")
async def route(body: RouteRequest, caller: Reader, parts: Gateway) -> Advice:
    """Advise whether to answer, recall memory, load a skill or call a tool. Nothing is run or stored."""
    return await advice.advise(parts, caller.owner(body.user_id), body)


@router.post("/v1/trajectories")
async def record_trajectory(body: TrajectoryWrite, caller: Writer, parts: Gateway) -> Trajectory:
    """Record a task, the decisions taken, and how it went."""
    return await advice.record(parts, caller.owner(body.user_id), body)


@router.get("/v1/trajectories")
async def list_trajectories(
    caller: Reader, parts: Gateway, user_id: Id | None = None, limit: Limit = 100, cursor: Cursor = None
) -> TrajectoryPage:
    """A user's trajectories, newest first. An admin may leave `user_id` out, for the whole tenant's."""
    trajectories = parts.get(Learning).stores.trajectories
    found = await trajectories.page(caller.tenant, listed_user(caller, user_id), position(cursor), limit + 1)
    documents, next_cursor = page(found, limit, lambda document: document["order"])
    return TrajectoryPage(trajectories=[*map(trajectory_of, documents)], next_cursor=next_cursor)


@router.get("/v1/capabilities")
async def show_capabilities(caller: Reader, parts: Gateway) -> Capabilities:
    """The tenant's skills and tools."""
    return await parts.get(Learning).stores.declarations.get(caller.tenant)


@router.put("/v1/capabilities")
async def declare_capabilities(body: Capabilities, caller: Writer, parts: Gateway) -> Capabilities:
    """Replace the tenant's skills and tools, which calls that name none are offered."""
    if caller.user_id is not None:
        raise Refusal(403, "This key is bound to one user.", "Send `skills` and `tools` with each call instead.")
    await parts.get(Learning).stores.declarations.put(caller.tenant, body)
    return body


@router.post("/v1/learning/reindex")
async def reindex_cases(caller: TenantAdmin, parts: Gateway) -> Reindexed:
    """Rebuild the case index from the trajectories, as is needed after a change of embedder."""
    return Reindexed(trajectories=await advice.reindex(parts, caller.tenant))
