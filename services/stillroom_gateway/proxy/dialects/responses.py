"""OpenAI's Responses."""

import json
from typing import Any

from stillroom.model.dialects import Raw, from_responses_item
from stillroom_gateway.proxy.dialects.base import BROKE_OFF, Dialect, Splice, StreamReader
from stillroom_gateway.proxy.history import REFERENCE

_ENDS = ("response.completed", "response.incomplete", "response.failed")
_ERROR = {"type": "server_error", "code": "server_error", "message": BROKE_OFF, "param": None}


class _Events(StreamReader):
    def __init__(self) -> None:
        super().__init__()
        self._items: list[Raw] = []
        self._last: Raw | None = None

    def take(self, event: Raw) -> None:
        self.id = (event.get("response") or {}).get("id") or self.id
        if event.get("type") == "response.output_item.done":
            self._items.append(event["item"])
        elif event.get("type") in _ENDS:
            self.done, self._last = True, event["response"]

    def answer(self) -> Raw | None:
        # Some servers do not repeat the items in the last event.
        return self._last and self._last | {"output": self._last.get("output") or self._items}


class Responses(Dialect):
    path, history, text_part, stream = "responses", "input", "input_text", _Events
    keeps_answers = True
    broke_off = f"event: error\ndata: {json.dumps(_ERROR | {'type': 'error', 'sequence_number': 0, 'error': _ERROR})}"

    def items(self, chat: Raw) -> list[Any]:
        return (
            [{"role": "user", "content": text}] if isinstance(text := chat.get("input"), str) else super().items(chat)
        )

    def continues(self, chat: Raw) -> tuple[object, object]:
        named = chat.get("conversation")
        return chat.get("previous_response_id"), named.get("id") if isinstance(named, dict) else named

    def messages(self, item: Raw) -> list[Raw]:
        if item.get("type") == "item_reference" or item.keys() == {"id"}:
            return [{"role": "assistant", "content": str(item.get("id")), REFERENCE: True}]
        return [from_responses_item(item)]

    def reply(self, answer: Raw) -> list[Raw]:
        return [] if answer.get("status") == "failed" else list(answer["output"])

    def in_turn(self, chat: Raw, place: int, block: str) -> Splice:
        if isinstance(text := chat["input"], str):
            return Splice(("input",), self.followed(text, block))
        return super().in_turn(chat, place, block)

    def in_system(self, chat: Raw, block: str) -> Splice:
        return Splice((), chat | {"instructions": self.followed(chat.get("instructions"), block)})
