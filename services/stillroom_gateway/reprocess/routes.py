from fastapi import APIRouter, Request

from stillroom.model.reprocessing import Reprocessed, ReprocessRequest
from stillroom_gateway.access import TenantAdmin
from stillroom_gateway.exact import only
from stillroom_gateway.parts import Gateway
from stillroom_gateway.reprocess.steps import Steps

router = APIRouter(tags=["operations"], dependencies=only())


@router.post("/v1/reprocess")
async def reprocess(body: ReprocessRequest, caller: TenantAdmin, parts: Gateway, request: Request) -> Reprocessed:
    """Read some more stored messages again with today's extractor. Repeat the request until the reply is `finished`."""
    everyone = caller.is_operator and body.tenant is None and body.user_id is None
    return await Steps(parts, body, None if everyone else caller.managing(body.tenant)).take(request.state.request_id)
