from datetime import datetime

from fastapi import APIRouter, Request

from stillroom.model.api import Opened, OpenRequest, SessionPage
from stillroom.model.fields import Id, read_time
from stillroom_gateway.access import Reader, Writer
from stillroom_gateway.paging import Cursor, Limit, bad_cursor, page, position
from stillroom_gateway.parts import Gateway
from stillroom_gateway.sessions.open import open_session

router = APIRouter(tags=["sessions"])


@router.post("/v1/sessions/open", name="open_session")
async def open_(body: OpenRequest, caller: Writer, parts: Gateway, request: Request) -> Opened:
    """Create or reopen a session, and warm its user's memories."""
    return await open_session(parts, caller.owner(body.user_id), body, request.state.request_id)


def _after(cursor: str | None) -> tuple[datetime, str] | None:
    if (place := position(cursor)) is None:
        return None
    moment, _, session_id = place.partition(" ")
    try:
        return read_time(datetime.fromisoformat(moment)), session_id
    except ValueError:
        raise bad_cursor() from None


@router.get("/v1/sessions")
async def list_sessions(
    user_id: Id, caller: Reader, parts: Gateway, limit: Limit = 100, cursor: Cursor = None
) -> SessionPage:
    """A user's sessions, most recently active first."""
    found = await parts.record.sessions.page(caller.owner(user_id), _after(cursor), limit + 1)
    sessions, next_cursor = page(found, limit, lambda one: f"{one.updated_at.isoformat()} {one.session_id}")
    return SessionPage(sessions=sessions, next_cursor=next_cursor)
