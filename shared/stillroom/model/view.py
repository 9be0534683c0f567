"""Who may see which memories. Every filter is defined here, and the stores translate it field by field."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, Self

from stillroom.model.fields import digest, metadata_tags
from stillroom.model.memories import MemoryRecord
from stillroom.model.owner import Owner

FIELDS: dict[str, Callable[[MemoryRecord], Iterable[str | None]]] = {
    "status": lambda memory: [memory.status],
    "reader": lambda memory: [_reader(memory.private_to)],
    "kind": lambda memory: [memory.kind],
    "type": lambda memory: [memory.type],
    "agent_id": lambda memory: [memory.agent_id],
    "project": lambda memory: [memory.project],
    "sessions": lambda memory: map(memory.owner.session_key, _session_ids(memory)),
    "tags": lambda memory: metadata_tags(memory.metadata) + [_entity_tag(entity.name) for entity in memory.entities],
}
"""What can be filtered on, and the values that a memory has for each."""


class Condition(NamedTuple):
    """A memory must have at least one of these values for the field."""

    field: str
    values: tuple[str | None, ...]


_ACTIVE = Condition("status", ("active",))


@dataclass(frozen=True)
class View:
    """What one read may see. By default that is what is shared and holds now."""

    owners: tuple[Owner, ...] = ()
    """A store gives only these owners' memories, and so nothing if there are none."""
    conditions: tuple[Condition, ...] = (_ACTIVE, Condition("reader", ("shared",)))
    as_of: datetime | None = None

    @classmethod
    def recall(
        cls,
        *owners: Owner,
        agent_id: str | None = None,
        project: str | None = None,
        as_of: datetime | None = None,
        **filters: Any,
    ) -> Self:
        """For a model: what is shared or private to this agent, in this project or in none, and held at that moment."""
        conditions = [
            Condition("status", ("active", "superseded")) if as_of else _ACTIVE,
            Condition("reader", tuple(dict.fromkeys(map(_reader, (None, agent_id))))),
            *([Condition("project", (None, project))] if project else []),
        ]
        return cls(owners, (*conditions, *_exactly(owners, **filters)), as_of)

    @classmethod
    def listing(cls, *owners: Owner, **filters: Any) -> Self:
        """For the owner, who sees every agent's memories in any state."""
        return cls(owners, tuple(_exactly(owners, **filters)))

    def admits(self, memory: MemoryRecord) -> bool:
        """The definition that every store's query must agree with. It leaves the owner to the store."""
        if self.as_of and (self.as_of < memory.valid_from or (memory.valid_to and memory.valid_to <= self.as_of)):
            return False
        return all(any(value in values for value in FIELDS[field](memory)) for field, values in self.conditions)

    @property
    def is_narrow(self) -> bool:
        """Whether it asks for less, or for an earlier time, than a plain context does."""
        return bool(self.as_of) or any(field not in ("status", "reader", "project") for field, _ in self.conditions)


def _exactly(
    owners: Iterable[Owner],
    session_id: str | None = None,
    metadata: dict[str, Any] | None = None,
    entity: str | None = None,
    types: Iterable[str] | None = None,
    **equal: str | None,
) -> Iterator[Condition]:
    yield from (Condition(field, (value,)) for field, value in equal.items() if value is not None)
    if types:
        yield Condition("type", tuple(types))
    if session_id:
        yield Condition("sessions", tuple(owner.session_key(session_id) for owner in owners))
    for tag in metadata_tags(metadata or {}) + ([_entity_tag(entity)] if entity else []):
        yield Condition("tags", (tag,))


def _reader(agent_id: str | None) -> str:
    return "shared" if agent_id is None else f"agent:{agent_id}"


def _entity_tag(name: str) -> str:
    return digest("entity", name.casefold(), None)


def _session_ids(memory: MemoryRecord) -> list[str]:
    return sorted(filter(None, {memory.session_id, *(source.session_id for source in memory.sources)}))
