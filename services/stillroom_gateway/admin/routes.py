from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST

from stillroom.errors import Incomplete
from stillroom.model.admin import StackStatus, UserPage
from stillroom.stores.sessions import Users
from stillroom_gateway.admin.monitor import StackMonitor
from stillroom_gateway.http.access import Reader, TenantAdmin
from stillroom_gateway.http.exact import only
from stillroom_gateway.http.paging import Paged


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

    @router.get("/v1/users", tags=["users"], dependencies=only("limit", "cursor"))
    async def list_users(paging: Paged, caller: TenantAdmin) -> UserPage:
        """The tenant's users, by id."""
        found = await users.page(caller.tenant, paging.after or "", paging.wanted)
        listed, next_cursor = paging.cut(found, lambda user: user.user_id)
        return UserPage(users=listed, next_cursor=next_cursor)

    return router
