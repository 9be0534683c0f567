"""Gives the turns of a resent history the same ids every time.

A turn's id is its own fingerprint, followed by a hash of the id of the turn before it. A history that is sent again
therefore has the ids that it had, while the same words said a second time follow another turn and get another id.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from pydantic import ValidationError

from stillroom.model.dialects import Raw, objects_in
from stillroom.model.fields import MAX_ID_CHARACTERS, MAX_MESSAGE_BYTES, digest
from stillroom.model.messages import Message, text_of
from stillroom.remember.echo import without_echoes

REFERENCE = "stillroom_reference"
"""Marks a turn that stands for an earlier answer, which only the upstream holds. It is never stored."""

_ROLES = {"user": "user", "assistant": "assistant", "tool": "tool", "function": "tool"}
_OPENING, _FOLLOWING = "o", "f"
_FINGERPRINT = slice(1, 17)
_REASONING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


@dataclass(frozen=True)
class ProxiedTurn:
    """A user, assistant or tool turn, as the application or the upstream wrote it."""

    raw: Raw
    at: datetime
    place: int = 0
    """Which item of the request's history it came from."""

    @property
    def role(self) -> str:
        return _ROLES[self.raw["role"]]

    @property
    def text(self) -> str:
        content = self.raw.get("content")
        return content if isinstance(content, str) else text_of(objects_in(content))

    @cached_property
    def fingerprint(self) -> str:
        """Blind to what applications change when they resend a turn: spacing, shape, reasoning and old images."""
        text = without_echoes(_REASONING.sub("", self.text) if self.role == "assistant" else self.text)
        calls = [call.get("id") or call.get("function") for call in objects_in(self.raw.get("tool_calls"))]
        attached = None if text.strip() else objects_in(self.raw.get("content"))
        speaker = self.raw.get("name") if self.role == "user" else None
        return digest(self.role, "".join(text.split()), json.dumps([speaker, calls, attached], sort_keys=True))[:16]

    def message(self, message_id: str) -> Message:
        """As it was sent or, if that is more than a message may be, as much of its text as fits."""
        own = {"id": message_id, "role": self.role, "created_at": self.at}
        try:
            return Message.model_validate({"content": None} | self.raw | own)
        except ValidationError:
            text = self.text.encode(errors="replace")[:MAX_MESSAGE_BYTES].decode(errors="ignore")
            name = self.raw.get("name")
            named = isinstance(name, str) and name.isprintable() and 0 < len(name) <= MAX_ID_CHARACTERS
            kept = {"content": text, "name": name if named else None, "remember": self.raw.get("remember") is not False}
            return Message.model_validate(own | kept | {"metadata": {"abridged": True}})


def turns_in(items: Sequence[object], messages_of: Callable[[Raw], list[Raw]], at: datetime) -> list[ProxiedTurn]:
    """System prompts are left out: they are no part of what was said, and many change on every call."""
    turns = (
        ProxiedTurn(raw, at, place)
        for place, item in enumerate(items)
        for raw in (messages_of(item) if isinstance(item, dict) else ())
        if isinstance(raw.get("role"), str) and raw["role"] in _ROLES
    )
    return [turn for turn in turns if turn.role == "tool" or turn.raw.get("content") or turn.raw.get("tool_calls")]


def session_of(user_id: str, turns: Sequence[ProxiedTurn]) -> str:
    """From the first thing that the user said. An assistant's greeting is the same in every conversation."""
    first = next((turn for turn in turns if turn.role == "user"), turns[0])
    return session_from(user_id, first.fingerprint)


def session_from(user_id: str, seed: str) -> str:
    return f"chat-{digest(user_id, seed)[:20]}"


def chained_after(answer_id: str, turns: Sequence[ProxiedTurn]) -> list[str]:
    """For turns that follow an answer which the upstream holds."""
    return chained(turns, _id(_FOLLOWING, turns[0], answer_id))


def chained(turns: Sequence[ProxiedTurn], first_id: str | None = None) -> list[str]:
    ids = [first_id or _id(_OPENING, turns[0], "")]
    for turn in turns[1:]:
        ids.append(_id(_FOLLOWING, turn, ids[-1]))
    return ids


def aligned(sent: Sequence[ProxiedTurn], stored: Sequence[tuple[str, str]]) -> str | None:
    """The id of the first turn sent, for an application that drops old turns. None if the history is whole.

    `stored` holds the role and id of the session's last messages, oldest first.
    """
    if len(sent) == 1:
        last = next((key for role, key in reversed(stored) if role == "user"), "")
        if last.startswith(_OPENING):
            # This application sends no history. Only the last turn can be sent again; anything else is said anew.
            return last if last[_FINGERPRINT] == sent[0].fingerprint else _id(_OPENING, sent[0], last)
        stored = [(role, key) for role, key in stored if key.startswith(_OPENING)]
    known = {key for _, key in stored}
    starts = [key for _, key in reversed(stored) if key[_FINGERPRINT] == sent[0].fingerprint]
    return max(starts, key=lambda start: len(known.intersection(chained(sent, start))), default=None)


def _id(place: str, turn: ProxiedTurn, previous: str) -> str:
    return f"{place}{turn.fingerprint}{digest(previous)[:16]}"
