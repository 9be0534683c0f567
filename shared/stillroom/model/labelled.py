"""Conversations with questions and the messages that answer them, as `stillroom eval` and `stillroom fit` read them."""

import gzip
import json
import zlib
from datetime import timedelta
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from stillroom.errors import StillroomError
from stillroom.model.fields import Id, Time, now
from stillroom.model.messages import Message, StoredMessage
from stillroom.model.owner import DEFAULT_TENANT

_SHAPE = 'Each line is one JSON object with "messages" and "questions"; see docs/evaluation.md.'


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int) and not isinstance(value, bool) else value


Label = Annotated[Id, BeforeValidator(_as_text)]


class LabelledMessage(Message):
    id: Label
    session_id: Label = "default"


class Citation(BaseModel):
    """One thing that was said. A file may give it as a bare id."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    ids: list[Label] = Field(min_length=1)
    """Any of these messages will do."""
    text: str = ""
    """Words that the prompt must hold as well."""
    ended_by: list[Label] = []
    """For a stale statement, the messages that changed it."""

    @model_validator(mode="before")
    @classmethod
    def _bare_id(cls, value: Any) -> Any:
        return {"ids": [value]} if isinstance(value, str | int) else value


class Question(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, populate_by_name=True, serialize_by_alias=True)

    question: str = Field(pattern=r"\S")
    needed: list[Citation] = Field(alias="evidence")
    """What answers it. Empty when the conversation holds no answer."""
    category: Label = "other"
    outdated: list[Citation] = Field([], alias="stale")
    """What was once an answer, and has since changed."""
    turn: Label | None = None
    """The id of the message that it is, if it is part of the conversation. It is then asked at that point."""
    as_of: Time | None = None

    @property
    def evidence(self) -> list[str]:
        return [message_id for item in self.needed for message_id in item.ids]

    @property
    def stale(self) -> list[str]:
        return [message_id for item in self.outdated for message_id in item.ids]


class Conversation(BaseModel):
    user_id: Label = "user"
    messages: list[LabelledMessage] = Field(min_length=1)
    questions: list[Question]

    @model_validator(mode="after")
    def _ids_agree(self) -> Self:
        known: set[str] = set()
        for message in self.messages:
            if message.id in known:
                raise ValueError(f"two messages have the id {message.id!r}; evidence needs each to be unique")
            known.add(message.id)
        for number, question in enumerate(self.questions):
            # Public sets have a few mistyped ids among good ones. Those simply count as not found.
            if question.evidence and known.isdisjoint(question.evidence):
                raise ValueError(f"questions.{number} cites {question.evidence[0]!r}, which is no message's id")
            if question.turn is not None and question.turn not in known:
                raise ValueError(f"questions.{number} is the turn {question.turn!r}, which is no message's id")
        return self

    def stored(self) -> list[StoredMessage]:
        """Its messages as the running system would keep them. Those with no time are a second apart, up to now."""
        start = now() - timedelta(seconds=len(self.messages))
        return [
            StoredMessage(
                **message.model_dump(include={"id", "session_id", "role", "content", "name", "remember", "undated"}),
                tenant=DEFAULT_TENANT,
                user_id=self.user_id,
                created_at=message.created_at or start + timedelta(seconds=at),
                entry_id=f"0-{at}",
            )
            for at, message in enumerate(self.messages)
        ]


def read_conversations(data: bytes, name: str) -> list[Conversation]:
    """Read JSON Lines, plain or gzipped. `name` is what errors call the file."""
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.decompress(data)
        except (OSError, EOFError, zlib.error):
            raise StillroomError(f"{name} is a damaged or cut-off gzip file. Copy or compress it again.") from None
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise StillroomError(f"{name} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None
    # Not splitlines(): JSON strings may hold U+2028 and its kin.
    lines = enumerate(text.split("\n"), start=1)
    conversations = [_read_line(line, f"{name}, line {number}") for number, line in lines if line.strip()]
    if not conversations:
        raise StillroomError(f"{name} is empty. {_SHAPE}")
    return conversations


def _read_line(line: str, place: str) -> Conversation:
    try:
        return Conversation.model_validate(json.loads(line.lstrip("\ufeff")))
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, fault["loc"]))
        cause = f"{field}: " * bool(field) + fault["msg"].removeprefix("Value error, ")
        raise StillroomError(f"{place}: {cause}. {_SHAPE}") from None
    except (ValueError, RecursionError):
        raise StillroomError(f"{place} is not JSON. {_SHAPE}") from None
