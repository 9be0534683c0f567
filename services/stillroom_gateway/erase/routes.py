from fastapi import APIRouter, Request

from stillroom.erasure.eraser import Eraser
from stillroom.erasure.tombstones import Scope
from stillroom.model.api import Erased
from stillroom.model.fields import Id
from stillroom_gateway.http.access import TenantAdmin, Writer
from stillroom_gateway.http.exact import only


def routes(eraser: Eraser) -> APIRouter:
    router = APIRouter(tags=["erase"])

    @router.delete("/v1/users/{user_id:id}", dependencies=only())
    async def erase_user(user_id: Id, caller: Writer) -> Erased:
        """Answers once nothing of the user can be read from any store, stream or cache, in spaces too."""
        return await eraser.erase(Scope.of(caller.owner(user_id)))

    @router.delete("/v1/sessions", dependencies=only("user_id", "session_id", "space"))
    async def erase_session(
        user_id: Id, session_id: Id, caller: Writer, request: Request, space: Id | None = None
    ) -> Erased:
        """Erase a session, its messages, and their memories. A fact that they had superseded becomes current again."""
        return await eraser.erase(Scope.of(caller.writing(user_id, space), session_id), request.state.request_id)

    @router.delete("/v1/messages", dependencies=only("user_id", "session_id", "message_id", "space"))
    async def erase_message(
        user_id: Id, session_id: Id, message_id: Id, caller: Writer, request: Request, space: Id | None = None
    ) -> Erased:
        """Erase one message and its memories."""
        scope = Scope.of(caller.writing(user_id, space), session_id, message_id)
        return await eraser.erase(scope, request.state.request_id)

    @router.delete("/v1/spaces/{space:id}", dependencies=only())
    async def erase_space(space: Id, caller: TenantAdmin) -> Erased:
        """Erase all that is in a space, whoever said it. The members' own memories stay."""
        return await eraser.erase(Scope(caller.tenant, space=space))

    @router.delete("/v1/tenants/{tenant:id}", dependencies=only())
    async def erase_tenant(tenant: Id, caller: TenantAdmin) -> Erased:
        """Erase every user and space of a tenant, and what it has learnt. Its keys and its policy stay."""
        return await eraser.erase(Scope(caller.managing(tenant)))

    return router
