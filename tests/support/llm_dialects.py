"""How each model API words the scripted server's replies, whole and streamed."""

import itertools
import json
import re
import uuid

INPUT_TOKENS, OUTPUT_TOKENS = 11, 7


class OpenAI:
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


class Anthropic:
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


class Responses:
    stream_type, keep_alive, error = OpenAI.stream_type, OpenAI.keep_alive, staticmethod(OpenAI.error)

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


class Ollama:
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


DIALECTS = {
    "/v1/chat/completions": OpenAI,
    "/v1/responses": Responses,
    "/v1/messages": Anthropic,
    "/api/chat": Ollama,
}
FIXED = {
    "/v1/embeddings": {
        "object": "list",
        "model": "scripted",
        "data": [{"object": "embedding", "index": 0, "embedding": [0.5]}],
    },
    "/v1/responses/input_tokens": {"object": "response.input_tokens", "input_tokens": INPUT_TOKENS},
    "/v1/messages/count_tokens": {"input_tokens": INPUT_TOKENS},
}
