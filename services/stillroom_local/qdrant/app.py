"""The HTTP side, as a bare ASGI application. Edge is called from the event loop alone, as it needs."""

import asyncio
import json
import re
import sys
import time
from collections.abc import Awaitable, Callable
from typing import Any

import orjson

from stillroom_local.qdrant.routes import ROUTES, WRITES
from stillroom_local.qdrant.shapes import Json, Unsupported, unsupported
from stillroom_local.qdrant.storage import Storage
from stillroom_local.qdrant.system import sync_files

_MAX_BODY_BYTES = 32 << 20
_LOOPBACK_HOST = re.compile(rb"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_COLLECTION_PATH = re.compile(r"/collections/([^/]+)(.*)")
_WRONG_INPUT = ("Wrong input", "Vector dimension", "Not existing vector", "No range index", "Validation failed")
"""How those of Edge's errors begin that are the caller's fault. They have no types to tell them by."""
_ABOUT = {"title": "qdrant - served from Qdrant Edge by stillroom_local", "version": "1.21.0"}
"""The version is that of the REST API spoken here, which clients compare with their own."""

Receive = Callable[[], Awaitable[Json]]
Send = Callable[[Json], Awaitable[None]]


def report(event: str, error: BaseException) -> None:
    """Only the error's type: its text may quote a payload."""
    line = {"service": "qdrant", "level": "error", "event": event, "error": type(error).__name__}
    print(json.dumps(line), file=sys.stderr, flush=True)


def _check_caller(headers: dict[bytes, bytes]) -> None:
    """There are no keys, so a web page must not get through, be it by its own origin or by a rebound name."""
    host = headers.get(b"host", b"")
    if not _LOOPBACK_HOST.fullmatch(host) or headers.get(b"origin") not in (None, b"http://" + host):
        raise Unsupported(403, "The local Qdrant refuses a foreign Host or Origin. Call it at 127.0.0.1.")


async def _read(receive: Receive) -> Json:
    data = bytearray()
    more = True
    while more:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise Unsupported(400, "The request was cut off.")
        data += message["body"]
        more = message["more_body"]
        if len(data) > _MAX_BODY_BYTES:
            raise Unsupported(413, "The request is larger than 32 MiB. Send less at a time.")
    try:
        body: Json = orjson.loads(data) if data else {}
    except ValueError:
        raise Unsupported(400, "The body is not valid JSON.") from None
    return body


class App:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    async def __call__(self, scope: Json, receive: Receive, send: Send) -> None:
        reply: Json
        try:
            _check_caller(dict(scope["headers"]))
            status, reply = 200, await self._answer(scope["method"], scope["path"].rstrip("/"), await _read(receive))
        except Unsupported as refusal:
            status, reply = refusal.status, {"status": {"error": str(refusal)}, "time": 0}
        except Exception as error:  # noqa: BLE001 - the edge of the process; Edge raises a bare Exception
            report("request failed", error)
            status, reply = 500, {"status": {"error": "Service internal error. Check the free disk space."}, "time": 0}
        content = orjson.dumps(reply)
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(content))]
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": content})

    async def _answer(self, method: str, path: str, body: Json) -> Json:
        if method == "GET" and path in ("", "/healthz", "/livez", "/readyz"):
            return _ABOUT
        name = ""
        if (method, path) not in ROUTES and (match := _COLLECTION_PATH.fullmatch(path)):
            name, path = match[1], f"/collections/{{}}{match[2]}"
        route = ROUTES.get((method, path))
        if route is None:
            raise Unsupported(404, str(unsupported("this route")))
        started = time.perf_counter()
        if route in WRITES:
            self._storage.save_if_behind()
        try:
            result: Any = route(self._storage, name, body)
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
            raise Unsupported(400, "Format error in JSON body: a field is missing, or of the wrong type.") from None
        except Exception as error:
            if str(error).startswith(_WRONG_INPUT):
                raise Unsupported(400, str(error)[:200]) from None
            raise
        if route in WRITES:
            # The caller forgets a write once it is acknowledged, so it must outlive a power cut. Reads go on meanwhile.
            await asyncio.to_thread(sync_files, self._storage.get(name).shard.path / "wal")
        return {"result": result, "status": "ok", "time": time.perf_counter() - started}
