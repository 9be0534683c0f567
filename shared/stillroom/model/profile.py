"""What is known of a user or a space at present."""

from datetime import datetime

from pydantic import Field

from stillroom.model.api import Reply
from stillroom.model.memories import Source


class ProfileStatement(Reply):
    memory_id: str
    text: str
    type: str
    since: datetime | None
    """Null if its message has no date."""
    user_id: str | None = None
    """In a space, who said it."""
    source: Source | None = None
    """Where it was last said. A written memory has none."""


class ProfileLine(ProfileStatement):
    later: list[ProfileStatement] = Field(default_factory=list)
    """Later statements that may have revised it, oldest first."""


class ProfileTopic(Reply):
    topic: str
    lines: list[ProfileLine]
    more: int = 0
    """How many further facts there are on it."""


class ProfileName(Reply):
    name: str
    role: str | None = None
    memory_ids: list[str]


class ProfileField(Reply):
    name: str
    value: str | None = None
    """With an LLM, the words of the quote that give the value. With none, the whole statement. Null if unknown."""
    statement: ProfileStatement | None = None


class Profile(Reply):
    fields: list[ProfileField]
    topics: list[ProfileTopic]
    people: list[ProfileName]
    projects: list[ProfileName]
    prompt: str
    tokens: int
    degraded: list[str] = Field(default_factory=list)
