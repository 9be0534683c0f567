"""Chat messages of either provider, read into one form in which every tool call has its result."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

Part = dict[str, Any]

_TEXT_KEYS = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}


@dataclass
class ToolUse:
    id: str
    name: str
    arguments: str
    """As JSON text, which a model does not always get right."""
    result: list[Part] | None = None
    failed: bool = False


@dataclass
class DialogueTurn:
    role: str
    parts: list[Part]
    """Text as `{"type": "text"}`, images as `{"type": "image", "url"}`, anything else as it was sent."""
    name: str | None = None
    tools: list[ToolUse] = field(default_factory=list)


def read_dialogue(messages: Iterable[Mapping[str, Any]]) -> list[DialogueTurn]:
    """A window can cut a call from its result. Both providers refuse either alone, so those are left out."""
    dialogue: list[DialogueTurn] = []
    unanswered: dict[str, ToolUse] = {}

    def answer(call_id: object, content: object, failed: bool = False) -> None:
        if tool := unanswered.pop(str(call_id), None):
            tool.result, tool.failed = _parts(content), failed

    for message in messages:
        role = message.get("role", "user")
        if role == "tool":
            answer(message.get("tool_call_id"), message.get("content"))
            continue
        said = DialogueTurn("system" if role == "developer" else role, [], message.get("name"))
        for part in _parts(message.get("content")):
            if part.get("type") == "tool_result":
                answer(part.get("tool_use_id"), part.get("content"), bool(part.get("is_error")))
            elif part.get("type") == "tool_use":
                said.tools.append(_tool(part.get("id"), part.get("name"), part.get("input")))
            else:
                said.parts.append(part)
        for call in message.get("tool_calls") or []:
            function = call["function"] if isinstance(call.get("function"), dict) else call
            said.tools.append(_tool(call.get("id"), function.get("name"), function.get("arguments")))
        if role == "assistant":
            unanswered |= {tool.id: tool for tool in said.tools if tool.name}
        dialogue.append(said)
    for said in dialogue:
        said.tools = [tool for tool in said.tools if tool.result is not None]
    return dialogue


def words(parts: Iterable[Part]) -> str:
    return "\n".join(part["text"] for part in parts if part.get("type") == "text")


def _tool(call_id: object, name: object, arguments: object) -> ToolUse:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {}, ensure_ascii=False)
    return ToolUse(str(call_id), str(name or ""), text or "{}")


def _parts(content: object) -> list[Part]:
    sent = [{"type": "text", "text": content}] if isinstance(content, str) else content
    parts = [_part(part) for part in sent if isinstance(part, dict)] if isinstance(sent, list) else []
    return [part for part in parts if part]


def _part(part: Part) -> Part | None:
    kind = str(part.get("type"))
    if kind in _TEXT_KEYS:
        text = part.get(_TEXT_KEYS[kind])
        return {"type": "text", "text": text} if isinstance(text, str) and text.strip() else None
    if kind in ("image", "image_url", "input_image"):
        image = part.get("image_url") or part.get("source")
        if isinstance(image, dict) and image.get("type") == "base64":
            image = f"data:{image.get('media_type')};base64,{image.get('data')}"
        url = image.get("url") if isinstance(image, dict) else image
        return {"type": "image", "url": url} if isinstance(url, str) else None
    return part | {"type": kind}
