from typing import Annotated

from fastapi import APIRouter, Query, Response
from prometheus_client import CONTENT_TYPE_LATEST

from stillroom.errors import Incomplete, NotAllowed
from stillroom.model.admin import SpacePage, StackStatus, UserPage
from stillroom.model.fields import MAX_ID_CHARACTERS, Id
from stillroom.model.owner import Owner
from stillroom.stores.users import Users
from stillroom_gateway.admin.monitor import StackMonitor
from stillroom_gateway.http.access import Reader
from stillroom_gateway.http.exact import only
from stillroom_gateway.http.paging import Paged

Contains = Annotated[str, Query(max_length=MAX_ID_CHARACTERS, description="A part of the id; accents are optional.")]
Exactly = Annotated[Id | None, Query(description="Only the one with this id.")]


def routes(monitor: StackMonitor, users: Users) -> APIRouter:
    router = APIRouter()

    @router.get("/healthz", tags=["operations"])
    async def health() -> dict[str, str]:
        """The process runs."""
        return {"status": "ok"}

    @router.get("/readyz", tags=["operations"])
    async def readiness() -> dict[str, str]:
        """All four stores answer."""
        await monitor.health.check_all()
        if faults := "; ".join(monitor.health.down.values()):
            raise Incomplete(f"{faults.rstrip('.')}.", "`stillroom doctor` names the remedy.", retry_after=1)
        return {"status": "ok"}

    @router.get("/metrics", tags=["operations"], response_class=Response)
    async def prometheus_metrics() -> Response:
        """Metrics in Prometheus's text format."""
        return Response(await monitor.exposition(), media_type=CONTENT_TYPE_LATEST)

    @router.get("/v1/status", tags=["operations"])
    async def stack_status(caller: Reader) -> StackStatus:
        """Each part's health, and each stream's backlog and oldest entry."""
        return await monitor.status(caller)

    @router.get("/v1/spaces", tags=["spaces"], dependencies=only("limit", "cursor", "contains", "id", "user_id"))
    async def list_spaces(
        paging: Paged, caller: Reader, user_id: Id | None = None, contains: Contains = "", id: Exactly = None
    ) -> SpacePage:
        """The spaces that the key may read, by id. With `user_id`, those in which that user has said something."""
        of = caller.owner(user_id) if user_id else Owner(caller.tenant, "")
        among = None if caller.user_id is None else caller.read_spaces
        if id is not None:
            among = frozenset([id] if among is None or id in among else [])
        found = await users.spaces(of, paging.after or "", paging.wanted, contains, among)
        listed, next_cursor = paging.cut(found, lambda one: one.space)
        return SpacePage(spaces=listed, next_cursor=next_cursor)

    @router.get("/v1/users", tags=["users"], dependencies=only("limit", "cursor", "contains", "id"))
    async def list_users(paging: Paged, caller: Reader, contains: Contains = "", id: Exactly = None) -> UserPage:
        """The tenant's users, by id. That takes an admin key, but any key may look for one `id`."""
        if id is None and (caller.scope != "admin" or caller.user_id is not None):
            raise NotAllowed("Only an admin key that is not bound to a user lists the users.", "Use one, or pass id.")
        among = None if id is None else [caller.owner(id).user_id]
        found = await users.page(caller.tenant, paging.after or "", paging.wanted, contains, among)
        listed, next_cursor = paging.cut(found, lambda user: user.user_id)
        return UserPage(users=listed, next_cursor=next_cursor)

    return router
