from datetime import datetime

from fastapi import APIRouter, Request

from stillroom.model.api import Opened, OpenRequest, SessionPage
from stillroom.model.fields import Id, read_time
from stillroom.stores.sessions import Sessions
from stillroom_gateway.http.access import Reader, Writer
from stillroom_gateway.http.paging import Paged, bad_cursor
from stillroom_gateway.sessions.open import SessionOpener


def _after(place: str | None) -> tuple[datetime, str] | None:
    if place is None:
        return None
    moment, _, session_id = place.partition(" ")
    try:
        return read_time(datetime.fromisoformat(moment)), session_id
    except ValueError:
        raise bad_cursor() from None


def routes(opener: SessionOpener, sessions: Sessions) -> APIRouter:
    router = APIRouter(tags=["sessions"])

    @router.post("/v1/sessions/open")
    async def open_session(body: OpenRequest, caller: Writer, request: Request) -> Opened:
        """Create or reopen a session, and warm its user's memories."""
        return await opener.open(caller.owner(body.user_id), body, request.state.request_id)

    @router.get("/v1/sessions")
    async def list_sessions(paging: Paged, user_id: Id, caller: Reader) -> SessionPage:
        """A user's sessions, most recently active first."""
        found = await sessions.page(caller.owner(user_id), _after(paging.after), paging.wanted)
        listed, next_cursor = paging.cut(found, lambda one: f"{one.updated_at.isoformat()} {one.session_id}")
        return SessionPage(sessions=listed, next_cursor=next_cursor)

    return router
