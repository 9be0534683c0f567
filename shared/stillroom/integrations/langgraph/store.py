"""A LangGraph store. Each item is a keyed memory of the user whom its namespace starts with."""

import asyncio
import json
import operator
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
)

from stillroom.client.calls import encode
from stillroom.client.clients import Stillroom
from stillroom.client.errors import BadArgument
from stillroom.integrations.turns import expect_client
from stillroom.model.fields import MAX_METADATA_BYTES, digest, to_json
from stillroom.model.memories import Memory

Namespace = tuple[str, ...]

_MOST_FOUND = 200
_KINDS = ("memories", "memory", "users", "user", "preferences", "profiles", "profile", "notes", "facts")
"""What namespaces start with in programs that were written for other stores."""
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    f"${name}": getattr(operator, name.replace("te", "e")) for name in ("eq", "ne", "gt", "gte", "lt", "lte")
}


class StillroomStore(BaseStore):
    def __init__(self, client: Stillroom) -> None:
        expect_client(client, Stillroom)
        self._client = client

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._apply(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _apply(self, op: Op) -> Result:
        if isinstance(op, SearchOp):
            return self._search(op)
        if isinstance(op, ListNamespacesOp):
            return self._namespaces(op)
        user_id, key = op.namespace[0], digest("langgraph", *op.namespace[1:], op.key)
        if isinstance(op, PutOp) and op.value is not None:
            self._put(op, key, op.value)
            return None
        found = next(self._client.memories(user_id=user_id, metadata={"item": key}), None)
        if found and isinstance(op, PutOp):
            self._client.forget(found.id, user_id=user_id)
        return _item(user_id, found) if found and isinstance(op, GetOp) else None

    def _put(self, op: PutOp, key: str, value: Mapping[str, Any]) -> None:
        """The text is the value's words, for searches. A value that is too large for metadata is itself the text."""
        path, exact = op.namespace[1:], encode(value).decode()
        if path and (op.namespace[0] in _KINDS or self._client.user_id in {*path} - {op.namespace[0]}):
            warnings.warn(
                f"This item goes to a user called {op.namespace[0]!r}, so no other user's context or erase reaches it. "
                "Start the namespace with the user's id, as in (user_id, 'memories').",
                stacklevel=2,
            )
        about: dict[str, object] = {"item": key, "namespace": path, "key": op.key}
        about |= {name: True for depth in range(len(path) + 1) for name in _within(path[:depth])}
        words = "\n".join(_words(value))
        fits = bool(words.strip()) and len(to_json(about | {"value": exact})) <= MAX_METADATA_BYTES
        text, about = (words, about | {"value": exact}) if fits else (exact, about)
        self._client.remember(text, user_id=op.namespace[0], key=key, metadata=about)

    def _search(self, op: SearchOp) -> list[SearchItem]:
        within, items = _within(op.namespace_prefix[1:]), list[SearchItem]()
        for user_id in self._users(op.namespace_prefix):
            found: Iterable[Memory]
            if op.query:
                limit = _MOST_FOUND if op.filter else min(max(op.offset + op.limit, 1), _MOST_FOUND)
                found = self._client.search(op.query, user_id=user_id, metadata=within, limit=limit).memories
            else:
                found = self._client.memories(user_id=user_id, metadata=within, order="newest")
            for memory in {memory.id: memory for memory in found}.values():
                # A search gives only the best passage of a long text.
                whole = (
                    memory
                    if "value" in memory.metadata or not op.query
                    else self._client.get(memory.id, user_id=user_id)
                )
                items.append(_item(user_id, whole, memory.score))
        kept = [item for item in items if _passes(item.value, op.filter or {})]
        return sorted(kept, key=lambda item: -(item.score or 0))[op.offset : op.offset + op.limit]

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        prefix = next((tuple(c.path) for c in conditions if c.match_type == "prefix" and c.path[:1] != ("*",)), ())
        found = {
            (user_id, *memory.metadata["namespace"])
            for user_id in self._users(prefix)
            for memory in self._client.memories(user_id=user_id, metadata=_within(()))
        }
        matching = {name[: op.max_depth] for name in found if all(_matches(name, one) for one in conditions)}
        return sorted(matching)[op.offset : op.offset + op.limit]

    def _users(self, prefix: Namespace) -> list[str]:
        if named := (prefix[0] if prefix else self._client.user_id):
            return [named]
        return [user.user_id for user in self._client.users()]


def _within(path: Namespace) -> dict[str, bool]:
    return {f"in {digest('langgraph', *path)[:16]}": True}


def _item(user_id: str, memory: Memory, score: float | None = None) -> SearchItem:
    about, at = memory.metadata, memory.valid_from
    return SearchItem(
        (user_id, *about["namespace"]), about["key"], json.loads(about.get("value", memory.text)), at, at, score
    )


def _words(value: Mapping[str, Any]) -> Iterator[str]:
    for name, inner in value.items():
        text = inner if isinstance(inner, str) else encode(inner).decode()
        yield text if name in ("text", "content", "memory", "data") else f"{name}: {text}"


def _passes(value: Any, wanted: Any) -> bool:
    if not isinstance(wanted, dict):
        return bool(value == wanted)
    if unknown := [name for name in wanted if name.startswith("$") and name not in _COMPARISONS]:
        raise BadArgument(f"A filter cannot use {unknown[0]}. Use one of {', '.join(_COMPARISONS)}.")
    try:
        return all(
            _COMPARISONS[name](value, inner) if name in _COMPARISONS else _passes(value.get(name), inner)
            for name, inner in wanted.items()
        )
    except (TypeError, AttributeError):  # the value is of another kind, or missing
        return False


def _matches(namespace: Namespace, condition: MatchCondition) -> bool:
    size = len(condition.path)
    part = namespace[:size] if condition.match_type == "prefix" else namespace[len(namespace) - size :]
    return len(namespace) >= size and all(label in ("*", own) for label, own in zip(condition.path, part, strict=True))
