from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST

from stillroom.model.admin import StackStatus, UserPage
from stillroom_gateway.access import Reader, TenantAdmin
from stillroom_gateway.admin import dead, keys, probes
from stillroom_gateway.exact import only
from stillroom_gateway.paging import Cursor, Limit, page, position
from stillroom_gateway.parts import Gateway
from stillroom_gateway.problems import Refusal, retry_after

router = APIRouter()
router.include_router(keys.router)
router.include_router(dead.router)


@router.get("/healthz", tags=["operations"])
async def health() -> dict[str, str]:
    """The process runs."""
    return {"status": "ok"}


@router.get("/readyz", tags=["operations"])
async def readiness(parts: Gateway) -> dict[str, str]:
    """All four stores answer."""
    await parts.health.check_all()
    if faults := "; ".join(parts.health.down.values()):
        raise Refusal(503, f"{faults.rstrip('.')}.", "`stillroom doctor` names the remedy.", retry_after(1))
    return {"status": "ok"}


@router.get("/metrics", tags=["operations"], response_class=Response)
async def prometheus_metrics(parts: Gateway) -> Response:
    """Metrics in Prometheus's text format."""
    return Response(await probes.exposition(parts), media_type=CONTENT_TYPE_LATEST)


@router.get("/v1/status", tags=["operations"])
async def stack_status(caller: Reader, parts: Gateway) -> StackStatus:
    """Each part's health, and each stream's backlog and oldest entry."""
    return await probes.status(parts, caller)


@router.get("/v1/users", tags=["users"], dependencies=only("limit", "cursor"))
async def list_users(caller: TenantAdmin, parts: Gateway, limit: Limit = 100, cursor: Cursor = None) -> UserPage:
    """The tenant's users, by id."""
    found = await parts.record.users.page(caller.tenant, position(cursor) or "", limit + 1)
    users, next_cursor = page(found, limit, lambda user: user.user_id)
    return UserPage(users=users, next_cursor=next_cursor)
