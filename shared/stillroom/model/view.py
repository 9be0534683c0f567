"""Who may see which memories. Every filter is defined here, and the stores translate it field by field."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, Self

from stillroom.model.fields import digest, metadata_tags
from stillroom.model.filters import Combination, Comparison, combined
from stillroom.model.memories import MemoryRecord
from stillroom.model.owner import Owner

FIELDS: dict[str, Callable[[MemoryRecord], Iterable[str | None]]] = {
    "status": lambda memory: [memory.present_status],
    "reader": lambda memory: [_reader(memory.private_to)],
    "kind": lambda memory: [memory.kind],
    "type": lambda memory: [memory.type],
    "agent_id": lambda memory: [memory.agent_id],
    "project": lambda memory: [memory.project],
    "sessions": lambda memory: map(memory.owner.session_key, _session_ids(memory)),
    "user_id": lambda memory: [memory.user_id] if memory.space else [],
    "tags": lambda memory: [
        *(tag for metadata in memory.all_metadata for tag in metadata_tags(metadata)),
        *(_entity_tag(entity.name) for entity in memory.entities),
    ],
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
    after: datetime | None = None
    before: datetime | None = None
    where: Combination | None = None
    """On its metadata."""
    contains: tuple[str, ...] = ()
    """Its text must hold all the words of one of these, which are in lower case."""
    stored_metadata: tuple[dict[str, Any], ...] | None = field(default=None, compare=False)
    """All that the owners' memories have, for an index that can match only exact values."""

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
        return cls._narrowed(owners, conditions, as_of, **filters)

    @classmethod
    def listing(cls, *owners: Owner, **filters: Any) -> Self:
        """For the owner, who sees every agent's memories in any state. For a member of a space, only their own."""
        own = [Condition("user_id", (owner.user_id,)) for owner in owners if owner.is_member]
        return cls._narrowed(owners, own, None, **filters)

    @classmethod
    def _narrowed(
        cls,
        owners: tuple[Owner, ...],
        conditions: Iterable[Condition],
        as_of: datetime | None,
        after: datetime | None = None,
        before: datetime | None = None,
        metadata: dict[str, Any] | None = None,
        filter: dict[str, Any] | None = None,
        contains: Iterable[str] | None = None,
        **exact: Any,
    ) -> Self:
        where, words = combined(metadata, filter), tuple(map(_as_typed, contains or ()))
        return cls(owners, (*conditions, *_exactly(owners, **exact)), as_of, after, before, where, words)

    def admits(self, memory: MemoryRecord) -> bool:
        """The definition that every store's query must agree with. It leaves the owner to the store."""
        if self.as_of and (self.as_of < memory.valid_from or (memory.valid_to and memory.valid_to <= self.as_of)):
            return False
        if (self.after and memory.valid_from < self.after) or (self.before and self.before <= memory.valid_from):
            return False
        if self.where and not self.where.passes(memory.all_metadata):
            return False
        text = _as_typed(memory.text) if self.contains else ""
        if self.contains and not any(all(word in text for word in words.split()) for words in self.contains):
            return False
        return all(any(value in values for value in FIELDS[name](memory)) for name, values in self.conditions)

    @property
    def is_narrow(self) -> bool:
        """Whether it asks for less, or for an earlier time, than a plain context does."""
        others = any(name not in ("status", "reader", "project") for name, _ in self.conditions)
        return others or bool(self.as_of or self.after or self.before or self.where)

    @property
    def needs_stored_metadata(self) -> bool:
        comparisons = self.where.comparisons() if self.where and self.stored_metadata is None else ()
        return any(comparison.exact_values is None for comparison in comparisons)

    def tags_for(self, comparison: Comparison) -> list[str]:
        """A memory passes the comparison exactly if it has one of these among its `tags`."""
        key, values = comparison.key, comparison.exact_values
        if values is None:
            values = [one[key] for one in self.stored_metadata or () if key in one and comparison.accepts(one[key])]
        return sorted({tag for value in values for tag in metadata_tags({key: value})})


def _exactly(
    owners: Iterable[Owner],
    session_id: str | None = None,
    entity: str | None = None,
    types: Iterable[str] | None = None,
    **equal: str | None,
) -> Iterator[Condition]:
    yield from (Condition(name, (value,)) for name, value in equal.items() if value is not None)
    if types:
        yield Condition("type", tuple(types))
    if session_id:
        yield Condition("sessions", tuple(owner.session_key(session_id) for owner in owners))
    if entity:
        yield Condition("tags", (_entity_tag(entity),))


def _reader(agent_id: str | None) -> str:
    return "shared" if agent_id is None else f"agent:{agent_id}"


def _entity_tag(name: str) -> str:
    return digest("entity", name.casefold(), None)


def _session_ids(memory: MemoryRecord) -> list[str]:
    return sorted(filter(None, {memory.session_id, *(source.session_id for source in memory.sources)}))


def _as_typed(text: str) -> str:
    """A phone curls the apostrophes that a keyboard leaves straight."""
    return text.casefold().replace("’", "'")
