"""For routes where an argument that is silently ignored would widen the call, or aim it at other data."""

from typing import Any

from fastapi import Depends, Request

from stillroom.errors import InvalidInput

_NARROWER = "A session is erased by DELETE /v1/sessions, and a message by DELETE /v1/messages."
_REMEDIES = {
    "tenant": "The key decides the tenant: use one of that tenant's, from `stillroom keys create --tenant NAME`.",
    "session_id": _NARROWER,
    "message_id": _NARROWER,
}


def only(*names: str) -> list[Any]:
    """A route's `dependencies`. They refuse any other query parameter, two values for one, and a DELETE's body."""

    async def check(request: Request) -> None:
        erasing, given = request.method == "DELETE", request.query_params
        for name, value in given.multi_items():
            # A client that adds its user to every call may repeat what the path says.
            if name not in names and request.path_params.get(name) != value:
                remedy = _REMEDIES.get(name) if erasing or name == "tenant" else None
                cause = f"This route takes no parameter {name[:64]!r}, so nothing was done."
                raise InvalidInput(cause, remedy or "See /docs for its parameters.")
            if value != given[name]:
                raise InvalidInput(f"{name} has several values, so nothing was done.", "Send a request for each.")
        if erasing and (await request.body()).strip() not in (b"", b"{}", b"null"):
            raise InvalidInput("This route takes no body, so nothing was done.", "Name what is meant in the URL.")

    return [Depends(check)]
