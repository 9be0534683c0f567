from fastapi import APIRouter, Request

from stillroom.bus.wire import Job
from stillroom.model.api import Erased
from stillroom.model.fields import Id
from stillroom_gateway.access import TenantAdmin, Writer
from stillroom_gateway.erase import erasing
from stillroom_gateway.exact import only
from stillroom_gateway.parts import Gateway

router = APIRouter(tags=["erase"])


@router.delete("/v1/users/{user_id:id}", dependencies=only())
async def erase_user(user_id: Id, caller: Writer, parts: Gateway) -> Erased:
    """Answers once nothing of the user can be read from any store, stream or cache."""
    return await erasing.erase_user(parts, caller.owner(user_id))


@router.delete("/v1/sessions", dependencies=only("user_id", "session_id"))
async def erase_session(user_id: Id, session_id: Id, caller: Writer, parts: Gateway, request: Request) -> Erased:
    """Erase a session, its messages, and their memories. A fact that they had superseded becomes current again."""
    job = Job(caller.owner(user_id), request_id=request.state.request_id)
    return await erasing.erase_messages(parts, job, session_id, None)


@router.delete("/v1/messages", dependencies=only("user_id", "session_id", "message_id"))
async def erase_message(
    user_id: Id, session_id: Id, message_id: Id, caller: Writer, parts: Gateway, request: Request
) -> Erased:
    """Erase one message and its memories."""
    job = Job(caller.owner(user_id), request_id=request.state.request_id)
    return await erasing.erase_messages(parts, job, session_id, message_id)


@router.delete("/v1/tenants/{tenant:id}", dependencies=only())
async def erase_tenant(tenant: Id, caller: TenantAdmin, parts: Gateway) -> Erased:
    """Erase every user of a tenant, and what it has learnt. Its keys stay until they are revoked."""
    return await erasing.erase_tenant(parts, caller.managing(tenant))
