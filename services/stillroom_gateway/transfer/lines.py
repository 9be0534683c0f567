"""The lines of an export. They name no tenant or owner, so they can be imported under any."""

import json
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from stillroom.bus.wire import faults_of
from stillroom.errors import InvalidInput
from stillroom.model.api import Text
from stillroom.model.claims import Claim, Edit
from stillroom.model.fields import Id, Importance, Metadata, Time, Title, to_json
from stillroom.model.memories import Kind, Memory, Revision
from stillroom.model.messages import Message, text_of
from stillroom.model.placement import Placed
from stillroom.model.withholdings import Gist

EXPORT_FORMAT = 1

Order = Annotated[str, Field(pattern=r"^[0-9]{17,18}-[0-9]{15}-[0-9]{9}$")]


class Spoken(BaseModel):
    user_id: Id | None = Field(None, exclude_if=lambda user_id: user_id is None)
    """In a space's export, whose line it is."""


class SessionLine(Spoken):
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


class MessageLine(Spoken, Placed):
    record: Literal["message"] = "message"
    format: int = EXPORT_FORMAT
    session_id: Id
    entry_id: str = Field(pattern=r"^[0-9]{1,15}-[0-9]{1,9}$")
    message: Message
    extracted: bool
    episodes: list[KeptEpisode]
    claims: list[KeptClaim]


class WrittenLine(Spoken, Placed):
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
    expires_at: Time | None = None
    session_id: Id | None = None
    metadata: Metadata = Field(default_factory=dict)
    earlier: list[Revision] = Field(default=[], max_length=100)


class KeptPlace(BaseModel):
    session_id: Id
    message_id: Id
    order: Order
    start: int = Field(ge=0)
    end: int = Field(ge=0)
    asks: bool = False


class WithholdingLine(Spoken):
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
    space: str | None = Field(None, exclude=True)
    format: int = EXPORT_FORMAT


Line = SessionLine | WithholdingLine | MessageLine | WrittenLine | FactLine
LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="record")])


def _fault(line: Line) -> str | None:
    if line.format != EXPORT_FORMAT:
        return f"it has format {line.format}, and this release reads {EXPORT_FORMAT}"
    if isinstance(line, MessageLine):
        if line.message.id is None or line.message.created_at is None:
            return "its message has no id or no created_at"
        text = text_of(line.message.content)
        claims = (kept.claim for kept in line.claims)
        if not all(c.quote.strip() and c.quote in text and c.message_id == line.message.id for c in claims):
            return "a claim does not quote its message"
    return None


def read_lines(body: bytes) -> list[Line]:
    lines = []
    for number, text in enumerate(body.removeprefix(b"\xef\xbb\xbf").split(b"\n"), 1):
        if not text.strip():
            continue
        try:
            fields = json.loads(text)
            to_json(fields)
            lines.append(LINE.validate_python(fields))
            fault = _fault(lines[-1])
        except ValidationError as error:
            fault = faults_of([fault | {"loc": fault["loc"][1:] or ["record"]} for fault in error.errors()])
        except (ValueError, RecursionError):
            fault = "it is not JSON in UTF-8"
        if fault:
            remedy = "Nothing of this request was imported. Send the lines as `stillroom export` wrote them."
            raise InvalidInput(f"Line {number} of the request cannot be imported: {fault}.", remedy)
    return lines
