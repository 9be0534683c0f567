"""ChatGPT's data export."""

import re

from stillroom.model.fields import digest
from stillroom_harvest.conversation import Transcript, TranscriptTurn
from stillroom_harvest.readers import text as words
from stillroom_harvest.readers.base import FormatReader, string
from stillroom_harvest.readers.tree import branch
from stillroom_harvest.records import Entry

_SPAN = re.compile("( ?)\ue200([^\ue200\ue201]*)\ue201")
_MARKERS = tuple(map(chr, range(0xE200, 0xE207)))
_ENTITY = re.compile(r'entity\ue202\["[^"]*",\s*"([^"]+)"')
_OLD_CITATION = re.compile(r" ?【[^【】†]*†[^【】]*】")


class ChatGPT(FormatReader):
    name = "chatgpt"

    @staticmethod
    def recognises(entry: Entry) -> bool:
        return isinstance(entry.get("mapping"), dict)

    def take(self, entry: Entry) -> None:
        if not entry:
            return
        nodes = entry["mapping"] or {}
        if entry.get("is_do_not_remember"):
            self.skipped["marked do not remember"] += 1
            return
        leaf = entry.get("current_node")
        path = branch(nodes, leaf if leaf in nodes else _newest_leaf(nodes), "parent")
        self.skipped[words.ABANDONED] += len(nodes) - len(path)
        turns = [turn for key in path if (message := nodes[key].get("message")) and (turn := self._turn(key, message))]
        if turns:
            session = entry.get("conversation_id") or entry.get("id") or f"chatgpt-{digest(turns[0].id, turns[0].text)}"
            title = string(entry.get("title"))
            self.ready.append(Transcript(str(session), turns, title, started=entry.get("create_time")))

    def _turn(self, key: str, message: Entry) -> TranscriptTurn | None:
        role, content = (message.get("author") or {}).get("role"), message.get("content") or {}
        kind = content.get("content_type", "text")
        if role != "user" and role != "assistant":
            reason = words.SYSTEM if role == "system" else words.TOOL_TRAFFIC
        elif (message.get("recipient") or "all") != "all":
            reason = words.TOOL_TRAFFIC
        elif (message.get("metadata") or {}).get("is_visually_hidden_from_conversation") or kind.endswith("_context"):
            reason = words.INJECTED
        elif kind != "text" and kind != "multimodal_text":
            reason = words.REASONING if kind in ("thoughts", "reasoning_recap") else words.TOOL_TRAFFIC
        elif text := _text(content.get("parts") or []):
            return TranscriptTurn(key, role, text, message.get("create_time"), self.record)
        else:
            reason = words.NO_TEXT
        self.skipped[reason] += 1
        return None


def _text(parts: list[str | Entry]) -> str:
    texts = []
    for part in parts:
        if type(part) is str:
            texts.append(part)
        elif isinstance(part, dict) and part.get("content_type") == "audio_transcription":
            texts.append(part.get("text") or "")
    text = "\n".join(texts)
    if not text.isascii():
        text = _OLD_CITATION.sub("", text) if "†" in text else text
        if "\ue200" in text:
            text = _SPAN.sub(_shown, text)
        for marker in _MARKERS:  # several times quicker than one pattern
            if marker in text:
                text = text.replace(marker, "")
    return text.strip()


def _shown(span: re.Match[str]) -> str:
    """A citation shows no words, but an entity stands for a name in the sentence."""
    entity = _ENTITY.match(span.group(2))
    return span.group(1) + entity.group(1) if entity else ""


def _newest_leaf(nodes: dict[str, Entry]) -> str | None:
    parents = {node.get("parent") for node in nodes.values()}
    leaves = [key for key in reversed(nodes) if key not in parents] or list(reversed(nodes))
    return max(leaves, key=lambda key: (nodes[key].get("message") or {}).get("create_time") or 0, default=None)
