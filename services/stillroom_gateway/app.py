"""The HTTP application: every feature folder's routes, behind the guard."""

import importlib
import pkgutil
from importlib.metadata import version
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.exceptions import HTTPException
from starlette.responses import Response

import stillroom_gateway
from stillroom.errors import StillroomError
from stillroom.model.api import Problem
from stillroom_gateway.problems import MEDIA_TYPE, refusal_for


class _AnyId(PathConvertor):
    regex = r"[\s\S]+"


def features() -> list[ModuleType]:
    """Each `routes` module. It has a `router`, and may have a `lifespan(parts)`."""
    register_url_convertor("id", _AnyId())
    folders = [found.name for found in pkgutil.iter_modules(stillroom_gateway.__path__) if found.ispkg]
    names = [f"stillroom_gateway.{folder}.routes" for folder in folders]
    return [importlib.import_module(name) for name in names if find_spec(name)]


async def _as_problem(_request: Request, error: Exception) -> Response:
    if refusal := refusal_for(error):
        return refusal.response()
    raise error  # to the guard, which logs it


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """FastAPI's document, with our errors in place of its own and the key that the guard asks for."""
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
                if path.startswith("/v1"):
                    operation["security"] = [{"key": []}, {}]
        return document


def create_app() -> FastAPI:
    app = _Application(
        title="Stillroom",
        summary="Memory for LLM applications: messages in, the few memories that matter out.",
        version=version("stillroom"),
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys((StillroomError, HTTPException, RequestValidationError, 500), _as_problem),
    )
    # Routes are tried in order, and reads are the ones that must be quick.
    for feature in sorted(features(), key=lambda module: ".reads." not in module.__name__):
        app.include_router(feature.router)
    return app
