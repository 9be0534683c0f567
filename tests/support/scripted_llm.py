"""A loopback server that speaks OpenAI's, Anthropic's and Ollama's chat APIs, and says what it is told to.

with ScriptedLLM(delay=0.5) as llm:
    llm.script("first reply", Reply(status=429, headers={"Retry-After": "2"}))
    with start_stack(env=llm.env("ollama")) as stack: ...

With its script used up it answers by `llm.answer`, which by default finds one fact in each new turn of an
extraction prompt and says "Noted." to anything else.
"""

import json
import re
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.llm_dialects import DIALECTS, FIXED, OpenAI

MODELS = {"object": "list", "data": [{"id": "scripted", "object": "model", "created": 1, "owned_by": "tests"}]}


@dataclass
class Reply:
    text: str | None = ""
    status: int = 200
    """With an error status, `text` is the error's message."""
    headers: dict = field(default_factory=dict)
    cut_off: bool = False
    declined: bool = False
    tool_calls: list | None = None
    raw: bytes | None = None
    """Sent as the whole body in place of anything well-formed."""
    hold: threading.Event | None = None
    """The reply waits for this; a stream does so after its first word."""
    breaks: bool = False
    """A stream's connection drops after its first word."""


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    data: bytes = b""

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    @property
    def material(self):
        """What an extraction call was given to read, or None for any other call."""
        try:
            material = json.loads(self.prompt)
        except (ValueError, TypeError, KeyError):
            return None
        return material if isinstance(material, dict) and "turns" in material else None

    @property
    def new_turns(self):
        return [turn for turn in self.material["turns"] if turn.get("new")]


def fact(quote, text=None, turn=1, **fields):
    """One item of an extraction reply."""
    text = text or f"Said: {quote}"
    usual = {"type": "profile", "importance": 0.6, "subject": "user", "predicate": "said", "value": text.lower()}
    return {"turn": turn, "quote": quote, "text": text} | usual | fields


def facts(*items):
    return json.dumps({"facts": items})


def one_fact_a_turn(request):
    if request.material is None:
        return "Noted."
    return facts(*(fact(turn["text"][:200], turn=turn["turn"]) for turn in request.new_turns))


WEATHER = {"id": "call_1", "type": "function", "function": {"name": "weather", "arguments": '{"town": "Leeds"}'}}


def with_a_tool_call(request):
    """Given tools, it asks for the weather, and then answers with the request that it was sent."""
    if not request.body.get("tools"):
        return "Noted."
    return request.data.decode() if b"Rain in" in request.data else Reply(None, tool_calls=[WEATHER])


class ScriptedLLM:
    def __init__(self, answer=one_fact_a_turn, delay=0.0):
        self.answer = answer
        self.delay = delay
        self.requests = []
        self.most_at_once = 0
        self.hung_up = threading.Event()
        """Set when a caller closes a stream before its end."""
        self._open = 0
        self._script = deque()
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.llm = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def script(self, *replies):
        self._script.extend(replies)

    def reset(self):
        self._script.clear()
        self.requests.clear()
        self.hung_up.clear()
        self.answer = one_fact_a_turn

    def env(self, provider="openai"):
        """The settings that make this server Stillroom's LLM."""
        return {
            "STILLROOM_LLM": f"{provider}:scripted",
            "STILLROOM_LLM_OPENAI_URL": f"{self.url}/v1",
            "STILLROOM_LLM_ANTHROPIC_URL": self.url,
            "STILLROOM_LLM_OLLAMA_URL": self.url,
        }

    def reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            self._open += 1
            self.most_at_once = max(self.most_at_once, self._open)
            reply = self._script.popleft() if self._script else None
        try:
            time.sleep(self.delay)
            reply = self.answer(request) if reply is None else reply
            return Reply(reply) if isinstance(reply, str) else reply
        finally:
            with self._lock:
                self._open -= 1


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.server.llm.hung_up.set()

    def do_GET(self):
        self.server.llm.requests.append(self._request({}))
        found = {"/v1/models": MODELS, "/v1/models/scripted": MODELS["data"][0]}.get(self.path.partition("?")[0])
        self._send(Reply(status=200 if found else 404), found or OpenAI.error("no such model"))

    def do_POST(self):
        data, path = self.rfile.read(int(self.headers["Content-Length"])), self.path.partition("?")[0]
        request, dialect = self._request(json.loads(data), data), DIALECTS[path]() if path in DIALECTS else None
        if path in FIXED:
            self.server.llm.requests.append(request)
            return self._send(Reply(), FIXED[path])
        if dialect is None:
            return self._send(Reply(status=404), OpenAI.error("no such route"))
        reply = self.server.llm.reply_to(request)
        if reply.status == 200 and reply.raw is None and request.body.get("stream"):
            return self._stream(reply, dialect)
        if reply.hold:
            reply.hold.wait(60)
        return self._send(reply, dialect.whole(reply) if reply.status == 200 else dialect.error(reply.text))

    def _request(self, body, data=b""):
        return Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body, data)

    def _head(self, reply, headers):
        self.send_response(reply.status)
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, reply, body):
        data = json.dumps(body).encode() if reply.raw is None else reply.raw
        self._head(reply, {"Content-Type": "application/json", "Content-Length": str(len(data))})
        self.wfile.write(data)

    def _stream(self, reply, dialect):
        self._head(reply, {"Content-Type": dialect.stream_type, "Transfer-Encoding": "chunked"})
        first, *rest = re.findall(r"\s*\S+|\s+", reply.text or "") or [""]
        self._chunks([*dialect.opening(), dialect.piece(first)])
        if reply.breaks:
            self.close_connection = True
            return
        deadline = time.monotonic() + 60
        while reply.hold and not reply.hold.wait(0.02) and time.monotonic() < deadline:
            self._chunks([dialect.keep_alive])  # writing is how a hang-up shows
        self._chunks([*map(dialect.piece, rest), *dialect.closing(reply), ""])

    def _chunks(self, texts):
        for text in texts:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(text.encode()), text.encode()))
