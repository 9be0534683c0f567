"""The HTTP application: the routers that it is given, with our errors and our OpenAPI document."""

from collections.abc import Iterable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.exceptions import HTTPException
from starlette.responses import Response

from stillroom.errors import StillroomError
from stillroom.model.api import Problem
from stillroom_gateway.http.access import GUARDED
from stillroom_gateway.http.other_clients import misdirected
from stillroom_gateway.http.problems import MEDIA_TYPE, problem_for


class _AnyId(PathConvertor):
    regex = r"[\s\S]+"


register_url_convertor("id", _AnyId())


async def _as_problem(disk: Path | None, request: Request, error: Exception) -> Response:
    if problem := problem_for(misdirected(request, error) or error, disk):
        return problem.response(request.url.path)
    raise error  # to the middleware, which logs it


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """FastAPI's document, with our errors in place of its own and the key that the middleware asks for."""
        document = super().openapi()
        components = document["components"]
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        components["schemas"]["Problem"] = Problem.model_json_schema()
        for name in ("HTTPValidationError", "ValidationError"):
            components["schemas"].pop(name, None)
        problem = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
        for path, operations in document["paths"].items():
            for operation in operations.values():
                operation["responses"].pop("422", None)
                operation["responses"]["default"] = {"description": "The cause and the remedy.", "content": problem}
                if path.startswith(GUARDED):
                    operation["security"] = [{"key": []}, {}]
        return document


def create_app(routers: Iterable[APIRouter], disk: Path | None) -> FastAPI:
    app = _Application(
        title="Stillroom",
        summary="Memory for LLM applications: messages in, the few memories that matter out.",
        version=version("stillroom"),
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(
            (StillroomError, HTTPException, RequestValidationError, 500), partial(_as_problem, disk)
        ),
    )
    for router in routers:
        app.include_router(router)
    return app
