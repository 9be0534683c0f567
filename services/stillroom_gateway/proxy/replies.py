"""The assistant's message, read from an upstream's answer as it passes. What cannot be read is not recorded."""

import json
from typing import Any

Raw = dict[str, Any]

# The shapes below are walked without checks, since a server that sends others must still be passed through.
_MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def reply_in(body: bytes) -> Raw | None:
    try:
        message = json.loads(body)["choices"][0]["message"]
        reply = {name: message[name] for name in ("content", "tool_calls", "refusal") if message.get(name)}
    except _MISSHAPEN:
        return None
    return {"role": "assistant"} | reply


class StreamedReply:
    """Puts the first choice together from server-sent events, however the network has cut them."""

    def __init__(self) -> None:
        self.done = False
        """The stream's last event has come."""
        self._finished = self._broken = False
        self._unread = b""
        self._texts: list[str] = []
        self._calls: list[Raw] = []
        self._by_index: dict[object, Raw] = {}

    def feed(self, data: bytes) -> None:
        *lines, self._unread = (self._unread + data).replace(b"\r", b"\n").split(b"\n")
        for event in (line[5:].strip() for line in lines if line.startswith(b"data:")):
            if event == b"[DONE]":
                self.done = True
            elif event:
                try:
                    self._take(json.loads(event))
                except _MISSHAPEN:
                    self._broken = True

    def message(self) -> Raw | None:
        """None unless it came whole. If the application keeps a part, that part is recorded when it is resent."""
        if self._broken or not (self.done or self._finished):
            return None
        reply = {"role": "assistant", "content": "".join(self._texts) or None}
        return reply | {"tool_calls": self._calls} if self._calls else reply

    def _take(self, chunk: Raw) -> None:
        self._broken |= bool(chunk.get("error"))
        for choice in chunk.get("choices") or ():
            if not choice.get("index"):
                self._finished |= bool(choice.get("finish_reason"))
                delta = choice.get("delta") or {}
                if isinstance(text := delta.get("content"), str):
                    self._texts.append(text)
                for part in delta.get("tool_calls") or ():
                    self._take_call(part)

    def _take_call(self, part: Raw) -> None:
        call = self._by_index.get(part.get("index"))
        # Some servers give every call the index 0, or none.
        if call is None or (part.get("id") and part["id"] != call["id"]):
            call = {"id": part.get("id"), "type": "function", "function": {"name": "", "arguments": ""}}
            self._by_index[part.get("index")] = call
            self._calls.append(call)
        function = part.get("function") or {}
        call["function"]["name"] = function.get("name") or call["function"]["name"]
        call["function"]["arguments"] += function.get("arguments") or ""
