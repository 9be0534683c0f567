"""Limits and opaque cursors, for every list."""

import base64
from collections.abc import Callable, Sequence
from typing import Annotated, TypeVar

from fastapi import Query

from stillroom.model.fields import MAX_PAGE
from stillroom_gateway.problems import Refusal

T = TypeVar("T")

Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
Cursor = Annotated[str | None, Query(max_length=4096, description="The `next_cursor` of the page before.")]


def bad_cursor() -> Refusal:
    return Refusal(422, "cursor: it is not one that this list gave.", "Pass the `next_cursor` of the page before.")


def position(cursor: str | None) -> str | None:
    """What `page` put in a cursor."""
    try:
        return (
            base64.b64decode(f"{cursor}{'=' * (-len(cursor) % 4)}", b"-_", validate=True).decode() if cursor else None
        )
    except ValueError:
        raise bad_cursor() from None


def page(found: Sequence[T], limit: int, position_of: Callable[[T], str]) -> tuple[list[T], str | None]:
    """`found` was asked for with one more than `limit`, which tells whether there is a next page."""
    if len(found) <= limit:
        return list(found), None
    return list(found[:limit]), base64.urlsafe_b64encode(position_of(found[limit - 1]).encode()).decode().rstrip("=")
