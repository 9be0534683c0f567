"""A loopback receiver of webhooks."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

SECRET = "whsec_c3RpbGxyb29tLXRlc3RzLXdlYmhvb2stc2VjcmV0"


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.refuses = lambda event: False
        self.taken, self.refused = [], []
        """Each event whose signature is right, with its `id`."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        event = Webhook(SECRET).verify(body, dict(self.headers)) | {"id": self.headers["webhook-id"]}
        refuses = self.server.refuses(event)
        (self.server.refused if refuses else self.server.taken).append(event)
        self.send_response(500 if refuses else 204)
        self.end_headers()

    def log_message(self, *_):
        pass
