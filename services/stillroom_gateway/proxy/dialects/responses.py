"""OpenAI's Responses."""

import json
from typing import Any

from stillroom.model.dialects import Raw, from_responses_item, objects_in
from stillroom_gateway.proxy.dialects.base import BROKE_OFF, Dialect, Earlier, Splice, StreamReader
from stillroom_gateway.proxy.history import REFERENCE

_ENDS = ("response.completed", "response.incomplete", "response.failed")
_ERROR = {"type": "server_error", "code": "server_error", "message": BROKE_OFF, "param": None}


def _is_reference(item: Raw) -> bool:
    return item.get("type") == "item_reference" or ("id" in item and not (item.get("type") or item.get("role")))


class _Events(StreamReader):
    def __init__(self) -> None:
        super().__init__()
        self._items: list[Raw] = []
        self._last: Raw | None = None

    def take(self, event: Raw) -> None:
        if (named := (event.get("response") or event.get("item") or {}).get("id")) and named not in self.ids:
            self.ids.append(named)
        if event.get("type") == "response.output_item.done":
            self._items.append(event["item"])
        elif event.get("type") in _ENDS:
            self.done, self._last = True, event["response"]

    def answer(self) -> Raw | None:
        # Some servers do not repeat the items in the last event.
        return self._last and self._last | {"output": self._last.get("output") or self._items}


class Responses(Dialect):
    path, history, text_part, stream = "responses", "input", "input_text", _Events
    broke_off = f"event: error\ndata: {json.dumps(_ERROR | {'type': 'error', 'sequence_number': 0, 'error': _ERROR})}"

    def items(self, chat: Raw) -> list[Any]:
        return (
            [{"role": "user", "content": text}] if isinstance(text := chat.get("input"), str) else super().items(chat)
        )

    def keeps_answer(self, chat: Raw) -> bool:
        return True

    def ids_in(self, answer: Raw) -> list[object]:
        return [one.get("id") for one in (answer, *objects_in(answer.get("output")))]

    def earlier(self, chat: Raw) -> Earlier:
        named, items = chat.get("conversation"), objects_in(self.items(chat))
        # The upstream also fills in reasoning from its id.
        held = [item.get("id") for item in items if _is_reference(item) or item.get("type") == "reasoning"]
        return Earlier(chat.get("previous_response_id"), named.get("id") if isinstance(named, dict) else named, held)

    def messages(self, item: Raw) -> list[Raw]:
        if _is_reference(item):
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
