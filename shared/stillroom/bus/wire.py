"""Messages and jobs as the flat text fields of a stream entry."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self

from pydantic import ValidationError

from stillroom.bus.names import stream
from stillroom.errors import Unprocessable
from stillroom.model.fields import Id, Lane, Title, to_json
from stillroom.model.messages import Message, StoredMessage
from stillroom.model.owner import DEFAULT_TENANT, Owner
from stillroom.model.placement import Placement
from stillroom.settings import Settings

_ENTRY_ID = re.compile(r"[0-9]{1,15}-[0-9]{1,9}")
_SHORT_BYTES = 1024  # the longest id
_TEXT_FIELDS = ("id", "role", "name", "created_at", "tool_call_id", "remember", "undated")
_JSON_FIELDS = {"metadata": "metadata", "tool_calls": "tool_calls", "parts": "content"}


@dataclass(frozen=True)
class Entry:
    stream: str
    id: str
    fields: dict[bytes, bytes]
    attempt: int = 1

    def get(self, name: str) -> str:
        """A field's text, or "". Safe on entries that are not valid."""
        return self.fields.get(name.encode(), b"").decode(errors="replace")

    def bare(self) -> "Entry":
        """Without its long fields, for holding many at once."""
        return replace(self, fields={name: value for name, value in self.fields.items() if len(value) <= _SHORT_BYTES})

    @cached_property
    def owner(self) -> Owner:
        return Owner(self.get("tenant") or DEFAULT_TENANT, self.get("user_id"), self.get("space") or None)

    @property
    def first_id(self) -> str:
        """The id that it had before any retry from the dead letters."""
        first = self.get("first_entry")
        return first if _ENTRY_ID.fullmatch(first) else self.id

    @property
    def message_id(self) -> str:
        return self.get("id") or self.first_id

    @property
    def request_id(self) -> str:
        return self.get("request_id") or self.first_id


def position(entry_id: str) -> tuple[int, int]:
    milliseconds, _, sequence = entry_id.partition("-")
    return int(milliseconds), int(sequence or 0)


def time_of(entry_id: str) -> datetime:
    return datetime.fromtimestamp(position(entry_id)[0] / 1000, UTC)


class Envelope(Placement):
    """Whose message it is, and where it was said."""

    user_id: Id
    session_id: Id
    space: Id | None = None
    tenant: Id = DEFAULT_TENANT
    title: Title | None = None


def message_fields(message: Message) -> dict[str, str]:
    """The fields of one message. With its envelope's they make an entry of `stillroom:messages`."""
    fields: dict[str, str | None] = {
        "role": message.role,
        "id": message.id,
        "name": message.name,
        "tool_call_id": message.tool_call_id,
        "created_at": message.created_at.isoformat() if message.created_at else None,
        "remember": None if message.remember else "false",
        "undated": "true" if message.undated else None,
    }
    if isinstance(message.content, str):
        fields["content"] = message.content
    else:
        fields["parts"] = to_json(message.content).decode()
    if message.tool_calls is not None:
        fields["tool_calls"] = to_json(message.tool_calls).decode()
    for name, value in (("metadata", message.metadata), ("extra", message.model_extra)):
        if value:
            fields[name] = to_json(value).decode()
    return {name: value for name, value in fields.items() if value is not None}


def read_message(entry: Entry, settings: Settings) -> StoredMessage:
    """Validate an entry of `stillroom:messages`. The error names the field, and quotes nothing."""
    fields = _decoded(entry)
    given = {name: fields[name] for name in _TEXT_FIELDS if fields.get(name)} | {"id": entry.message_id}
    body: dict[str, Any] = {"content": fields["content"]} if "content" in fields else {}
    body |= {target: _json(name, fields[name]) for name, target in _JSON_FIELDS.items() if fields.get(name)}
    extra = _json("extra", fields["extra"]) if fields.get("extra") else {}
    try:
        envelope = Envelope.model_validate({name: value for name, value in fields.items() if value})
        message = Message.model_validate({**extra, **body, **given})
        created_at = message.created_at or time_of(entry.first_id)
    except ValidationError as error:
        raise Unprocessable(f"{faults_of(error.errors())}. Correct the producer, and publish it again.") from None
    except (TypeError, ValueError, OverflowError):
        raise Unprocessable("extra is not a JSON object, or the entry's id is no time. Publish it again.") from None
    return place(message, envelope, settings, created_at, entry.first_id)


def place(message: Message, envelope: Envelope, settings: Settings, at: datetime, entry_id: str) -> StoredMessage:
    placed = settings.placed(envelope) | {"created_at": at, "entry_id": entry_id}
    optional = {"metadata": message.metadata or {}, "extra": message.model_extra or {}}
    return StoredMessage.model_validate(message.__dict__ | envelope.__dict__ | placed | optional)


def faults_of(errors: Sequence[Any]) -> str:
    """Pydantic's complaints, with their places and without the input."""
    places = [".".join(ascii(part).strip("'")[:60] for part in error["loc"]) or "The message" for error in errors[:5]]
    causes = [str(error["msg"]).removeprefix("Value error, ") for error in errors[:5]]
    return "; ".join(f"{where}: {cause}" for where, cause in zip(places, causes, strict=True))


def _decoded(entry: Entry) -> dict[str, str]:
    fields = {}
    for name, value in entry.fields.items():
        try:
            fields[name.decode()] = value.decode()
        except UnicodeDecodeError:
            raise Unprocessable(f"The field {name[:40]!r} is not UTF-8. Encode it so, and publish it again.") from None
    return fields


def _json(name: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise Unprocessable(f"The field {name} is not JSON. Encode it so, and publish it again.") from None


@dataclass(frozen=True)
class Job:
    """Work for a later step. It carries ids, never text."""

    owner: Owner
    lane: Lane = "live"
    request_id: str = ""
    receipt: str = ""
    mark: str = ""
    """What finishing this job adds to the receipt."""
    session_id: str = ""
    message_id: str = ""
    memory_ids: tuple[str, ...] = ()
    action: str = ""
    size: str = ""
    """The characters of its message, by which workers tell long work from short."""

    @classmethod
    def read(cls, entry: Entry, lane: Lane) -> Self:
        names = ("receipt", "mark", "session_id")
        receipt, mark, session_id = (entry.get(name) for name in names)
        job = cls(entry.owner, lane, entry.request_id, receipt, mark, session_id, entry.get("id"))
        if entry.stream.startswith(stream("messages")):  # a producer's own fields are no orders
            return job
        memory_ids = tuple(entry.get("memories").split())
        return replace(job, memory_ids=memory_ids, action=entry.get("action"), size=entry.get("size"))

    def about(self, memory_ids: Sequence[str]) -> Self:
        """In a space it names no member: the memories may be anyone's, and an erase of one must not drop the job."""
        ids = tuple(memory_ids)
        return replace(self, owner=self.owner.whole, memory_ids=ids, session_id="", message_id="", size="")

    def on(self, session_id: str, message_id: str) -> Self:
        return replace(self, session_id=session_id, message_id=message_id)

    def branch(self, name: str) -> Self:
        """One of the ways that a message takes to being ready, with a mark of its own."""
        return replace(self, mark=f"{self.mark}{name}")

    def fields(self) -> list[str]:
        fields = {
            "tenant": self.owner.tenant,
            "user_id": self.owner.user_id,
            "space": self.owner.space or "",
            "request_id": self.request_id,
            "receipt": self.receipt,
            "mark": self.mark,
            "session_id": self.session_id,
            "id": self.message_id,
            "memories": " ".join(self.memory_ids),
            "action": self.action,
            "size": self.size,
        }
        return [text for pair in fields.items() if pair[1] for text in pair]
