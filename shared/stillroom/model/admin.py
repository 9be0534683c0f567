"""Requests and replies of the routes that operators use."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field, model_validator

from stillroom.model.api import Page, Reply, Request
from stillroom.model.fields import Id
from stillroom.model.memories import Memory

Scope = Literal["read", "write", "admin"]


class KeyRequest(Request):
    scope: Scope = "write"
    tenant: Id | None = None
    """Default: the caller's tenant. Only an admin of the `default` tenant may name another."""
    user_id: Id | None = None
    """Binds the key to one user."""
    name: Id | None = None
    read_spaces: list[Id] = Field([], max_length=1000)
    """The spaces that a bound key may read. One that is not bound reaches them all."""
    write_spaces: list[Id] = Field([], max_length=1000)
    """The spaces that a bound key may write to."""

    @model_validator(mode="after")
    def _spaces_need_a_user(self) -> Self:
        if (self.read_spaces or self.write_spaces) and self.user_id is None:
            raise ValueError("a key that is not bound to a user reaches every space; add user_id, or list no spaces")
        return self


class Key(Reply):
    id: str
    tenant: str
    scope: Scope
    user_id: str | None = None
    name: str | None = None
    read_spaces: list[str] = Field(default_factory=list)
    write_spaces: list[str] = Field(default_factory=list)
    created_at: datetime
    revoked_at: datetime | None = None


class NewKey(Key):
    key: str
    """Shown this once; only its hash is stored."""


class KeyList(Reply):
    keys: list[Key]


class Listed(Reply):
    updated_at: datetime
    erasing: bool = False
    """An erase has begun and not ended. If none is running, repeat it."""


class User(Listed):
    user_id: str


class UserPage(Page):
    users: list[User]


class Space(Listed):
    space: str


class SpacePage(Page):
    spaces: list[Space]


class StagedMemory(Memory):
    user_id: str


class ReviewPage(Page):
    memories: list[StagedMemory]


class DeadLetter(Reply):
    id: str
    stream: str
    reason: str
    attempts: int
    failed_at: datetime
    tenant: str
    user_id: str | None = None
    session_id: str | None = None
    message_id: str | None = None
    fields: dict[str, str] | None = None
    """The entry itself. Given when one dead letter is read."""


class DeadLetterPage(Page):
    dead_letters: list[DeadLetter]


class PartStatus(Reply):
    name: str
    healthy: bool
    replicas: int | None = None
    detail: str | None = None


class StreamStatus(Reply):
    stream: str
    backlog: int
    oldest_seconds: float | None = None


class StackStatus(Reply):
    healthy: bool
    version: str
    parts: list[PartStatus]
    streams: list[StreamStatus]
    dead_letters: int
