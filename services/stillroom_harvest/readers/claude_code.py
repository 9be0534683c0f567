"""Claude Code's logs, read in file order: compaction and parallel tools make the parent links unreliable."""

import re
from collections.abc import Iterator
from typing import Any

from cachetools import FIFOCache

from stillroom.model.fields import digest
from stillroom.remember.unspoken import CLAUDE_CODE_TAGS
from stillroom_harvest.conversation import Speaker, Transcript, TranscriptTurn, merged
from stillroom_harvest.findings import Findings
from stillroom_harvest.projects import project_of
from stillroom_harvest.readers.base import MOST_REMEMBERED, LogReader, Mark, string
from stillroom_harvest.readers.text import (
    ANSI,
    BOOKKEEPING,
    INJECTED,
    REPEATED,
    SUBAGENT,
    Tags,
    count_wordless,
    texts_of,
)
from stillroom_harvest.records import Entry

_INJECTED = Tags(CLAUDE_CODE_TAGS)
_NOTICE = re.compile(
    r"\[Request interrupted by user|This session is being continued from a previous conversation"
    r"|\w+ hook feedback:|Caveat: The messages below were generated|Base directory for this skill:"
    r"|<(?:system-reminder|task-notification|local-command-[a-z]+)>|\[Image: (?:source:|original )"
    r"|Read the output file to retrieve the result:|Full transcript available at:"
)
_TITLES = {"summary": ("summary", 1), "ai-title": ("aiTitle", 2), "custom-title": ("customTitle", 3)}
_ABSORBED = ("remove", "absorbed_mid_turn")
_MOST_PIECES, _MOST_UNPAIRED = 100, 20


class ClaudeCode(LogReader):
    name = "claude-code"

    def __init__(self, findings: Findings, state: dict[str, Any]) -> None:
        super().__init__(findings, state)
        self._seen: FIFOCache[int, bool] = FIFOCache(MOST_REMEMBERED)
        self._reply: list[TranscriptTurn] = []
        self._reply_id: str | None = None

    @staticmethod
    def recognises(entry: Entry) -> bool:
        kind = entry.get("type")
        if kind in ("summary", "file-history-snapshot", "queue-operation"):
            return True
        return "sessionId" in entry and ("uuid" in entry or kind is not None)

    def take(self, entry: Entry) -> None:
        kind = entry.get("type")
        if kind == "user" or kind == "assistant":
            message = entry["message"]
            self._turn(entry, kind, message.get("content"), message)
        elif kind == "attachment" and (typed := entry.get("attachment") or {}).get("type") == "queued_command":
            if typed.get("commandMode", "prompt") == "prompt" and not typed.get("isMeta"):
                self._mid_turn(entry, typed.get("prompt"), typed, "attachment")
            else:
                self.skipped[INJECTED] += 1
        elif kind == "queue-operation" and (entry.get("operation"), entry.get("reason")) == _ABSORBED:
            self._mid_turn(entry, entry.get("content"), entry, "queue")
        else:
            self.skipped[BOOKKEEPING] += 1
            if kind in _TITLES:
                key, rank = _TITLES[kind]
                if rank >= self.state.get("title_rank", 0) and (title := string(entry.get(key))):
                    self.title, self.state["title_rank"] = title, rank

    def _mid_turn(self, entry: Entry, content: Any, message: Entry, layer: str) -> None:
        """A prompt typed while the agent works is in a queue row, in an attachment, or in both, in either order."""
        said, unpaired = digest(*map(str.strip, texts_of(content))), self.state.get("mid_turn", [])
        if twin := next((one for one in unpaired if one[0] == said and one[1] != layer), None):
            self.state["mid_turn"] = [one for one in unpaired if one is not twin]
            self.skipped[REPEATED] += 1
        else:
            self.state["mid_turn"] = [*unpaired[-_MOST_UNPAIRED:], [said, layer]]
            self._turn(entry, "user", content, message)

    def _turn(self, entry: Entry, role: Speaker, content: Any, message: Entry) -> None:
        if not (texts := texts_of(content)):
            count_wordless(content, self.skipped)
            return
        get = entry.get
        if get("isSidechain"):
            self.skipped[SUBAGENT] += 1
            return
        if role == "user":
            text = "" if get("isMeta") or get("isCompactSummary") else _typed(texts)
        elif get("isApiErrorMessage") or get("isMeta") or message.get("model") == "<synthetic>":
            text = ""
        elif not (text := "\n\n".join(texts).strip()):
            count_wordless(content, self.skipped)
            return
        if not text:
            self.skipped[INJECTED] += 1
            return

        time = get("timestamp")
        uuid = get("uuid") or digest(role, str(time or self.record), text)
        marks = [hash(uuid), *([hash((role, time, text))] if time else [])]
        if any(mark in self._seen for mark in marks):
            self.skipped[REPEATED] += 1
            return
        self._seen.update(dict.fromkeys(marks, True))
        reply_id = message.get("id") if role == "assistant" else None
        if self._reply and (reply_id != self._reply_id or len(self._reply) == _MOST_PIECES):
            self._end_reply()
        if (session := get("sessionId")) != self.state.get("session") and string(session):
            self._end_reply()
            self.cut()
            self.state.update(session=session, project=project_of(string(get("cwd"))))
        elif self.state.get("project") is None and (folder := string(get("cwd"))):  # a queue row names none
            self.state["project"] = project_of(folder)
        turn = TranscriptTurn(str(uuid), role, text, time, self.record)
        if reply_id is None:
            self.add(turn)
        else:
            self._reply.append(turn)
            self._reply_id = reply_id

    def _end_reply(self) -> None:
        if self._reply:
            self.add(merged(self._reply))
            self._reply = []

    def finish(self) -> Iterator[Transcript]:
        self._end_reply()
        return super().finish()

    def marks(self, conversation: Transcript, turn: TranscriptTurn) -> tuple[Mark, ...]:
        if turn.time is None:
            return ()
        # A resumed session repeats ids in a new file; a compacted one repeats times under new ids.
        time = str(turn.time)
        return ("entry", turn.id, time, turn.text), ("said", conversation.id, turn.role, time, turn.text)


def _typed(texts: list[str]) -> str:
    """What is left of a user entry without the text that the tool put there."""
    kept = []
    for text in texts:
        text = _INJECTED.strip(text)
        if text and not _NOTICE.match(text):
            kept.append(ANSI.sub("", text) if "\x1b" in text else text)
    return "\n\n".join(kept)
