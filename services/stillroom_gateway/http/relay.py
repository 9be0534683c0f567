"""Passes an upstream's answer on to the caller, and tells a chat how it ended."""

import json
from collections.abc import AsyncIterator
from contextlib import suppress

import httpx
from fastapi import Response
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from stillroom.model.dialects import Raw
from stillroom_gateway.proxy.chats import ProxiedChat
from stillroom_gateway.proxy.upstream import passed_headers, whole_body


async def relayed(answer: httpx.Response, chat: ProxiedChat | None = None) -> Response:
    response: Response
    if chat is None:
        response = Response(await whole_body(answer), answer.status_code)
    elif answer.headers.get("content-type", "").lower().startswith("text/event-stream"):
        response = _Stream(answer, chat)
    else:
        response = _Whole(await whole_body(answer), answer.status_code, chat)
    response.raw_headers += passed_headers(answer)
    return response


class _Whole(Response):
    def __init__(self, body: bytes, status: int, chat: ProxiedChat) -> None:
        super().__init__(body, status)
        self._chat, self._answer = chat, Raw()
        with suppress(ValueError, TypeError, RecursionError):
            self._answer = dict(json.loads(body)) if httpx.codes.is_success(status) else {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._chat.note_ids(self._chat.dialect.ids_in(self._answer))
            await super().__call__(scope, receive, send)
        finally:
            self._chat.ended(self._answer)


class _Stream(StreamingResponse):
    def __init__(self, answer: httpx.Response, chat: ProxiedChat) -> None:
        super().__init__(self._chunks(), answer.status_code, {"x-accel-buffering": "no"})
        self._answer, self._chat, self._reader = answer, chat, chat.dialect.stream()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._chat.ended(None if self._reader.broken else self._reader.answer())
            await self._answer.aclose()  # which stops the model, if the caller hung up

    async def _chunks(self) -> AsyncIterator[bytes]:
        try:
            async for data in self._answer.aiter_bytes():
                known = len(self._reader.ids)
                self._reader.feed(data)
                await self._chat.note_ids(self._reader.ids[known:])
                yield data
        except httpx.HTTPError:
            if not self._reader.done:
                yield f"\n\n{self._chat.dialect.broke_off}\n\n".encode()
