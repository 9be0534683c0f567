"""What happens around every request: its id, its key, the limit on its body, its metrics, and a last-resort error."""

import os
import re
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stillroom import metrics
from stillroom.errors import Refusal, TooLarge
from stillroom.logs import describe, log
from stillroom.model.fields import MAX_REQUEST_BYTES
from stillroom_gateway.http.problems import problem, problem_for
from stillroom_gateway.keyring import OPERATOR, Keyring
from stillroom_gateway.locality import check_local
from stillroom_gateway.settings import GatewaySettings

_PROBES = ("/healthz", "/readyz", "/metrics")
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")


def _too_large() -> Refusal:
    cause = f"The request is larger than the limit of 16 MiB ({MAX_REQUEST_BYTES} bytes)."
    return TooLarge(cause, "Send it in several smaller requests.")


class _Gone(Exception):
    """The client left before its request was whole."""


async def _whole_body(receive: Receive) -> bytes:
    chunks, size = [], 0
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise _Gone
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        if size > MAX_REQUEST_BYTES:
            raise _too_large()
        if not message.get("more_body"):
            return b"".join(chunks)


class Admission:
    def __init__(self, app: ASGIApp, keyring: Keyring, settings: GatewaySettings) -> None:
        self._app, self._keyring, self._settings = app, keyring, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, headers, status = time.perf_counter(), dict(scope["headers"]), 0
        given = headers.get(b"x-request-id", b"")
        request_id = given.decode() if _REQUEST_ID.fullmatch(given) else os.urandom(12).hex()
        scope.setdefault("state", {})["request_id"] = request_id

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                others = [pair for pair in message["headers"] if pair[0] != b"x-request-id"]
                message["headers"] = [*others, (b"x-request-id", request_id.encode())]
            await send(message)

        try:
            await self._app(scope, await self._admit(scope, headers, receive), sending)
        except _Gone:
            return
        except Exception as error:
            if (response := problem_for(error)) is None:
                log.error("request failed", request_id=request_id, error=describe(error))
                response = problem(
                    500, Refusal("The gateway failed.", f"Its log has the cause under request {request_id}.")
                )
            if status:  # too late to say so: breaking the connection shows that the reply is not whole
                raise
            await response(scope, receive, sending)
        method = scope["method"] if scope["method"] in _METHODS else "other"
        path = getattr(scope.get("route"), "path_format", "other")
        metrics.HTTP_REQUESTS.labels(method, path, status).inc()
        metrics.HTTP_SECONDS.labels(method, path).observe(time.perf_counter() - started)

    async def _admit(self, scope: Scope, headers: dict[bytes, bytes], receive: Receive) -> Receive:
        if self._keyring.locked:
            if scope["path"].startswith("/v1"):
                scope["state"]["caller"] = await self._keyring.caller(
                    headers.get(b"authorization", b"").decode("latin-1")
                )
        elif scope["path"] not in _PROBES:
            check_local((scope.get("client") or ("",))[0], headers, self._settings)
            scope["state"]["caller"] = OPERATOR
        if int(headers.get(b"content-length", 0)) > MAX_REQUEST_BYTES:
            raise _too_large()
        waiting = [{"type": "http.request", "body": await _whole_body(receive)}]
        if b"json" not in headers.get(b"content-type", b""):  # as `curl -d` sends it
            others = [pair for pair in scope["headers"] if pair[0] != b"content-type"]
            scope["headers"] = [*others, (b"content-type", b"application/json")]

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        return replay
