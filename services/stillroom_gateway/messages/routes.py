from typing import Annotated

from fastapi import APIRouter, Query, Request

from stillroom.errors import Missing
from stillroom.model.api import MessagePage, Published, PublishRequest, Receipt, Turn
from stillroom.model.fields import Id
from stillroom.stores.messages import Messages
from stillroom.stores.sessions import Sessions
from stillroom_gateway.http.access import Reader, ReadOwner, Writer
from stillroom_gateway.http.paging import Paged
from stillroom_gateway.messages.intake import Intake


def routes(intake: Intake, messages: Messages, sessions: Sessions) -> APIRouter:
    router = APIRouter(tags=["messages"])

    @router.post("/v1/messages", status_code=202)
    async def publish_messages(body: PublishRequest, caller: Writer, request: Request) -> Published:
        """Accept messages, all or none. If `wait` runs out of time, the reply is still 202, with the status reached."""
        return await intake.publish(caller.writing(body.user_id, body.space), body, request.state.request_id)

    @router.get("/v1/receipts/{receipt_id}")
    async def read_receipt(receipt_id: Id, caller: Reader) -> Receipt:
        """`ready` means that all the memories of its messages are searchable on every route."""
        found = (
            await intake.producer.receipt(receipt_id, caller.tenant, caller.user_id) if receipt_id.isalnum() else None
        )
        if found is None:
            raise Missing("There is no such receipt, or it has expired.", "List the session's messages instead.")
        return found

    @router.get("/v1/messages")
    async def list_messages(
        paging: Paged,
        owner: ReadOwner,
        session_id: Id,
        agent_id: Annotated[Id | None, Query(description="Leave out what is private to other agents.")] = None,
        around: Annotated[
            Id | None, Query(description="Give the page that has this message in its middle, if it is there.")
        ] = None,
    ) -> MessagePage:
        """A session's stored messages, oldest first, as they were sent. For a whole space, those of every member."""
        owners = await sessions.held_by(owner, session_id)
        after = paging.after or ""
        if around and not after:
            after = await messages.cursor_before(owners, session_id, around, (paging.wanted - 1) // 2) or ""
        found = await messages.page(owners, session_id, after, paging.wanted, agent_id)
        rows, next_cursor = paging.cut(found, lambda row: row[0])
        return MessagePage(messages=[Turn.of(message) for _, message in rows], next_cursor=next_cursor)

    return router
