"""What every service's process does: load settings, wait for its stores, answer probes, and fail plainly."""

import asyncio
import json
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, TypeVar

import uvloop
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from stillroom import logs
from stillroom.errors import SetupError, Unavailable
from stillroom.heap import keep_trimmed
from stillroom.logs import log
from stillroom.settings import Settings

T = TypeVar("T")


def run_service(name: str, serve: Callable[[Settings], Coroutine[Any, Any, None]]) -> None:
    try:
        settings = Settings.load()
        logs.configure(name, settings.log_level)
        keep_trimmed()
        sys.setswitchinterval(0.0002)  # the event loop and the models' threads each need the interpreter often, briefly
        with suppress(KeyboardInterrupt):
            uvloop.run(serve(settings))
    except SetupError as error:
        print(error, file=sys.stderr)
        sys.exit(2)


async def when_available(start: Callable[[], Awaitable[T]]) -> T:
    """Do a start-up step as soon as its store answers. Parts may be started in any order."""
    pause = 0.1
    while True:
        try:
            return await start()
        except Unavailable as error:
            log.warning("waiting to start", error=str(error))
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, 2.0)


def port_taken(host: str, port: int, error: OSError) -> SetupError:
    return SetupError(f"Cannot listen on {host}:{port}: {error.strerror}. Free it, or set another STILLROOM_PORT.")


class Probes:
    """A worker's /healthz, /readyz and /metrics, on a thread of their own so that they answer under load."""

    def __init__(self) -> None:
        self.fault: str | None = "starting"

    def _answer(self, path: str) -> tuple[int, str, bytes]:
        if path == "/metrics":
            return 200, CONTENT_TYPE_LATEST, generate_latest()
        if path == "/healthz" or (path == "/readyz" and not self.fault):
            return 200, "application/json", b'{"status":"ok"}'
        status, detail = (503, self.fault) if path == "/readyz" else (404, "Ask for /healthz, /readyz or /metrics.")
        return status, "application/problem+json", json.dumps({"status": status, "detail": detail}).encode()

    @contextmanager
    def serving(self, settings: Settings) -> Iterator[None]:
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                status, content_type, body = answer(self.path.partition("?")[0])
                self.send_response(status)
                self.send_header("Content-Type", content_type)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, format: str, *args: Any) -> None:
                """Probes are too frequent to log."""

        try:
            server = ThreadingHTTPServer((settings.host, settings.port or 0), Handler)
        except OSError as error:
            raise port_taken(settings.host, settings.port or 0, error) from None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        log.info("started", port=server.server_port)
        try:
            yield
        finally:
            server.shutdown()
            server.server_close()
