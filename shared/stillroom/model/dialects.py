"""Turns as other APIs and frameworks write them, rewritten as the chat messages that Stillroom stores."""

import json
from collections.abc import Mapping
from typing import Any

Raw = dict[str, Any]

_LANGCHAIN_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool", "function": "tool"}
_LANGCHAIN_REASONING = ("reasoning", "thinking", "redacted_thinking")
_LANGCHAIN_CALLS = ("tool_use", "tool_call", "function_call")


def objects_in(value: object) -> list[Raw]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def tool_call(call_id: object, name: object, arguments: object) -> Raw:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {}, ensure_ascii=False)
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": text}}


def is_responses_item(fields: Mapping[str, Any]) -> bool:
    """Whether it is an item of OpenAI's Responses API that is no message, such as a function call."""
    kind = fields.get("type")
    return (
        "role" not in fields and isinstance(kind, str) and (kind == "reasoning" or "_" in kind or kind == "compaction")
    )


def from_responses_item(item: Mapping[str, Any]) -> Raw:
    """One that is neither said nor a call of the application's tools, such as reasoning, has no content."""
    kind = item.get("type")
    if "role" in item:
        return {"role": item["role"], "content": item.get("content")}
    if kind in ("function_call", "custom_tool_call"):
        call = tool_call(item.get("call_id"), item.get("name"), item.get("arguments", item.get("input")))
        return {"role": "assistant", "content": None, "tool_calls": [call]}
    if kind in ("function_call_output", "custom_tool_call_output"):
        return {"role": "tool", "content": item.get("output"), "tool_call_id": item.get("call_id")}
    return {"role": "assistant", "content": None}


def langchain_role(kind: object) -> str | None:
    return _LANGCHAIN_ROLES.get(str(kind).removesuffix("MessageChunk").lower())


def from_langchain(message: Mapping[str, Any]) -> Raw:
    """From a message's fields, or from what `message_to_dict` makes of one."""
    fields = message["data"] if isinstance(message.get("data"), dict) else message
    content = fields.get("content")
    if isinstance(content, list):
        parts = ({"type": "text", "text": part} if isinstance(part, str) else part for part in content)
        content = [p for p in objects_in([*parts]) if p.get("type") not in (*_LANGCHAIN_REASONING, *_LANGCHAIN_CALLS)]
    calls = [
        tool_call(call.get("id"), call.get("name"), call.get("args")) for call in objects_in(fields.get("tool_calls"))
    ]
    known = {name: fields.get(name) for name in ("id", "name", "tool_call_id")} | {"tool_calls": calls}
    role = langchain_role(message.get("type"))
    return {"role": role, "content": content} | {name: value for name, value in known.items() if value}
