"""A loopback server that speaks OpenAI's, Anthropic's and Ollama's chat APIs, and says what it is told to.

with ScriptedLLM(delay=0.5) as llm:
    llm.script("first reply", Reply(status=429, headers={"Retry-After": "2"}))
    with start_stack(env=llm.env("ollama")) as stack: ...

With its script used up it answers by `llm.answer`, which by default finds one fact in each new turn of an
extraction prompt and says "Noted." to anything else.
"""

import itertools
import json
import re
import threading
import time
import uuid
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 11, 7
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
        self._send(Reply(status=200 if found else 404), found or _OpenAI.error("no such model"))

    def do_POST(self):
        data, path = self.rfile.read(int(self.headers["Content-Length"])), self.path.partition("?")[0]
        request, dialect = self._request(json.loads(data), data), _DIALECTS[path]() if path in _DIALECTS else None
        if path in _FIXED:
            self.server.llm.requests.append(request)
            return self._send(Reply(), _FIXED[path])
        if dialect is None:
            return self._send(Reply(status=404), _OpenAI.error("no such route"))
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


class _OpenAI:
    stream_type = "text/event-stream"
    keep_alive = ": waiting\n\n"

    @staticmethod
    def error(text):
        return {"error": {"message": text, "type": "invalid_request_error", "param": None, "code": None}}

    def whole(self, reply):
        message = {"role": "assistant", "content": reply.text, "refusal": None, "annotations": []}
        message |= {"tool_calls": reply.tool_calls} if reply.tool_calls else {}
        choice = {"index": 0, "message": message, "finish_reason": self._reason(reply)}
        return self._envelope("chat.completion", [choice]) | self._usage()

    def opening(self):
        return [self._delta({"role": "assistant"})]

    def piece(self, text):
        return self._delta({"content": text})

    def closing(self, reply):
        for index, call in enumerate(reply.tool_calls or []):
            head = call | {"index": index, "function": {"name": call["function"]["name"], "arguments": ""}}
            yield self._delta({"tool_calls": [head]})
            for part in re.findall(".{1,5}", call["function"]["arguments"]):
                yield self._delta({"tool_calls": [{"index": index, "function": {"arguments": part}}]})
        yield self._delta({}, self._reason(reply))
        yield f"data: {json.dumps(self._envelope('chat.completion.chunk', []) | self._usage())}\n\n"
        yield "data: [DONE]\n\n"

    def _delta(self, delta, reason=None):
        chunk = self._envelope("chat.completion.chunk", [{"index": 0, "delta": delta, "finish_reason": reason}])
        return f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n"

    def _envelope(self, kind, choices):
        return {"id": "chatcmpl-1", "object": kind, "created": 1, "model": "scripted", "choices": choices}

    def _usage(self):
        total = INPUT_TOKENS + OUTPUT_TOKENS
        return {"usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS, "total_tokens": total}}

    def _reason(self, reply):
        if reply.declined:
            return "content_filter"
        return "length" if reply.cut_off else "tool_calls" if reply.tool_calls else "stop"


class _Anthropic:
    stream_type = "text/event-stream"
    keep_alive = 'event: ping\ndata: {"type": "ping"}\n\n'

    def error(self, text):
        return {"type": "error", "error": {"type": "invalid_request_error", "message": text}}

    def whole(self, reply):
        said = [] if reply.text is None else [{"type": "text", "text": reply.text}]
        return self._message([*said, *map(self._use, reply.tool_calls or ())], self._reason(reply), OUTPUT_TOKENS)

    def _use(self, call):
        function = call["function"]
        return {
            "type": "tool_use",
            "id": call["id"],
            "name": function["name"],
            "input": json.loads(function["arguments"]),
        }

    def opening(self):
        yield self._event("message_start", message=self._message([], None, 1))
        yield self._event("content_block_start", index=0, content_block={"type": "text", "text": ""})

    def piece(self, text):
        return self._event("content_block_delta", index=0, delta={"type": "text_delta", "text": text})

    def closing(self, reply):
        yield self._event("content_block_stop", index=0)
        for index, call in enumerate(reply.tool_calls or (), 1):
            yield self._event("content_block_start", index=index, content_block=self._use(call) | {"input": {}})
            for part in re.findall(".{1,5}", call["function"]["arguments"]):
                delta = {"type": "input_json_delta", "partial_json": part}
                yield self._event("content_block_delta", index=index, delta=delta)
            yield self._event("content_block_stop", index=index)
        delta = {"stop_reason": self._reason(reply)}
        yield self._event("message_delta", delta=delta, usage={"output_tokens": OUTPUT_TOKENS})
        yield self._event("message_stop")

    def _message(self, content, reason, written):
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": written}
        head = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": "scripted"}
        return head | {"content": content, "stop_reason": reason, "usage": usage}

    def _event(self, kind, **fields):
        return f"event: {kind}\ndata: {json.dumps({'type': kind} | fields)}\n\n"

    def _reason(self, reply):
        if reply.tool_calls:
            return "tool_use"
        return "refusal" if reply.declined else "max_tokens" if reply.cut_off else "end_turn"


class _Responses:
    stream_type, keep_alive, error = _OpenAI.stream_type, _OpenAI.keep_alive, staticmethod(_OpenAI.error)

    def __init__(self):
        self._id, self._numbers = uuid.uuid4().hex, itertools.count()

    def whole(self, reply):
        said = [] if reply.text is None else [self._message(reply.text)]
        return self._response([*said, *map(self._call, reply.tool_calls or ())], "completed")

    def opening(self):
        yield self._event("created", response=self._response([], "in_progress"))
        yield self._event("output_item.added", output_index=0, item=self._message("") | {"content": []})
        yield self._event("content_part.added", **self._place(), part=self._message("")["content"][0])

    def piece(self, text):
        return self._event("output_text.delta", **self._place(), delta=text, logprobs=[])

    def closing(self, reply):
        items = [self._message(reply.text or ""), *map(self._call, reply.tool_calls or ())]
        yield self._event("output_item.done", output_index=0, item=items[0])
        for index, call in enumerate(items[1:], 1):
            yield self._event("output_item.added", output_index=index, item=call | {"arguments": ""})
            yield self._event(
                "function_call_arguments.delta", output_index=index, item_id=call["id"], delta=call["arguments"]
            )
            yield self._event("output_item.done", output_index=index, item=call)
        yield self._event("completed", response=self._response(items, "completed"))

    def _place(self):
        return {"item_id": f"msg_{self._id}", "output_index": 0, "content_index": 0}

    def _message(self, text):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        return {
            "type": "message",
            "id": f"msg_{self._id}",
            "role": "assistant",
            "status": "completed",
            "content": content,
        }

    def _call(self, call):
        head = {"type": "function_call", "id": f"fc_{self._id}", "call_id": call["id"], "status": "completed"}
        return head | call["function"]

    def _response(self, output, status):
        usage = {
            "input_tokens": INPUT_TOKENS,
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        usage |= {
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        }
        head = {"id": f"resp_{self._id}", "object": "response", "created_at": 1, "model": "scripted", "usage": usage}
        return head | {
            "status": status,
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
        }

    def _event(self, kind, **fields):
        event = {"type": f"response.{kind}", "sequence_number": next(self._numbers)} | fields
        return f"event: response.{kind}\ndata: {json.dumps(event)}\n\n"


class _Ollama:
    stream_type = "application/x-ndjson"
    keep_alive = "\n"

    def error(self, text):
        return {"error": text}

    def whole(self, reply):
        counts = {"prompt_eval_count": INPUT_TOKENS, "eval_count": OUTPUT_TOKENS}
        return self._line(reply.text) | counts | {"done": True, "done_reason": "length" if reply.cut_off else "stop"}

    def opening(self):
        return []

    def piece(self, text):
        return json.dumps(self._line(text)) + "\n"

    def closing(self, reply):
        return [json.dumps(self.whole(reply) | {"message": {"role": "assistant", "content": ""}}) + "\n"]

    def _line(self, text):
        return {"model": "scripted", "message": {"role": "assistant", "content": text}, "done": False}


_DIALECTS = {
    "/v1/chat/completions": _OpenAI,
    "/v1/responses": _Responses,
    "/v1/messages": _Anthropic,
    "/api/chat": _Ollama,
}
_FIXED = {
    "/v1/embeddings": {
        "object": "list",
        "model": "scripted",
        "data": [{"object": "embedding", "index": 0, "embedding": [0.5]}],
    },
    "/v1/responses/input_tokens": {"object": "response.input_tokens", "input_tokens": INPUT_TOKENS},
    "/v1/messages/count_tokens": {"input_tokens": INPUT_TOKENS},
}
