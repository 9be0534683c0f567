from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from stillroom.model.api import MessagePage, Published, PublishRequest, Receipt, Turn
from stillroom.model.fields import Id
from stillroom_gateway.access import Reader, Writer
from stillroom_gateway.messages.publish import publish
from stillroom_gateway.paging import Cursor, Limit, page, position
from stillroom_gateway.parts import Gateway
from stillroom_gateway.problems import Refusal
from stillroom_gateway.replies import reply

router = APIRouter(tags=["messages"])


@router.post("/v1/messages", status_code=202, response_model=Published)
async def publish_messages(body: PublishRequest, caller: Writer, parts: Gateway, request: Request) -> Response:
    """Accept messages, all or none. If `wait` runs out of time, the reply is still 202, with the status reached."""
    return reply(await publish(parts, caller.owner(body.user_id), body, request.state.request_id), 202)


@router.get("/v1/receipts/{receipt_id}")
async def read_receipt(receipt_id: Id, caller: Reader, parts: Gateway) -> Receipt:
    """`ready` means that all the memories of its messages are searchable on every route."""
    found = await parts.publisher.receipt(receipt_id, caller.tenant, caller.user_id) if receipt_id.isalnum() else None
    if found is None:
        raise Refusal(404, "There is no such receipt, or it has expired.", "List the session's messages instead.")
    return found


@router.get("/v1/messages", response_model=MessagePage)
async def list_messages(
    user_id: Id,
    session_id: Id,
    caller: Reader,
    parts: Gateway,
    agent_id: Annotated[Id | None, Query(description="Leave out what is private to other agents.")] = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Response:
    """A session's stored messages, oldest first, as they were sent."""
    owner, after = caller.owner(user_id), position(cursor) or ""
    found = await parts.record.messages.page(owner, session_id, after, limit + 1, agent_id)
    rows, next_cursor = page(found, limit, lambda row: row[0])
    return reply(MessagePage(messages=[Turn.of(message) for _, message in rows], next_cursor=next_cursor))
