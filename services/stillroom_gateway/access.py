"""What a route asks of its caller. The guard has checked the key before a route is reached."""

from typing import Annotated, get_args

from fastapi import Depends, Request

from stillroom.model.admin import Scope
from stillroom_gateway.keyring import Caller
from stillroom_gateway.problems import Refusal

__all__ = ["Admin", "Caller", "Reader", "TenantAdmin", "Writer"]

_SCOPES: tuple[Scope, ...] = get_args(Scope)


def _with_scope(request: Request, needed: Scope) -> Caller:
    caller: Caller = request.scope["state"]["caller"]
    if _SCOPES.index(caller.scope) < _SCOPES.index(needed):
        raise Refusal(403, f"This key has the scope {caller.scope}.", f"Use a key with the scope {needed}.")
    return caller


async def _reader(request: Request) -> Caller:
    return _with_scope(request, "read")


async def _writer(request: Request) -> Caller:
    return _with_scope(request, "write")


async def _admin(request: Request) -> Caller:
    return _with_scope(request, "admin")


async def _tenant_admin(request: Request) -> Caller:
    caller = _with_scope(request, "admin")
    if caller.user_id is not None:
        raise Refusal(403, "This key is bound to one user.", "Use an admin key that is not bound.")
    return caller


Reader = Annotated[Caller, Depends(_reader)]
Writer = Annotated[Caller, Depends(_writer)]
Admin = Annotated[Caller, Depends(_admin)]
TenantAdmin = Annotated[Caller, Depends(_tenant_admin)]
"""An admin whose key is not bound to one user."""
