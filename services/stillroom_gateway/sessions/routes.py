from dataclasses import replace
from datetime import datetime
from functools import partial

from fastapi import APIRouter, Request

from stillroom.model.api import Opened, OpenRequest, Session, SessionPage
from stillroom.model.fields import read_time
from stillroom.model.owner import Owner
from stillroom.stores.sessions import Sessions
from stillroom_gateway.http.access import ReadOwner, Writer
from stillroom_gateway.http.paging import Paged, bad_cursor
from stillroom_gateway.sessions.open import SessionOpener


def _place(owner: Owner, session: Session) -> str:
    key = replace(owner, user_id=session.user_id or owner.user_id).session_key(session.session_id)
    return f"{session.updated_at.isoformat()} {key}"


def _after(place: str | None) -> tuple[datetime, str] | None:
    if place is None:
        return None
    moment, _, key = place.partition(" ")
    try:
        return read_time(datetime.fromisoformat(moment)), key
    except ValueError:
        raise bad_cursor() from None


def routes(opener: SessionOpener, sessions: Sessions) -> APIRouter:
    router = APIRouter(tags=["sessions"])

    @router.post("/v1/sessions/open")
    async def open_session(body: OpenRequest, caller: Writer, request: Request) -> Opened:
        """Create or reopen a session, and warm its user's memories."""
        return await opener.open(caller.owner(body.user_id), body, request.state.request_id)

    @router.get("/v1/sessions")
    async def list_sessions(paging: Paged, owner: ReadOwner) -> SessionPage:
        """A user's or a space's sessions, most recently active first."""
        found = await sessions.page(owner, _after(paging.after), paging.wanted)
        listed, next_cursor = paging.cut(found, partial(_place, owner))
        return SessionPage(sessions=listed, next_cursor=next_cursor)

    return router
