"""What OpenAI-style and ShareGPT files share: they have no ids to trust, so ids come from content and position."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from hashlib import blake2b
from typing import Any, ClassVar
from zlib import crc32

from cachetools import FIFOCache

from stillroom_harvest.conversation import Speaker, Transcript, TranscriptTurn
from stillroom_harvest.findings import Findings
from stillroom_harvest.readers import text as words
from stillroom_harvest.readers.base import (
    MOST_REMEMBERED,
    STRETCH_CHARACTERS,
    STRETCH_TURNS,
    FormatReader,
    Mark,
    string,
)
from stillroom_harvest.records import Entry
from stillroom_harvest.scanner import END_OF_LIST

_ROLES: dict[str, Speaker] = {"user": "user", "human": "user"}
_ROLES |= dict.fromkeys(("assistant", "gpt", "chatgpt", "bing", "bard", "model", "ai"), "assistant")
_OTHER_ROLES = dict.fromkeys(("system", "developer"), words.SYSTEM)
_OTHER_ROLES |= dict.fromkeys(("tool", "function", "function_call", "tool_call", "observation"), words.TOOL_TRAFFIC)
_PARTS = ("text", "input_text", "output_text", None)
_THOUGHTS = words.Tags("think|thinking|tool_call|tool_response", unclosed=True)
_MARKUP = re.compile(r"<(?:/?think|tool_|image>|video>|audio>)")
_PLACEHOLDERS = ("<image>", "<video>", "<audio>")


class PlainReader(FormatReader):
    many_people = True
    key: ClassVar[str]
    """The field of a record that holds its messages."""

    def __init__(self, findings: Findings, state: dict[str, Any]) -> None:
        super().__init__(findings, state)
        self._openings: FIFOCache[int, tuple[int, str, str]] = FIFOCache(MOST_REMEMBERED)
        self._bare: list[TranscriptTurn] = []
        self._characters = 0

    @abstractmethod
    def clean(self, role: Speaker, text: str) -> str:
        """Removes what only this format adds to a text."""

    def take(self, entry: Entry) -> None:
        if entry is END_OF_LIST:
            self._end_bare(closed=True)
        elif (items := entry.get(self.key) or entry.get("messages") or entry.get("conversations")) is not None:
            self._whole([turn for item in items if (turn := self._turn(item))], entry)
        elif "role" in entry or "from" in entry:
            if turn := self._turn(entry):
                self._bare.append(turn)
                self._characters += len(turn.text)
                if len(self._bare) == STRETCH_TURNS or self._characters > STRETCH_CHARACTERS:
                    self._end_bare(closed=False)
        else:
            self.skipped["no messages in record"] += 1

    def finish(self) -> Iterator[Transcript]:
        self._end_bare(closed=False)
        yield from self.ready

    def marks(self, conversation: Transcript, turn: TranscriptTurn) -> tuple[Mark, ...]:
        return (("record", conversation.origin, turn.id),) if conversation.origin else ()

    def _turn(self, item: Entry) -> TranscriptTurn | None:
        get = item.get
        said_by = get("role") or get("from")
        if not (role := _ROLES.get(said_by or "") or _ROLES.get(said_by := str(said_by).strip().lower())):
            self.skipped[_OTHER_ROLES.get(said_by or "", words.UNKNOWN_ROLE)] += 1
            return None
        content = get("content") or get("value")
        text = self.clean(role, content if type(content) is str else "\n".join(words.texts_of(content, _PARTS)))
        if (at := text.find("<")) >= 0 and _MARKUP.search(text, at):
            text = _without_markup(role, text)
        if text := text.strip():
            return TranscriptTurn("", role, text, get("created_at") or get("timestamp"), self.record, get("name"))
        if get("tool_calls") or get("function_call"):
            self.skipped[words.TOOL_TRAFFIC] += 1
        else:
            words.count_wordless(content, self.skipped)
        return None

    def _whole(self, turns: list[TranscriptTurn], record: Entry) -> None:
        """A conversation is named after its opening, so that a longer copy of it adds only its new turns."""
        if not turns:
            return
        _number(turns, 0, 0)
        session = opening = self._session(record.get("id"), turns[:2])
        origin = f"{opening}-{turns[-1].id}"
        earlier, self._openings[hash(opening)] = self._openings.get(hash(opening)), (len(turns), turns[-1].id, session)
        if earlier:
            length, last_id, session = earlier
            if length <= len(turns) and turns[length - 1].id == last_id:
                self.skipped[words.REPEATED] += length
                remaining = turns[length:]
            else:  # another conversation that only opens alike
                session, remaining = origin, turns
            self._openings[hash(opening)] = (len(turns), turns[-1].id, session)
            turns = remaining
        if turns:
            self.ready.append(Transcript(session, turns, string(record.get("title")), origin=origin))

    def _end_bare(self, closed: bool) -> None:
        """Messages that stand alone are one conversation, up to the end of their list or file."""
        turns, state = self._bare, self.state
        self._bare, self._characters = [], 0
        if closed and not state:
            self._whole(turns, {})
        elif turns:
            state.setdefault("session", self._session(None, turns[:1]))
            state["sum"] = _number(turns, state.get("turns", 0), state.get("sum", 0))
            state["turns"] = state.get("turns", 0) + len(turns)
            self.ready.append(Transcript(state["session"], turns))
        if closed:
            state.clear()

    def _session(self, record_id: object, opening: list[TranscriptTurn]) -> str:
        seed = f"{record_id}\0{opening[0].time}\0{opening[0].text}\0{opening[-1].text}"
        return f"{self.name}-{blake2b(seed.encode(errors='replace'), digest_size=12).hexdigest()}"


def _number(turns: list[TranscriptTurn], before: int, checksum: int) -> int:
    for position, turn in enumerate(turns, before + 1):
        checksum = crc32(turn.text.encode(errors="replace"), checksum)
        turn.id = f"{position}-{checksum:08x}"
    return checksum


def _without_markup(role: Speaker, text: str) -> str:
    if role == "assistant":
        # Some chat templates put the opening tag in the prompt, so that the reply has only the closing one.
        thought, closed, answer = text.partition("</think>")
        text = _THOUGHTS.strip(answer if closed and "<think>" not in thought and not thought.endswith("`") else text)
    for placeholder in _PLACEHOLDERS:
        if placeholder in text and f"</{placeholder[1:]}" not in text and f"`{placeholder}" not in text:
            text = text.replace(placeholder, "")
    return text
