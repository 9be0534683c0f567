import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, Request, Response

from stillroom_gateway.access import Admin
from stillroom_gateway.dashboard.activity import Activity, Journal, Window
from stillroom_gateway.dashboard.files import files
from stillroom_gateway.keyring import OPERATOR
from stillroom_gateway.parts import Gateway, Parts
from stillroom_gateway.problems import Refusal

router = APIRouter()


@asynccontextmanager
async def lifespan(parts: Parts) -> AsyncIterator[None]:
    sampling = asyncio.create_task(parts.keep(Journal(parts.bus, parts.cache)).keep_up())
    try:
        yield
    finally:
        sampling.cancel()


@router.get("/v1/activity", tags=["operations"])
async def read_activity(caller: Admin, parts: Gateway, window: Window = "10m") -> Activity:
    """Messages, backlog, reads and tokens over time, of all tenants and gateways together."""
    if not caller.is_operator:
        raise Refusal(403, "These figures cover every tenant.", "Use an unbound admin key of the default tenant.")
    return await parts.get(Journal).read(window)


@router.get("/dashboard/access", include_in_schema=False)
async def dashboard_access(parts: Gateway, request: Request) -> dict[str, object]:
    """Who the key is. A missing one is an answer and not a 401, which a browser would log as an error."""
    caller = OPERATOR
    if parts.keyring.locked:
        try:
            caller = await parts.keyring.caller(request.headers.get("authorization", ""))
        except Refusal as refusal:
            if refusal.status != 401:
                raise
            return {"caller": None}
    return {"caller": vars(caller) | {"operator": caller.is_operator}}


@router.get("/", include_in_schema=False)
async def dashboard_page(request: Request) -> Response:
    return files()["index.html"].response(request)


@router.get("/dashboard/{name:path}", include_in_schema=False)
async def dashboard_file(name: str, request: Request) -> Response:
    if name == "index.html" or name not in files():
        raise Refusal(404, "The dashboard has no such file.", "Open / for the dashboard.")
    return files()[name].response(request)
