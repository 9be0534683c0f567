"""What a route asks of its caller. The middleware has checked the key before a route is reached."""

from typing import Annotated, Any, get_args

from fastapi import Depends, Request

from stillroom.bus.wire import Job
from stillroom.errors import NotAllowed
from stillroom.model.admin import Scope
from stillroom.model.fields import Id
from stillroom.model.owner import Owner
from stillroom_gateway.keyring import Caller

GUARDED = ("/v1", "/anthropic", "/mcp")
"""How the paths start that need a key."""

_SCOPES: tuple[Scope, ...] = get_args(Scope)


def _caller(needed: Scope, *, unbound: bool = False) -> Any:
    async def check(request: Request) -> Caller:
        caller: Caller = request.scope["state"]["caller"]
        if _SCOPES.index(caller.scope) < _SCOPES.index(needed):
            raise NotAllowed(f"This key has the scope {caller.scope}.", f"Use a key with the scope {needed}.")
        if unbound and caller.user_id is not None:
            raise NotAllowed("This key is bound to one user.", "Use an admin key that is not bound.")
        return caller

    return Depends(check)


Reader = Annotated[Caller, _caller("read")]
Writer = Annotated[Caller, _caller("write")]
Admin = Annotated[Caller, _caller("admin")]
TenantAdmin = Annotated[Caller, _caller("admin", unbound=True)]
"""An admin whose key is not bound to one user."""


async def _read_owner(caller: Reader, user_id: Id | None = None, space: Id | None = None) -> Owner:
    return caller.reading(user_id, space)


async def _change(caller: Writer, request: Request, user_id: Id | None = None, space: Id | None = None) -> Job:
    return job_for(caller, user_id, space, request)


ReadOwner = Annotated[Owner, Depends(_read_owner)]
"""Whom the query's `user_id` and `space` name."""
ChangeJob = Annotated[Job, Depends(_change)]


def job_for(caller: Caller, user_id: str | None, space: str | None, request: Request) -> Job:
    return Job(caller.writing(user_id, space), request_id=request.state.request_id)
