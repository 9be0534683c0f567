"""Codex rollouts. Each turn is written twice, as an event and as a response item; the event is the clean one."""

import re
from array import array
from collections.abc import Iterator
from typing import Any
from zlib import crc32

from stillroom.model.fields import digest
from stillroom.remember.unspoken import CODEX_TAGS
from stillroom_harvest.conversation import RawTime, Speaker, Transcript, TranscriptTurn
from stillroom_harvest.findings import Findings
from stillroom_harvest.projects import project_of
from stillroom_harvest.readers import text as words
from stillroom_harvest.readers.base import LogReader, Mark, string
from stillroom_harvest.readers.spool import Spool
from stillroom_harvest.records import Entry

_BLOCKS = ("text", "Text", "input_text", "output_text")
_EVENTS: dict[str, Speaker] = {"user_message": "user", "agent_message": "assistant"}
_ITEMS: dict[str, Speaker] = {"UserMessage": "user", "AgentMessage": "assistant"}
_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context")
_INJECTED = words.Tags(f"skill|{CODEX_TAGS}")
_NOTICE = re.compile(r"#+ AGENTS\.md instructions|</?image\b[^<>]*>$|Warning: apply_patch was requested")
_ONE_ELEMENT = re.compile(r"<([a-z]+(?:[_ ][a-z]+)+)>.*</\1>", re.DOTALL)
_CITATIONS = words.Tags("oai-mem-citation")
_REQUEST = re.compile(r"^#+ My request(?: for Codex)?:", re.MULTILINE)
"""The editor and the desktop app put what they attach under headings of their own, and the user's words under this."""
_MOST_HELD = 20


class Codex(LogReader):
    name = "codex"

    def __init__(self, findings: Findings, state: dict[str, Any]) -> None:
        super().__init__(findings, state)
        self._spool = Spool()
        self._held: list[tuple[Speaker, str, RawTime, int]] = []
        """Response items of one role, which count only if no event of that role follows."""
        self._prompts = array("q")
        self._rolled_back: list[range] = []

    @staticmethod
    def recognises(entry: Entry) -> bool:
        oldest = "record_type" in entry or entry.keys() >= {"id", "timestamp", "instructions"}
        return oldest or (entry.get("type") in _ENVELOPES and "payload" in entry)

    def take(self, entry: Entry) -> None:
        kind, payload = entry.get("type"), entry.get("payload")
        if self.state.get("subagent"):
            self.skipped[words.SUBAGENT] += 1
        elif kind == "event_msg":
            self._event(entry["payload"], entry.get("timestamp"))
        elif kind == "response_item" or (payload is None and kind is not None):
            self._item(payload or entry, entry.get("timestamp"))
        elif kind == "session_meta" or (kind is None and "id" in entry):
            self._header(payload or entry)
        else:
            self.skipped[words.BOOKKEEPING] += 1

    def _header(self, header: Entry) -> None:
        state = self.state
        if "session" not in state:
            source, remote = header.get("source"), (header.get("git") or {}).get("repository_url")
            state["session"] = string(header.get("id"))
            state["started"] = string(header.get("timestamp"))
            state["project"] = project_of(string(header.get("cwd")), string(remote))
            state["subagent"] = "subagent" in (
                *(source if isinstance(source, dict) else [source]),
                header.get("thread_source"),
            )
        if not state.get("turns"):
            # A fork starts with its ancestors' headers, so the last one before any turn names the family.
            state["origin"] = string(header.get("forked_from_id")) or string(header.get("id"))

    def _event(self, event: Entry, time: RawTime) -> None:
        kind = event.get("type", "")
        if role := _EVENTS.get(kind):
            content = event.get("message")
        elif kind == "item_completed" and (role := _ITEMS.get(event["item"].get("type"))):
            content = event["item"].get("content")
        else:
            self.skipped[words.BOOKKEEPING] += 1
            if kind == "thread_rolled_back":
                self._roll_back(event.get("num_turns", 1))
            elif kind == "thread_name_updated":
                self.title = string(event.get("thread_name")) or self.title
            return
        if not (text := self._text(role, words.texts_of(content, _BLOCKS))):
            return
        if self._held and self._held[0][0] == role:
            self.skipped[words.REPEATED] += len(self._held)
            self._held.clear()
        if not self.state.get(role):
            self._release()
            self.state[role] = "events"
            # An earlier read may have ended between the two layers of this turn.
            if self.state.pop("last_item", None) == digest(role, text):
                return
        elif self._held:
            self._release()
        self._keep(role, text, time, self.record)

    def _item(self, item: Entry, time: RawTime) -> None:
        kind, role = item.get("type"), item.get("role")
        if kind != "message":
            self.skipped[words.REASONING if kind == "reasoning" else words.TOOL_TRAFFIC] += 1
        elif role != "user" and role != "assistant":
            self.skipped[words.SYSTEM] += 1
        elif self.state.get(role):
            self.skipped[words.REPEATED] += 1
        else:
            texts = words.texts_of(item.get("content"), _BLOCKS)
            if role == "user":  # Codex keeps adding kinds of context, each one element named in several words.
                texts = ["" if _ONE_ELEMENT.fullmatch(text.strip()) else text for text in texts]
            if text := self._text(role, texts):
                if self._held and (self._held[0][0] != role or len(self._held) == _MOST_HELD):
                    self._release()
                self._held.append((role, text, time, self.record))

    def _text(self, role: Speaker, texts: list[str]) -> str:
        text = "\n\n".join(filter(None, map(_typed if role == "user" else _CITATIONS.strip, texts)))
        if not text:
            self.skipped[words.INJECTED if texts and role == "user" else words.NO_TEXT] += 1
        return text

    def _release(self) -> None:
        for held in self._held:
            self._keep(*held)
        self._held.clear()

    def _keep(self, role: Speaker, text: str, time: RawTime, record: int) -> None:
        """The id sums up the turns so far, so it is the same in either layer and in a fork's replay."""
        state = self.state
        state["turns"] = turns = state.get("turns", 0) + 1
        state["sum"] = checksum = crc32(text.encode(errors="replace"), state.get("sum", 0))
        if role == "user":
            self._prompts.append(self._spool.count)
        self._spool.append((f"{turns}-{checksum:08x}", role, text, time, record))

    def _roll_back(self, prompts: int) -> None:
        self._release()
        if prompts > 0:
            start = self._prompts[-prompts] if prompts <= len(self._prompts) else 0
            del self._prompts[-prompts:]
            while self._rolled_back and self._rolled_back[-1].start >= start:
                self._rolled_back.pop()
            self._rolled_back.append(range(start, self._spool.count))

    def finish(self) -> Iterator[Transcript]:
        if self._held:
            self.state["last_item"] = digest(*self._held[-1][:2])
        self._release()
        self.skipped[words.ABANDONED] += sum(map(len, self._rolled_back))
        return self.replay(self._spool.turns(self._rolled_back))

    def marks(self, conversation: Transcript, turn: TranscriptTurn) -> tuple[Mark, ...]:
        # A fork gives its parent's turns new times.
        return (("codex", conversation.origin or conversation.id, turn.id, turn.text),)


def _typed(text: str) -> str:
    text = _INJECTED.strip(text)
    if text.startswith("#") and len(parts := _REQUEST.split(text)) > 1:
        return parts[-1].strip()
    return "" if _NOTICE.match(text) else text
