from fastapi import APIRouter

from stillroom.errors import NotAllowed
from stillroom.learning.router.advice import Advisor
from stillroom.learning.router.trajectories import trajectory_of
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
from stillroom_gateway.http.access import Reader, TenantAdmin, Writer
from stillroom_gateway.http.paging import Paged


def routes(advisor: Advisor) -> APIRouter:
    router = APIRouter(tags=["routing"])

    @router.post("/v1/route")
    async def route(body: RouteRequest, caller: Reader) -> Advice:
        """Advise whether to answer, recall memory, load a skill or call a tool. Nothing is run or stored."""
        return await advisor.advise(caller.owner(body.user_id), body)

    @router.post("/v1/trajectories")
    async def record_trajectory(body: TrajectoryWrite, caller: Writer) -> Trajectory:
        """Record a task, the decisions taken, and how it went."""
        return await advisor.record(caller.owner(body.user_id), body)

    @router.get("/v1/trajectories")
    async def list_trajectories(paging: Paged, caller: Reader, user_id: Id | None = None) -> TrajectoryPage:
        """A user's trajectories, newest first. An admin may leave `user_id` out, for the whole tenant's."""
        trajectories = advisor.stores.trajectories
        found = await trajectories.page(caller.tenant, caller.listed_user(user_id), paging.after, paging.wanted)
        documents, next_cursor = paging.cut(found, lambda document: document["order"])
        return TrajectoryPage(trajectories=[*map(trajectory_of, documents)], next_cursor=next_cursor)

    @router.get("/v1/capabilities")
    async def show_capabilities(caller: Reader) -> Capabilities:
        """The tenant's skills and tools."""
        return await advisor.stores.declarations.get(caller.tenant)

    @router.put("/v1/capabilities")
    async def declare_capabilities(body: Capabilities, caller: Writer) -> Capabilities:
        """Replace the tenant's skills and tools, which calls that name none are offered."""
        if caller.user_id is not None:
            raise NotAllowed("This key is bound to one user.", "Send `skills` and `tools` with each call instead.")
        await advisor.stores.declarations.put(caller.tenant, body)
        return body

    @router.post("/v1/learning/reindex")
    async def reindex_cases(caller: TenantAdmin) -> Reindexed:
        """Rebuild the case index from the trajectories, as is needed after a change of embedder."""
        return Reindexed(trajectories=await advisor.reindex(caller.tenant))

    return router
