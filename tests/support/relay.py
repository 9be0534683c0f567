"""A bad network between a client and a gateway."""

import socket
import threading
from collections import deque
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LOSE_REPLY = "lose the reply"
STAY_SILENT = "stay silent"


@contextmanager
def dead_address():
    """A loopback address that refuses connections. The port is held, so that nothing else can take it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


class Relay(ThreadingHTTPServer):
    """Passes requests on to `api`. Each of `faults` spoils one: a constant above, or a status and headers to give."""

    block_on_close = False

    def __init__(self, api):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.api, self.faults, self.paths = api, deque(), []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.paths.append(self.path)
        fault = self.server.faults.popleft() if self.server.faults else None
        if fault == STAY_SILENT:
            self.rfile.read()  # until the client hangs up
        elif isinstance(fault, tuple):
            self.answer(*fault, b"<html>Not a gateway</html>")
        else:
            headers = {"Content-Type": self.headers.get("Content-Type", "application/json")}
            response = self.server.api.request(self.command, self.path, content=body, headers=headers)
            if fault != LOSE_REPLY:
                self.answer(response.status_code, {}, response.content)

    do_GET = do_POST = do_PATCH = do_DELETE = relay

    def answer(self, status, headers, body):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
