import re
from typing import Annotated

from fastapi import APIRouter, Query

from stillroom.model.changes import ChangePage
from stillroom.model.fields import Id
from stillroom.model.owner import Owner
from stillroom.stores.changes import ChangeLog, cursor_at
from stillroom_gateway.http.access import Reader
from stillroom_gateway.http.exact import only
from stillroom_gateway.http.paging import Limit, bad_cursor

_CURSOR = re.compile(r"([0-9]{12})-([0-9]{4})")
_AFTER_ALL = 9999

FeedCursor = Annotated[str, Query(description="The last `next_cursor`; `now` for the end; none for the start.")]


def routes(log: ChangeLog) -> APIRouter:
    router = APIRouter(tags=["changes"])

    @router.get("/v1/changes", dependencies=only("user_id", "space", "cursor", "limit"))
    async def list_changes(
        caller: Reader, user_id: Id | None = None, space: Id | None = None, cursor: FeedCursor = "", limit: Limit = 100
    ) -> ChangePage:
        """What became of memories, oldest first: one user's, one space's, or for an admin the whole tenant's."""
        owner: Owner | None = caller.reading(None, space) if space else None
        if owner is None and (user_id := caller.listed_user(user_id)):
            owner = caller.owner(user_id)
        head = await log.head(caller.tenant)
        if cursor == "now":
            return ChangePage(changes=[], next_cursor=cursor_at((head, _AFTER_ALL)), has_more=False)
        # One from beyond the end is another tenant's, or from before a restore. It would pass over events in silence.
        if not (given := _CURSOR.fullmatch(cursor or cursor_at((0, 0)))) or int(given[1]) > head:
            raise bad_cursor()
        found = await log.page(caller.tenant, owner, (int(given[1]), int(given[2])), limit + 1)
        changes = found[:limit]
        next_cursor = changes[-1].cursor if changes else given[0]
        return ChangePage(changes=changes, next_cursor=next_cursor, has_more=len(found) > limit)

    return router
