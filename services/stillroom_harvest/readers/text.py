"""Takes the words out of content blocks, and machine-made spans out of the words."""

import re
from collections import Counter
from collections.abc import Container
from typing import Any

TOOL_TRAFFIC = "tool traffic"
REASONING = "reasoning"
INJECTED = "injected text"
BOOKKEEPING = "bookkeeping"
NO_TEXT = "no text"
SYSTEM = "system prompt"
REPEATED = "repeated turn"
ABANDONED = "abandoned branch"
SUBAGENT = "subagent"
UNKNOWN_ROLE = "unknown role"

ANSI = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
_CLOSING = re.compile(r"</([^<>]+)>")

_BLOCK_REASONS = dict.fromkeys(("tool_use", "tool_result", "toolCall", "tool_call", "tool_calls"), TOOL_TRAFFIC)
_BLOCK_REASONS |= dict.fromkeys(("thinking", "redacted_thinking", "reasoning"), REASONING)


def texts_of(content: Any, kinds: Container[str | None] = ("text",)) -> list[str]:
    """The text of the blocks of known kinds. Content may also be a string, or missing."""
    if type(content) is str:
        return [content]
    texts = []
    for block in (content,) if type(content) is dict else content or ():
        if type(block) is str:
            texts.append(block)
        elif block and block.get("type") in kinds and type(text := block.get("text") or block.get("value")) is str:
            texts.append(text)
    return texts


def count_wordless(content: Any, skipped: Counter[str]) -> None:
    """Counts content that gave no text, by what it held instead."""
    last = content[-1] if type(content) is list and content else None
    skipped[_BLOCK_REASONS.get(last.get("type", ""), NO_TEXT) if type(last) is dict else NO_TEXT] += 1


class Tags:
    """Removes the elements whose names match a pattern, in linear time. A tag in backticks is talk about the tag."""

    def __init__(self, names: str, unclosed: bool = False) -> None:
        self._opening = re.compile(rf"<(?<!`<)({names})(?:\s[^<>]*)?>")
        self._unclosed = unclosed
        """Whether an element that opens a line and never closes runs to the end, as in a reply that was cut off."""

    def strip(self, text: str) -> str:
        if (search_from := text.find("<")) < 0 or not self._opening.search(text, search_from):
            return text.strip()
        kept, at = [], 0
        last_closed = {closing[1]: closing.start() for closing in _CLOSING.finditer(text)}
        while match := self._opening.search(text, search_from):
            name, start, search_from = match.group(1), match.start(), match.end()
            if not match.group().endswith("/>"):
                if last_closed.get(name, -1) >= search_from:
                    search_from = text.find(f"</{name}>", search_from) + len(name) + 3
                elif self._unclosed and text[start - 1 : start] in ("", "\n"):
                    search_from = len(text)
                else:
                    continue
            kept.append(text[at:start])
            at = search_from
        if not kept:
            return text.strip()
        return "\n\n".join(piece for piece in map(str.strip, (*kept, text[at:])) if piece)
