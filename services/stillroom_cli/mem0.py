"""Turns what Mem0's `get_all` returns into the lines of an export, for each user."""

import json
from collections import defaultdict

from pydantic import BaseModel, ConfigDict, ValidationError

from stillroom.bus.wire import faults_of
from stillroom.errors import StillroomError
from stillroom.model.api import Text
from stillroom.model.fields import Id, Metadata, Time, digest, now

_REMEDY = "Nothing was imported. Save what get_all returns with json.dump."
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
    metadata: Metadata | None = None
    categories: list[str] | None = None

    def line(self) -> bytes:
        """Its date is that of its present text."""
        fields = {"record": "memory", "seed": digest("mem0", self.id or self.memory), "text": self.memory}
        about = ({"categories": self.categories} if self.categories else {}) | (self.metadata or {})
        placed = {"agent_id": self.agent_id, "session_id": self.run_id, "metadata": about}
        said = (self.updated_at or self.created_at or now()).isoformat()
        return json.dumps(fields | placed | {"type": "note", "importance": _IMPORTANCE, "valid_from": said}).encode()


def lines_by_user(data: bytes, fallback_user: str | None) -> dict[str, list[bytes]]:
    """All of the file is checked before any of it is sent."""
    try:
        found = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise StillroomError(f"The file is not JSON: {error}. {_REMEDY}") from None
    lines: dict[str, list[bytes]] = defaultdict(list)
    for number, fields in enumerate(_records(found), 1):
        try:
            given = (
                {name: value for name, value in fields.items() if value != ""} if isinstance(fields, dict) else fields
            )
            memory = Mem0Memory.model_validate(given)
        except ValidationError as error:
            raise StillroomError(f"Memory {number} cannot be read: {faults_of(error.errors())}. {_REMEDY}") from None
        if (user_id := memory.user_id or fallback_user) is None:
            raise StillroomError(f"Memory {number} has no user_id. Nothing was imported. Say whose it is with --user.")
        lines[user_id].append(memory.line())
    if not lines:
        raise StillroomError("The file holds no memories. Check the filters that get_all was given.")
    return lines


def _records(found: object) -> list[object]:
    """A result is a list, or holds one. A file may hold a list of results, one for each user or page."""
    if isinstance(found, dict):
        found = found.get("results", found.get("memories", found))
    return [record for inner in found for record in _records(inner)] if isinstance(found, list) else [found]
