"""Errors for clients that were made for other APIs: OpenAI's, Anthropic's and MCP."""

import re

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request

from stillroom.errors import Missing

_PROXIED = re.compile(r"/(?:chat/completions|responses|embeddings|models)$")
OF_A_MODEL_API = re.compile(r"^/anthropic|/(?:chat|completions|responses|embeddings|models|conversations)(?:/|$)")
_OF_MCP = re.compile(r"/(?:mcp|sse)/?$")


def misdirected(request: Request, error: Exception) -> Missing | None:
    """For a request that came to no route, or to our own /v1/messages in place of Anthropic's."""
    path, is_invalid = request.url.path, isinstance(error, RequestValidationError)
    has_no_route = isinstance(error, HTTPException) and error.status_code == 404
    body = error.body if isinstance(error, RequestValidationError) else None
    for_anthropic = "anthropic-version" in request.headers or (
        isinstance(body, dict) and {"model", "max_tokens"} <= {*body}
    )
    if for_anthropic and (is_invalid or has_no_route) and path.endswith(("/messages", "/count_tokens")):
        remedy = "Set the client's base URL to this gateway's address followed by /anthropic, with no /v1."
        return Missing("This request is for Anthropic's Messages API, at /anthropic/v1/messages.", remedy)
    if not has_no_route:
        return None
    if found := _PROXIED.search(path):
        remedy = "Set the client's base URL to this gateway's address followed by /v1."
        return Missing(f"This request is for OpenAI's API, at /v1{found[0]}.", remedy)
    if OF_A_MODEL_API.search(path):
        return Missing("The proxy does not forward this route.", "Send this call to the model's provider itself.")
    if _OF_MCP.search(path):
        return Missing("MCP is served at /mcp, over Streamable HTTP.", "Give the client that address.")
    return None
