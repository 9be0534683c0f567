"""Passes an upstream's answer on to the caller."""

import json
from collections.abc import AsyncIterator, Callable

import httpx
from fastapi import Response
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from stillroom_gateway.proxy.replies import Raw, StreamedReply, reply_in
from stillroom_gateway.proxy.upstream import passed_headers, whole_body

Ended = Callable[[Raw | None], None]
"""Told once that the exchange is over, with the assistant's message if there was a whole one."""

# OpenAI's clients raise on this event. Ending the stream quietly would pass half an answer off as whole.
_BROKE_OFF = {"error": {"message": "The upstream's stream broke off. Send the request again.", "type": "server_error"}}


async def relayed(answer: httpx.Response, ended: Ended) -> Response:
    response: Response
    if answer.headers.get("content-type", "").lower().startswith("text/event-stream"):
        response = _Stream(answer, ended)
    else:
        body = await whole_body(answer)
        response = _Whole(body, answer, ended)
    response.raw_headers += passed_headers(answer)
    return response


class _Whole(Response):
    def __init__(self, body: bytes, answer: httpx.Response, ended: Ended) -> None:
        super().__init__(body, answer.status_code)
        self._answer, self._ended = answer, ended

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._ended(reply_in(self._answer.content) if self._answer.is_success else None)


class _Stream(StreamingResponse):
    def __init__(self, answer: httpx.Response, ended: Ended) -> None:
        super().__init__(self._chunks(), answer.status_code, {"x-accel-buffering": "no"})
        self._answer, self._ended, self._reply = answer, ended, StreamedReply()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._ended(self._reply.message())
            await self._answer.aclose()  # which stops the model, if the caller hung up

    async def _chunks(self) -> AsyncIterator[bytes]:
        try:
            async for data in self._answer.aiter_bytes():
                self._reply.feed(data)
                yield data
        except httpx.HTTPError:
            if not self._reply.done:
                yield f"\n\ndata: {json.dumps(_BROKE_OFF)}\n\n".encode()
