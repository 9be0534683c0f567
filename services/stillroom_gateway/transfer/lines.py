"""The lines of an export. They name no tenant or user, so they can be imported under any."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from stillroom.model.api import Text
from stillroom.model.claims import Claim, Edit
from stillroom.model.fields import Id, Importance, Metadata, Time, Title, Visibility
from stillroom.model.memories import Kind, Memory, Revision
from stillroom.model.messages import Message
from stillroom.model.withholdings import Gist

EXPORT_FORMAT = 1

Order = Annotated[str, Field(pattern=r"^[0-9]{17,18}-[0-9]{15}-[0-9]{9}$")]


class SessionLine(BaseModel):
    record: Literal["session"] = "session"
    format: int = EXPORT_FORMAT
    session_id: Id
    title: Title | None = None
    created_at: Time
    updated_at: Time


class KeptEpisode(BaseModel):
    text: str
    type: Id
    importance: Importance
    metadata: Metadata


class KeptClaim(BaseModel):
    claim: Claim
    verdict: Literal["accepted", "staged", "rejected"]
    edits: list[Edit]


class MessageLine(BaseModel):
    record: Literal["message"] = "message"
    format: int = EXPORT_FORMAT
    session_id: Id
    agent_id: Id | None = None
    project: Id | None = None
    visibility: Visibility = "shared"
    entry_id: str = Field(pattern=r"^[0-9]{1,15}-[0-9]{1,9}$")
    message: Message
    extracted: bool
    episodes: list[KeptEpisode]
    claims: list[KeptClaim]


class WrittenLine(BaseModel):
    """A memory that a caller wrote."""

    record: Literal["memory"] = "memory"
    format: int = EXPORT_FORMAT
    id: str = ""
    seed: Id
    text: Text
    key: Id | None = None
    type: Id
    importance: Importance
    valid_from: Time
    session_id: Id | None = None
    agent_id: Id | None = None
    project: Id | None = None
    visibility: Visibility = "shared"
    metadata: Metadata = {}
    earlier: list[Revision] = Field(default=[], max_length=100)


class KeptPlace(BaseModel):
    session_id: Id
    message_id: Id
    order: Order
    start: int = Field(ge=0)
    end: int = Field(ge=0)
    asks: bool = False


class WithholdingLine(BaseModel):
    """Something that was forgotten or deleted. These lines come first, so that an import never shows it."""

    record: Literal["withholding"] = "withholding"
    format: int = EXPORT_FORMAT
    id: Id
    reason: Literal["forgotten", "deleted"]
    at: Time
    until: Order
    places: list[KeptPlace]
    gists: list[Gist]
    everything: bool = False
    kinds: list[Kind]
    project: Id | None = None
    audiences: list[Id | None]
    speaker: Id | None = None
    waits_for: Literal["earlier", "next"] | None = None
    undone: bool = False


class FactLine(Memory):
    """For readers. An import makes the facts again from the messages' claims."""

    record: Literal["fact"] = "fact"
    format: int = EXPORT_FORMAT


Line = SessionLine | WithholdingLine | MessageLine | WrittenLine | FactLine
LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="record")])
