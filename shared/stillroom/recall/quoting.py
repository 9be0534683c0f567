"""Turns memories and messages into entries of the prompt that cannot pass for anything but data.

An entry's first line starts with our label and each further line with a bar, so no quoted text ever starts a line.
"""

import json
import re
import string
from typing import Any

from stillroom.model.api import Turn
from stillroom.model.memories import DOCUMENT, Memory
from stillroom.remember.speakers import is_about_its_speaker

CUT = " […] "
_BINARY = "(binary data)"
_NAME_CHARACTERS = 60

# Our own tags however they are spaced or hidden, and what chat templates use to end a turn.
_TAG_REST = (
    r"(?=[|｜]|[\W_]{0,16}s\W?t\W?i\W?l\W?l\W?r\W?o\W?o\W?m"
    r"|\s?/?\s?(?:system|user|assistant|human|developer|tool_(?:call|response)|(?:start|end)_of_turn|sys|s)\s?>)"
)
# A pattern for each bracket, since one that starts with a plain character is found several times faster.
_TAG_STARTS = [(bracket, re.compile(bracket + _TAG_REST, re.IGNORECASE)) for bracket in "<＜﹤"]
_DATA_URL = re.compile(r";base64,[\w+/=-]+", re.ASCII)
_LONG_RUN = re.compile(r"(?<![\w+/-])[\w+/-]{60,}(?:(?:\r?\n|\\n)[\w+/-]{60,})*(?:\r?\n[\w+/-]*=)?=*", re.ASCII)
_RUN_MASK = bytes(chr(byte) in string.ascii_letters + string.digits + "+/_-" for byte in range(256))
_RUN = b"\1" * 60
_CASE_CHANGE = re.compile(r"[a-z][A-Z]|[A-Z][a-z\d]|AAAA")
_NOT_IN_NAME = re.compile(r"[\s\[\]<>＜﹤|,\x00-\x1f]+")


def entry(label: str, text: str) -> str:
    """It starts and ends with a visible character, which is what lets counts of entries be added up."""
    for bracket, tag_start in _TAG_STARTS:
        if bracket in text:
            text = tag_start.sub("&lt;", text)
    if ";base64," in text:
        text = _DATA_URL.sub(f" {_BINARY}", text)
    if _RUN in text.encode().translate(_RUN_MASK):
        text = _LONG_RUN.sub(_unless_encoded, text)
    quoted = f"{label} " + "\n| ".join(text.strip().splitlines())
    # Older Unicode tables count the Mongolian vowel separator as a space.
    return quoted + "." if quoted.endswith("\u180e") else quoted.rstrip()


def _unless_encoded(run: re.Match[str]) -> str:
    """Long paths, rules and hex digests stay: they do not keep changing case."""
    sample = run[0][:400]
    return _BINARY if len(sample) >= 100 and len(_CASE_CHANGE.findall(sample)) * 7 > len(sample) else run[0]


def shortened(text: str, characters: int) -> str:
    """The start and the end, where a long message usually says what it wants."""
    if len(text) <= characters:
        return text
    head = characters * 2 // 3
    return text[:head] + CUT + text[len(text) - (characters - head) :]


def plain_name(name: str) -> str:
    if name.isalnum():
        return name[:_NAME_CHARACTERS]
    return _NOT_IN_NAME.sub(" ", name[:_NAME_CHARACTERS]).strip()


def day_label(memory: Memory) -> str:
    """The line that stands above the memories of one day."""
    return "[undated]" if memory.undated else f"[{memory.valid_from.date().isoformat()}]"


def memory_label(memory: Memory, *, later: bool = False, reader: str | None = None) -> str:
    speaker = plain_name(memory.speaker) if memory.speaker else None
    if memory.type == DOCUMENT:
        label = f"document {plain_name(str(memory.metadata.get(DOCUMENT, '')))}".strip()
    elif memory.space:
        label = _label_in_a_space(memory, reader)
    elif memory.kind == "episode" or memory.verbatim:
        label = f"{memory.role} {speaker}" if speaker else f"{memory.role} said"
    else:
        label = f"about {speaker if speaker and memory.subject == 'user' else plain_name(memory.subject)}"
    if memory.space:
        label += f", in space {plain_name(memory.space)}"
    if memory.event_date and memory.event_date != memory.valid_from.date():
        label += f", event on {memory.event_date.isoformat()}"
    return f"[{label}{', later' * later}{', outdated' * memory.outdated}]"


def _label_in_a_space(memory: Memory, reader: str | None) -> str:
    """Only the reader is "user"."""
    if memory.user_id is None:
        return "about the group"
    who = "user" if memory.user_id == reader else f"member {plain_name(memory.user_id)}"
    if memory.role == "assistant":
        return f"assistant said to {who}"
    if memory.kind == "episode" or memory.verbatim:
        return f"{who} said"
    if memory.origin == "explicit":
        return f"{who} noted"
    if not is_about_its_speaker(memory):
        return f"about the group, from {who}"
    _, mark, thing = memory.subject.partition("'s ")
    return f"about {who}{mark}{plain_name(thing)}"


def turn_label(turn: Turn) -> str:
    return f"[{turn.role} {plain_name(turn.name)}]" if turn.name else f"[{turn.role}]"


def turn_text(turn: Turn) -> str:
    """What a model needs of a message: its words, its tool calls and results, and a mention of each attachment."""
    text = _content_text(turn.content)
    if not turn.tool_calls:
        return text
    return "\n".join(filter(None, [text, *map(_call_text, turn.tool_calls)]))


def _content_text(content: object) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    return "\n".join(filter(None, map(_part_text, content if isinstance(content, list) else [content])))


def _part_text(part: object) -> str:
    if not isinstance(part, dict) or "type" not in part:
        return _plain(part)
    kind = str(part["type"])
    if "thinking" in kind or kind == "reasoning":
        return ""
    if kind.endswith("tool_use"):
        return _call_text(part)
    if kind.endswith("tool_result"):
        return f"(tool result) {_content_text(part.get('content'))}"
    words = part.get("text", part.get("refusal"))
    return words if isinstance(words, str) else f"({plain_name(kind.removeprefix('input_').removesuffix('_url'))})"


def _call_text(call: dict[str, Any]) -> str:
    inner = call.get("function") or call.get("custom")
    call = inner if isinstance(inner, dict) else call
    return (
        f"(calls {plain_name(str(call.get('name', 'a tool')))}) {_plain(call.get('arguments', call.get('input', '')))}"
    )


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
