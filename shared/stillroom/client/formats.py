"""A dialogue, written the way that each provider's API demands. What a provider cannot take is left out."""

import json
import re
from typing import Any

from stillroom.client.dialogue import DialogueTurn, Part, ToolUse, words
from stillroom.model.fields import digest

_CALL_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_INLINE_IMAGE = re.compile(r"data:(image/(?:jpeg|png|gif|webp));base64,(.+)", re.DOTALL)
# Anthropic wants a model's reasoning back, unchanged, while its tool calls are being answered.
_ANTHROPIC_ONLY = {"user": ("document", "search_result"), "assistant": ("thinking", "redacted_thinking")}
_OPENAI_ONLY = ("input_audio", "file")


def openai_messages(system: str, dialogue: list[DialogueTurn]) -> list[dict[str, Any]]:
    _give_valid_ids(dialogue)
    messages: list[dict[str, Any]] = [{"role": "system", "content": system}] if system else []
    for said in dialogue:
        content: str | list[Part] | None = words(said.parts) or None
        if said.role == "user":
            parts = [part for part in map(_openai_part, said.parts) if part]
            content = parts if any(part["type"] != "text" for part in parts) else content
        if not content and not said.tools:
            continue
        message: dict[str, Any] = {"role": said.role, "content": content}
        if name := _identifier(said.name or ""):
            message["name"] = name
        if said.tools:
            message["tool_calls"] = [
                {"id": tool.id, "type": "function", "function": {"name": tool.name, "arguments": tool.arguments}}
                for tool in said.tools
            ]
        messages.append(message)
        messages += ({"role": "tool", "tool_call_id": t.id, "content": words(t.result or [])} for t in said.tools)
    return messages


def anthropic_arguments(system: str, dialogue: list[DialogueTurn]) -> dict[str, Any]:
    _give_valid_ids(dialogue)
    messages: list[dict[str, Any]] = []

    def append(role: str, blocks: list[Part]) -> None:
        if blocks and messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        elif blocks:
            messages.append({"role": role, "content": blocks})

    for said in dialogue:
        blocks = _anthropic_blocks(said.parts, said.role)
        blocks += ({"type": "tool_use", "id": t.id, "name": t.name, "input": _input(t)} for t in said.tools)
        if any(block["type"] not in _ANTHROPIC_ONLY["assistant"] for block in blocks):
            append(said.role, blocks)
        append("user", [_anthropic_result(tool) for tool in said.tools])
    if messages and messages[0]["role"] == "assistant":
        messages.insert(0, {"role": "user", "content": [{"type": "text", "text": "(The conversation so far.)"}]})
    if messages and messages[-1]["role"] == "assistant" and (last := messages[-1]["content"][-1])["type"] == "text":
        last["text"] = last["text"].rstrip()  # a final assistant turn may not end in white space
    return ({"system": system} if system else {}) | {"messages": messages}


def _give_valid_ids(dialogue: list[DialogueTurn]) -> None:
    """Some servers number their calls afresh in each turn, or use characters that others refuse."""
    seen: set[str] = set()
    for tool in (tool for said in dialogue for tool in said.tools):
        if tool.id in seen or not _CALL_ID.fullmatch(tool.id):
            tool.id = f"call_{digest(tool.id, len(seen))}"
        seen.add(tool.id)
        if not re.fullmatch(r"[A-Za-z0-9_-]+", tool.name):
            tool.name = _identifier(tool.name) or "tool"


def _identifier(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_")[:64]


def _openai_part(part: Part) -> Part | None:
    if part["type"] == "image":
        return {"type": "image_url", "image_url": {"url": part["url"]}}
    return part if part["type"] in ("text", *_OPENAI_ONLY) else None


def _anthropic_blocks(parts: list[Part], role: str) -> list[Part]:
    blocks = []
    for part in parts:
        if part["type"] in ("text", *_ANTHROPIC_ONLY.get(role, ())):
            blocks.append(part)
        elif part["type"] == "image" and role == "user":
            if inline := _INLINE_IMAGE.fullmatch(part["url"]):
                source = {"type": "base64", "media_type": inline[1], "data": inline[2]}
                blocks.append({"type": "image", "source": source})
            elif part["url"].startswith(("http://", "https://")):
                blocks.append({"type": "image", "source": {"type": "url", "url": part["url"]}})
    return blocks


def _anthropic_result(tool: ToolUse) -> Part:
    content = _anthropic_blocks(tool.result or [], "user")
    if tool.failed and not content:  # an error must say something
        content = [{"type": "text", "text": "The tool failed."}]
    block: Part = {"type": "tool_result", "tool_use_id": tool.id}
    return block | ({"content": content} if content else {}) | ({"is_error": True} if tool.failed else {})


def _input(tool: ToolUse) -> dict[str, Any]:
    try:
        arguments = json.loads(tool.arguments)
    except ValueError:
        arguments = None
    return arguments if isinstance(arguments, dict) else {"arguments": tool.arguments}
