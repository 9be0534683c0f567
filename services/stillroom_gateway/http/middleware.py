"""What happens around every request: its id, its key, its turn, its body, its metrics, and a last-resort error."""

import os
import re
import time
from contextlib import ExitStack

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stillroom import metrics
from stillroom.errors import Refusal
from stillroom.logs import describe, log
from stillroom_gateway.http.access import GUARDED
from stillroom_gateway.http.crowds import Gone, Turnstile, Uploads
from stillroom_gateway.http.problems import HttpProblem, problem_for
from stillroom_gateway.keyring import OPERATOR, Keyring
from stillroom_gateway.locality import check_local
from stillroom_gateway.settings import GatewaySettings

_PROBES = ("/healthz", "/readyz", "/metrics")
_READS = ("/v1/context", "/v1/search")
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")


class Admission:
    def __init__(self, app: ASGIApp, keyring: Keyring, settings: GatewaySettings) -> None:
        self._app, self._keyring, self._settings = app, keyring, settings
        self._turnstile, self._uploads = Turnstile(settings), Uploads(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, headers, status = time.perf_counter(), dict(scope["headers"]), 0
        given = headers.get(b"x-request-id", b"")
        request_id = given.decode() if _REQUEST_ID.fullmatch(given) else os.urandom(12).hex()
        scope.setdefault("state", {})["request_id"] = request_id
        held = ExitStack()

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                held.close()
                status = message["status"]
                others = [pair for pair in message["headers"] if pair[0] != b"x-request-id"]
                message["headers"] = [*others, (b"x-request-id", request_id.encode())]
            await send(message)

        try:
            with held:
                await self._app(scope, await self._admit(scope, headers, receive, held), sending)
        except Gone:
            return
        except Exception as error:
            if (problem := problem_for(error, self._settings.watched_disk)) is None:
                log.error("request failed", request_id=request_id, error=describe(error))
                remedy = f"Its log has the cause under request {request_id}."
                problem = HttpProblem(500, Refusal("The gateway failed.", remedy))
            if status:  # too late to say so: breaking the connection shows that the reply is not whole
                raise
            await problem.response(scope["path"])(scope, receive, sending)
        method = scope["method"] if scope["method"] in _METHODS else "other"
        path = getattr(scope.get("route"), "path_format", "other")
        metrics.HTTP_REQUESTS.labels(method, path, status).inc()
        metrics.HTTP_SECONDS.labels(method, path).observe(time.perf_counter() - started)

    async def _admit(self, scope: Scope, headers: dict[bytes, bytes], receive: Receive, held: ExitStack) -> Receive:
        if self._keyring.locked:
            if scope["path"].startswith(GUARDED):
                # Anthropic's clients send their key in a header of their own.
                login = headers.get(b"authorization") or b"Bearer " + headers.get(b"x-api-key", b"")
                scope["state"]["caller"] = await self._keyring.caller(login.decode("latin-1"))
        elif scope["path"] not in _PROBES:
            check_local((scope.get("client") or ("",))[0], headers, self._settings)
            scope["state"]["caller"] = OPERATOR
        body, give_back = await self._uploads.read(receive, int(headers.get(b"content-length", 0)))
        held.callback(give_back)
        if scope["path"].startswith(GUARDED):
            held.callback(await self._turnstile.enter(is_read=scope["method"] == "GET" or scope["path"] in _READS))
        waiting = [{"type": "http.request", "body": body}]
        if b"json" not in headers.get(b"content-type", b""):  # as `curl -d` sends it
            others = [pair for pair in scope["headers"] if pair[0] != b"content-type"]
            scope["headers"] = [*others, (b"content-type", b"application/json")]

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        return replay
