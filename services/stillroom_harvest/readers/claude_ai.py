"""Claude.ai's data export."""

import re

from stillroom.model.fields import digest
from stillroom_harvest.conversation import Speaker, Transcript, TranscriptTurn
from stillroom_harvest.readers import text as words
from stillroom_harvest.readers.base import FormatReader, string
from stillroom_harvest.readers.tree import branch
from stillroom_harvest.records import Entry

_ROLES: dict[str, Speaker] = {"human": "user", "assistant": "assistant"}
_PARENT = "parent_message_uuid"
_ROOT = "00000000-0000-4000-8000-000000000000"
_EMBEDDED = words.Tags("antThinking|antArtifact|antthinking|antartifact", unclosed=True)
_UNSUPPORTED = "This block is not supported on your current device yet."
_PLACEHOLDER = re.compile(rf"(?:```\n)?{re.escape(_UNSUPPORTED)}(?:\n```)?\n*")


class ClaudeAI(FormatReader):
    name = "claude-ai"

    @staticmethod
    def recognises(entry: Entry) -> bool:
        return "chat_messages" in entry

    def take(self, entry: Entry) -> None:
        if not entry:
            return
        messages = entry["chat_messages"] or []
        active = _active(messages, entry.get("current_leaf_message_uuid"))
        self.skipped[words.ABANDONED] += len(messages) - len(active)
        turns = [turn for index, message in enumerate(active) if (turn := self._turn(index, message))]
        if not turns:
            self.skipped["empty conversation"] += 1
            return
        session = entry.get("uuid") or f"claude-ai-{digest(turns[0].id, turns[0].text)}"
        self.ready.append(Transcript(str(session), turns, string(entry.get("name")), started=entry.get("created_at")))

    def _turn(self, index: int, message: Entry) -> TranscriptTurn | None:
        sender = message.get("sender") or ""
        if not (role := _ROLES.get(sender) or _ROLES.get(sender.strip().lower())):
            self.skipped[words.UNKNOWN_ROLE] += 1
            return None
        # The flat text can have reasoning mixed in, so it serves only where there are no blocks.
        content = message.get("content") or message.get("text")
        texts = words.texts_of(content, ("text", "voice_note"))
        text = "\n\n".join(filter(None, map(_EMBEDDED.strip if role == "assistant" else str.strip, texts)))
        if role == "assistant" and _UNSUPPORTED in text:
            text = _PLACEHOLDER.sub("", text).strip()
        if not text:
            words.count_wordless(content, self.skipped)
            return None
        turn_id = message.get("uuid") or digest(index, role, text)
        return TranscriptTurn(str(turn_id), role, text, message.get("created_at"), self.record)


def _active(messages: list[Entry], leaf: str | None) -> list[Entry]:
    """Without whole links, a retry cannot be told from a turn, and all are kept."""
    if not messages or not all(_PARENT in message and "uuid" in message for message in messages):
        return messages
    nodes = {message["uuid"]: message for message in messages}
    if len(messages) > 1 and not any(message[_PARENT] in nodes for message in messages):
        return messages
    path = branch(nodes, leaf if leaf in nodes else messages[-1]["uuid"], _PARENT)
    return [nodes[key] for key in path] if nodes[path[0]][_PARENT] in (_ROOT, None) else messages
