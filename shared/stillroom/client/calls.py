"""Calls as descriptions with no I/O, so that the blocking and the async client share every one.

A plan is a generator: it yields each `Call` that it needs made, is sent the response, and returns its result.
"""

import json
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Generic, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from stillroom.client.errors import APIError, BadArgument, not_a_gateway

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

SLOW_SECONDS = 300.0
"""For calls in which the gateway waits for its workers."""


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    params: Mapping[str, Any] = field(default_factory=dict)
    content: bytes | None = None
    content_type: str = "application/json"
    repeatable: bool = True
    """Whether it may be sent again when nobody knows if the first attempt took effect."""
    slow: bool = False
    streamed: bool = False


Plan = Generator[Call, httpx.Response, T]


@dataclass(frozen=True)
class Listing(Generic[T]):
    """A list that comes in pages. `page(cursor)` gives one page's items and the next cursor."""

    page: Callable[[str | None], Plan[tuple[Sequence[T], str | None]]]


def ask(
    reply: type[M],
    method: str,
    path: str,
    *,
    body: Mapping[str, Any] | None = None,
    params: Mapping[str, Any] | None = None,
    repeatable: bool = True,
    slow: bool = False,
) -> Plan[M]:
    """One request and its typed reply. Fields that are None are left out."""
    content = None if body is None else encode(given(body))
    return read(reply, (yield Call(method, path, given(params), content, repeatable=repeatable, slow=slow)))


def tell(method: str, path: str, *, body: Mapping[str, Any] | None = None) -> Plan[None]:
    """One request that must not happen twice, and whose reply says nothing more than its status."""
    yield Call(method, path, content=None if body is None else encode(given(body)), repeatable=False)


def pages(
    reply: type[M], items: Callable[[M], Sequence[T]], path: str, params: Mapping[str, Any], page_size: int
) -> Listing[T]:
    def page(cursor: str | None) -> Plan[tuple[Sequence[T], str | None]]:
        found = yield from ask(reply, "GET", path, params={**params, "limit": page_size, "cursor": cursor})
        return items(found), getattr(found, "next_cursor", None)

    return Listing(page)


def read(reply: type[M], response: httpx.Response) -> M:
    try:
        return reply.model_validate_json(response.content)
    except ValidationError:
        raise APIError(not_a_gateway(response), response.status_code) from None


def segment(identifier: str) -> str:
    """An id as one segment of a path. Dots are escaped too, or `..` would climb to another route."""
    if not identifier:
        raise BadArgument("An id is empty. Give 1 to 256 characters.")
    try:
        return quote(identifier, safe="").replace(".", "%2E")
    except UnicodeEncodeError:
        raise BadArgument("An id holds a lone surrogate, which is not valid Unicode. Remove it.") from None


def given(fields: Mapping[str, Any] | None) -> dict[str, Any]:
    return {name: value for name, value in (fields or {}).items() if value is not None}


def encode(value: object) -> bytes:
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain).encode()
    except UnicodeEncodeError:
        raise BadArgument("The request holds a lone surrogate, which is not valid Unicode. Remove it.") from None
    except (TypeError, ValueError, RecursionError) as error:
        raise BadArgument(f"The request cannot be written as JSON: {error}. Pass plain values.") from None


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):  # such as the content blocks of a provider's reply
        return value.model_dump(mode="json", exclude_none=True)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"it holds a {type(value).__name__}")
