"""Limits and opaque cursors, for every list."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Query

from stillroom.errors import InvalidInput, Refusal
from stillroom.model.fields import MAX_PAGE

T = TypeVar("T")

Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
Cursor = Annotated[str | None, Query(max_length=4096, description="The `next_cursor` of the page before.")]


def bad_cursor() -> Refusal:
    return InvalidInput("cursor: it is not one that this list gave.", "Pass the `next_cursor` of the page before.")


@dataclass(frozen=True)
class Paging:
    after: str | None
    """The position that `cut` put in the cursor."""
    wanted: int
    """How many to fetch: one more than the limit, which tells whether there is a next page."""

    def cut(self, found: Sequence[T], position_of: Callable[[T], str]) -> tuple[list[T], str | None]:
        """The page, and the cursor of the next."""
        if len(found) < self.wanted:
            return list(found), None
        page = list(found[: self.wanted - 1])
        return page, base64.urlsafe_b64encode(position_of(page[-1]).encode()).decode().rstrip("=")


async def paged(limit: Limit = 100, cursor: Cursor = None) -> Paging:
    try:
        return Paging(cursor and base64.b64decode(cursor + "=" * (-len(cursor) % 4), b"-_", True).decode(), limit + 1)
    except ValueError:
        raise bad_cursor() from None


Paged = Annotated[Paging, Depends(paged)]
