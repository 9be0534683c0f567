"""OpenAI's Chat Completions."""

import json

from stillroom.model.dialects import Raw, tool_call
from stillroom_gateway.proxy.dialects.base import BROKE_OFF, Dialect, Splice, StreamReader


class _Chunks(StreamReader):
    """Of the first choice."""

    def __init__(self) -> None:
        super().__init__()
        self._finished = False
        self._texts: list[str] = []
        self._calls: list[Raw] = []
        self._by_index: dict[object, Raw] = {}

    def take(self, event: Raw) -> None:
        for choice in event.get("choices") or ():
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
            call = self._by_index[part.get("index")] = tool_call(part.get("id"), "", "")
            self._calls.append(call)
        function = part.get("function") or {}
        call["function"]["name"] = function.get("name") or call["function"]["name"]
        call["function"]["arguments"] += function.get("arguments") or ""

    def answer(self) -> Raw | None:
        message = {"content": "".join(self._texts), "tool_calls": self._calls}
        return {"choices": [{"message": message}]} if self.done or self._finished else None


class ChatCompletions(Dialect):
    path, stream = "chat/completions", _Chunks
    broke_off = f"data: {json.dumps({'error': {'message': BROKE_OFF, 'type': 'server_error'}})}"

    def messages(self, item: Raw) -> list[Raw]:
        return [item]

    def reply(self, answer: Raw) -> list[Raw]:
        message = answer["choices"][0]["message"]
        said = {name: message[name] for name in ("content", "tool_calls", "refusal") if message.get(name)}
        return [{"role": "assistant"} | said]

    def in_system(self, chat: Raw, block: str) -> Splice:
        """At the end of the application's system prompt, since many chat templates refuse a second one."""
        first = chat["messages"][0]
        if isinstance(first, dict) and first.get("role") in ("system", "developer") and first.get("content"):
            return self.in_turn(chat, 0, block)
        return Splice(("messages",), [{"role": "system", "content": block}, *chat["messages"]])
