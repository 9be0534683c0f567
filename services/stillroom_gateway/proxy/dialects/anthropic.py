"""Anthropic's Messages."""

import json
from collections import defaultdict
from collections.abc import Mapping

from stillroom.model.dialects import Raw, objects_in, tool_call
from stillroom.model.messages import text_of
from stillroom.remember.unspoken import without_unspoken
from stillroom_gateway.proxy.dialects.base import BROKE_OFF, Dialect, Earlier, Splice, StreamReader

_NOT_CONTENT = ("tool_use", "tool_result", "thinking", "redacted_thinking")


class _MessageEvents(StreamReader):
    def __init__(self) -> None:
        super().__init__()
        self._blocks: dict[int, Raw] = {}
        self._pieces: dict[int, list[str]] = defaultdict(list)

    def take(self, event: Raw) -> None:
        match event.get("type"):
            case "message_start":
                self.ids.append((event.get("message") or {}).get("id"))
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                self._pieces[event["index"]].append(
                    event["delta"].get("text") or event["delta"].get("partial_json", "")
                )
            case "content_block_stop":
                block, text = self._blocks[event["index"]], "".join(self._pieces[event["index"]])
                if block["type"] == "text":
                    block["text"] += text
                elif text:
                    block["input"] = text
            case "message_stop":
                self.done = True

    def answer(self) -> Raw | None:
        return {"content": list(self._blocks.values())} if self.done else None


class AnthropicMessages(Dialect):
    path, stream = "v1/messages", _MessageEvents
    broke_off = (
        f"event: error\ndata: {json.dumps({'type': 'error', 'error': {'type': 'api_error', 'message': BROKE_OFF}})}"
    )

    def user_fields(self, chat: Raw) -> Mapping[str, object]:
        metadata = chat.get("metadata")
        return {"metadata.user_id": metadata.get("user_id") if isinstance(metadata, dict) else None}

    def keeps_answer(self, chat: Raw) -> bool:
        return bool(chat.get("thread"))

    def earlier(self, chat: Raw) -> Earlier:
        return Earlier(thread.get("previous_message_id") if isinstance(thread := chat.get("thread"), dict) else None)

    def takes_system(self, chat: Raw) -> bool:
        """A thread's system prompt is set by its first request."""
        return not self.earlier(chat).follows

    def messages(self, item: Raw) -> list[Raw]:
        """A tool's result is a turn of its own, and not the user's. Cache marks move from call to call, so they go."""
        if not isinstance(content := item.get("content"), list):
            return [{"role": item.get("role"), "content": content}]
        blocks = [{name: b[name] for name in b if name != "cache_control"} for b in objects_in(content)]
        results = [
            {"role": "tool", "tool_call_id": block.get("tool_use_id"), "content": block.get("content")}
            for block in blocks
            if block.get("type") == "tool_result"
        ]
        calls = [tool_call(b.get("id"), b.get("name"), b.get("input")) for b in blocks if b.get("type") == "tool_use"]
        said = [block for block in blocks if block.get("type") not in _NOT_CONTENT]
        if results and not without_unspoken(text_of(said), "user").strip():  # such as a client's reminder
            return results
        return [*results, {"role": item.get("role"), "content": said or None, "tool_calls": calls or None}]

    def reply(self, answer: Raw) -> list[Raw]:
        return [{"role": "assistant", "content": answer["content"]}]

    def in_system(self, chat: Raw, block: str) -> Splice:
        return Splice((), chat | {"system": self.followed(chat.get("system"), block)})

    def followed(self, content: object, block: str) -> object:
        """In a block of its own, since Anthropic's cache ends only at the end of one."""
        is_text = content and isinstance(content, str)
        return super().followed([{"type": "text", "text": content}] if is_text else content or [], block)
