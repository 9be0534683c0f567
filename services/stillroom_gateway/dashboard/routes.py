from fastapi import APIRouter, Request, Response

from stillroom.errors import Missing, NeedsKey, NotAllowed
from stillroom_gateway.dashboard.activity import Activity, Journal, Window
from stillroom_gateway.http.access import Admin
from stillroom_gateway.http.static_files import files
from stillroom_gateway.keyring import OPERATOR, Keyring


def routes(journal: Journal, keyring: Keyring) -> APIRouter:
    router = APIRouter()

    @router.get("/v1/activity", tags=["operations"])
    async def read_activity(caller: Admin, window: Window = "10m") -> Activity:
        """Messages, backlog, reads and tokens over time, of all tenants and gateways together."""
        if not caller.is_operator:
            raise NotAllowed("These figures cover every tenant.", "Use an unbound admin key of the default tenant.")
        return await journal.read(window)

    @router.get("/dashboard/access", include_in_schema=False)
    async def dashboard_access(request: Request) -> dict[str, object]:
        """Who the key is. A missing one is an answer and not a 401, which a browser would log as an error."""
        caller = OPERATOR
        if keyring.locked:
            try:
                caller = await keyring.caller(request.headers.get("authorization", ""))
            except NeedsKey:
                return {"caller": None}
        return {"caller": vars(caller) | {"operator": caller.is_operator}}

    @router.get("/", include_in_schema=False)
    async def dashboard_page(request: Request) -> Response:
        return files()["index.html"].response(request)

    @router.get("/dashboard/{name:path}", include_in_schema=False)
    async def dashboard_file(name: str, request: Request) -> Response:
        if name == "index.html" or name not in files():
            raise Missing("The dashboard has no such file.", "Open / for the dashboard.")
        return files()[name].response(request)

    return router
