from fastapi import APIRouter, Request

from stillroom.bus.indexer import Indexer
from stillroom.model.reprocessing import Reprocessed, ReprocessRequest
from stillroom.stores.database import Database
from stillroom_gateway.http.access import TenantAdmin
from stillroom_gateway.http.exact import only
from stillroom_gateway.reprocess.steps import Steps


def routes(database: Database, indexer: Indexer) -> APIRouter:
    router = APIRouter(tags=["operations"], dependencies=only())

    @router.post("/v1/reprocess")
    async def reprocess(body: ReprocessRequest, caller: TenantAdmin, request: Request) -> Reprocessed:
        """Read more stored messages again with the current extractor. Repeat the request until it says `finished`."""
        everyone = caller.is_operator and body.tenant is None and body.user_id is None
        return await Steps(database, indexer, body, None if everyone else caller.managing(body.tenant)).take(
            request.state.request_id
        )

    return router
