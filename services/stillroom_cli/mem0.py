"""Turns what Mem0's `get_all` returns into the lines of an export, for each user."""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from pydantic import BaseModel, ConfigDict, ValidationError

from stillroom.bus.wire import faults_of
from stillroom.errors import StillroomError
from stillroom.model.api import Text
from stillroom.model.fields import Id, Metadata, Time, digest, now
from stillroom_cli.common import count, note

_REMEDY = "Save what get_all returns with one json.dump."
_IMPORTANCE = 0.7


class Mem0Memory(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    memory: Text
    id: Id | None = None
    user_id: Id | None = None
    agent_id: Id | None = None
    run_id: Id | None = None
    created_at: Time | None = None
    updated_at: Time | None = None
    expiration_date: Time | None = None
    """The last day on which it holds."""
    metadata: Metadata | None = None
    categories: list[str] | None = None

    @property
    def said(self) -> datetime:
        """The date of its present text."""
        return self.updated_at or self.created_at or now()

    def line(self) -> bytes:
        fields = {"record": "memory", "seed": digest("mem0", self.id or self.memory), "text": self.memory}
        about = ({"categories": self.categories} if self.categories else {}) | (self.metadata or {})
        placed = {"agent_id": self.agent_id, "session_id": self.run_id, "metadata": about}
        times = {"valid_from": self.said, "expires_at": self.expiration_date and self.expiration_date + timedelta(1)}
        line = fields | placed | times | {"type": "note", "importance": _IMPORTANCE}
        return json.dumps(line, default=datetime.isoformat).encode()


def lines_by_user(data: bytes, fallback_user: str | None) -> dict[str, list[bytes]]:
    """All of the file is checked before any of it is sent. Of records with one id, the newest counts."""
    try:
        found = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise StillroomError(f"The file is not JSON: {error}. Nothing was imported. {_REMEDY}") from None
    memories = [_memory(number, fields) for number, fields in enumerate(_records(found), 1)]
    lines: dict[str, dict[str, bytes]] = defaultdict(dict)
    for number, memory in sorted(((n, one) for n, one in enumerate(memories, 1) if one), key=lambda pair: pair[1].said):
        if (user_id := memory.user_id or fallback_user) is None:
            raise StillroomError(f"Memory {number} has no user_id. Nothing was imported. Say whose it is with --user.")
        lines[user_id][memory.id or memory.memory] = memory.line()
    if not lines:
        raise StillroomError("The file holds no memories. Check the filters that get_all was given.")
    if blank := memories.count(None):
        note(f"{count(blank, 'memory', 'memories')} in the file had no text, and will be left out.")
    if isinstance(last := found[-1] if isinstance(found, list) else found, dict) and last.get("next"):
        note("The file's last page names a next one, so Mem0 holds more memories. Save and import the other pages too.")
    return {user_id: list(own.values()) for user_id, own in lines.items()}


def _memory(number: int, fields: object) -> Mem0Memory | None:
    """None for one with no words."""
    if not isinstance(fields, dict) or "memory" not in fields:
        raise StillroomError(f"Item {number} is not a memory of Mem0's. Nothing was imported. {_REMEDY}")
    if not str(fields["memory"] or "").strip():
        return None
    try:
        return Mem0Memory.model_validate({name: value for name, value in fields.items() if value != ""})
    except ValidationError as error:
        cause = f"Memory {number} cannot be read: {faults_of(error.errors()).rstrip('.')}."
        raise StillroomError(f"{cause} Nothing was imported. Correct it in the file, or take it out.") from None


def _records(found: object) -> Iterator[object]:
    """A result is a list, or holds one. A file may hold several results, in a list or by user."""
    if isinstance(found, dict) and "memory" not in found:
        by_user = list(found.values()) if all(isinstance(one, list | dict) for one in found.values()) else found
        found = found.get("results", found.get("memories", by_user))
    if isinstance(found, list):
        for inner in found:
            yield from _records(inner)
    else:
        yield found
