"""Memories in MongoDB, the record from which Qdrant can be rebuilt.

A removed memory leaves a stub that holds only digests. It stops a replay from bringing the memory back, and lets a
worker that crashed find out what it had removed.
"""

import json
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import get_args

from pymongo import IndexModel, ReplaceOne, UpdateOne

from stillroom.grouping import grouped
from stillroom.model.fields import digest, now
from stillroom.model.filters import Comparison
from stillroom.model.memories import Kind, MemoryRecord, Status
from stillroom.model.messages import sortable_time
from stillroom.model.owner import Owner
from stillroom.model.view import FIELDS, View
from stillroom.stores.mongo import Document, Mongo, among, own, owned

_KEPT_IN_A_STUB = dict.fromkeys(("tenant", "owner", "slot", "messages", "leads_to"), 1)
_STUB: list[Document] = [{"$project": {**_KEPT_IN_A_STUB, "changed_at": "$$NOW"}}]
_COLUMNS = [name for name in FIELDS if name != "reader"]
_EVERY_STATUS: tuple[Status, ...] = get_args(Status)
_READ_AHEAD = 500


def cursor_of(record: MemoryRecord) -> str:
    """Its place in lists: by its message, episodes before facts. Ids differ by owner, so they settle ties last."""
    place = f"{record.passage or 0:05d}" if record.kind == "episode" else f"fact-{digest(record.text)[:6]}"
    return f"{record.order or sortable_time(record.valid_from)}/{place}/{record.id}"


def _body(record: MemoryRecord) -> Document:
    """An episode that is wholly withheld has no text. To readers it is a stub, but it can come back."""
    return {"body" if record.text else "withheld": record.model_dump_json(exclude_defaults=True)}


def _document(record: MemoryRecord) -> Document:
    owner = record.owner
    if not record.text:
        return owned(owner, _id=record.id, slot=None, messages=record.messages, changed_at=now(), **_body(record))
    document = owned(
        owner,
        _id=record.id,
        **_body(record),
        revision=record.revision,
        slot=record.slot or record.parent_id,
        messages=record.messages,
        changed_at=now(),
    )
    if record.parent_id:  # the passages of a long memory are found through it, and not listed
        return document
    if record.due_at:
        document["due_at"] = record.due_at
    values = {name: list(FIELDS[name](record)) for name in _COLUMNS}
    # A lone value is stored bare, since an index cannot be sorted through two arrays.
    return document | {"at": cursor_of(record)} | {name: v[0] if len(v) == 1 else v for name, v in values.items()}


def _records(documents: Iterable[Document]) -> list[MemoryRecord]:
    return [MemoryRecord.model_validate_json(document["body"]) for document in documents if "body" in document]


def _with_withheld(documents: Iterable[Document]) -> list[MemoryRecord]:
    return [MemoryRecord.model_validate_json(body) for d in documents if (body := d.get("body", d.get("withheld")))]


def _revisions(documents: Iterable[Document]) -> dict[str, str]:
    return {document["_id"]: document["revision"] for document in documents if "revision" in document}


class Memories:
    def __init__(self, mongo: Mongo) -> None:
        self._collection = mongo.collection(
            "memories",
            IndexModel([("owner", 1), ("status", 1), ("kind", 1), ("at", 1)]),
            IndexModel([("owner", 1), ("slot", 1)]),
            IndexModel([("owner", 1), ("messages", 1)]),
            IndexModel([("tenant", 1), ("at", 1)], partialFilterExpression={"status": "staged"}),
            IndexModel("due_at", sparse=True),
            IndexModel("changed_at", sparse=True),
        )

    async def add(self, records: Sequence[MemoryRecord]) -> int:
        """Store those that are new and were never deleted. Returns how many."""
        return len(records) - len(await self._collection.insert_new([_document(record) for record in records]))

    async def add_stubs(self, records: Sequence[MemoryRecord]) -> None:
        """Note as deleted those that are not there."""
        await self._collection.insert_new([owned(r.owner, _id=r.id, slot=r.slot, messages=r.messages) for r in records])

    async def put(self, records: Sequence[MemoryRecord]) -> None:
        await self._collection.write(
            [ReplaceOne({"_id": r.id, "owner": r.owner.key}, _document(r), upsert=True) for r in records]
        )

    async def swap(self, old: MemoryRecord, new: MemoryRecord) -> bool:
        """False if it changed or went meanwhile."""
        where = {"_id": old.id, "owner": old.owner.key}
        if await self._collection.replace(where | _body(old), _document(new)):
            return True
        # An earlier release, whose records had other fields, may have written the same content otherwise.
        stored = await self._collection.find_one(where)
        if stored is None or _with_withheld([stored]) != [old]:
            return False
        return await self._collection.replace(where | {name: stored[name] for name in _body(old)}, _document(new))

    async def stub(self, ids: Mapping[str, Owner], leading_to: Mapping[str, str] | None = None) -> None:
        """`leading_to` names, for a fact that has joined another, the id of that one."""
        onward = {i: [{"$set": {"leads_to": {"$literal": to}}}] for i, to in (leading_to or {}).items()}
        await self._collection.write(
            [UpdateOne({"_id": i, "owner": owner.key}, _STUB + onward.get(i, [])) for i, owner in ids.items()]
        )

    async def remove_stubs(self, owner: Owner, message_keys: Sequence[str]) -> None:
        """But not one that leads to another fact, since its id must go on working."""
        query = {"owner": owner.key, "messages": {"$in": message_keys}, "body": {"$exists": False}}
        await self._collection.delete(query | {"leads_to": None})

    async def remove_leading_stubs(self, owner: Owner) -> None:
        await self._collection.delete(own(owner) | {"leads_to": {"$ne": None}, "body": {"$exists": False}})

    async def get(self, owner: Owner, memory_id: str) -> MemoryRecord | None:
        return (await self.load({memory_id: owner})).get(memory_id)

    async def current_id(self, owner: Owner, memory_id: str) -> str:
        """The id itself, unless its fact has joined another since the id was handed out."""
        seen = {memory_id}
        while (stub := await self.stub_of(owner, memory_id)) and stub.get("leads_to", memory_id) not in seen:
            seen.add(memory_id := stub["leads_to"])
        return memory_id

    async def stub_of(self, owner: Owner, memory_id: str) -> Document | None:
        return await self._collection.find_one({"_id": memory_id, "owner": owner.key, "body": {"$exists": False}})

    async def load(self, ids: Mapping[str, Owner]) -> dict[str, MemoryRecord]:
        return {record.id: record for record in _records(await self._collection.find(among(ids), ["body"]))}

    async def load_with_revisions(self, ids: Mapping[str, Owner]) -> tuple[list[MemoryRecord], dict[str, str]]:
        documents = await self._collection.find(among(ids), ["body", "revision"])
        return _records(documents), _revisions(documents)

    async def revisions(self, ids: Mapping[str, Owner]) -> dict[str, str]:
        return _revisions(await self._collection.find(among(ids), ["revision"]))

    async def in_slots(self, slots: Mapping[str, Owner]) -> tuple[list[MemoryRecord], dict[str, str]]:
        """The facts of these slots or the passages of these documents, and the slot of each stub among them."""
        documents = await self._collection.find(among(slots, "slot"), ["body", "slot"]) if slots else []
        return _records(documents), {d["_id"]: d["slot"] for d in documents if "body" not in d}

    async def citing(self, message_keys: Mapping[str, Owner]) -> tuple[list[MemoryRecord], list[str]]:
        """The memories made of these messages, and the ids of the stubs among them."""
        documents = await self._collection.find(among(message_keys, "messages"), ["body"])
        return _records(documents), [document["_id"] for document in documents if "body" not in document]

    async def episode_ids(self, messages: Mapping[str, Owner]) -> dict[str, list[str]]:
        by_message = grouped(await self.episodes_of(messages), lambda episode: episode.messages[0])
        return {key: [episode.id for episode in own] for key, own in by_message.items()}

    async def episodes_of(self, message_keys: Mapping[str, Owner]) -> list[MemoryRecord]:
        """These messages' episodes, with those that are wholly withheld."""
        documents = await self._collection.find(among(message_keys, "messages") | {"slot": None}, ["body", "withheld"])
        return _with_withheld(documents)

    async def deleted_episodes(self, message_keys: Mapping[str, Owner]) -> dict[str, set[str]]:
        """Their ids, by the key of their message."""
        query = among(message_keys, "messages") | {"slot": None, "body": None, "withheld": None}
        stubs = grouped(await self._collection.find(query, ["messages"]), lambda document: document["messages"][0])
        return {key: {document["_id"] for document in documents} for key, documents in stubs.items()}

    async def written(self, owner: Owner, after: str, limit: int) -> list[str]:
        """The ids of the memories that a caller wrote and of their passages, in order."""
        query = own(owner) | {"messages": [], "_id": {"$gt": after}}
        return [d["_id"] for d in await self._collection.find(query, ["_id"], sort=[("_id", 1)], limit=limit)]

    async def page(
        self, view: View, after: str | None = None, limit: int = 0, *, newest_first: bool = False
    ) -> list[MemoryRecord]:
        """What MongoDB cannot test is tested here, and it reads on until the page is full."""
        conditions: list[Document] = [{name: {"$in": values}} for name, values in view.conditions if name in _COLUMNS]
        required = [part for part in view.where.parts if isinstance(part, Comparison)] if view.where else []
        conditions += [{"tags": {"$in": view.tags_for(one)}} for one in required if one.exact_values is not None]
        # The index gives the order only if each of its fields before `at` is named.
        named = {name for name, _ in view.conditions}
        every = {"status": _EVERY_STATUS, "kind": get_args(Kind), "owner": [owner.key for owner in view.owners]}
        conditions += [{name: {"$in": values}} for name, values in every.items() if name not in named]
        onward, sort = ("$lt", [("at", -1)]) if newest_first else ("$gt", [("at", 1)])
        admitted: list[MemoryRecord] = []
        size = limit
        while True:
            query = {"$and": [*conditions, {"at": {onward: after}}] if after else conditions}
            documents = await self._collection.find(query, ["body", "at"], sort=sort, limit=size)
            admitted += filter(view.admits, _records(documents))
            if not limit or len(admitted) >= limit or len(documents) < size:
                return admitted[: limit or None]
            after, size = documents[-1]["at"], max(size, _READ_AHEAD)

    async def with_stored_metadata(self, view: View) -> View:
        """The view, with what Qdrant needs to apply its filter. One memory of each set of tags is read."""
        if not view.needs_stored_metadata:
            return view
        tagged = {"owner": {"$in": [owner.key for owner in view.owners]}, "tags": {"$gt": ""}}
        found = await self._collection.aggregate(
            [{"$match": tagged}, {"$group": {"_id": "$tags", "body": {"$first": "$body"}}}]
        )
        bodies = (json.loads(document["body"]) for document in found)
        stored = (one for body in bodies for one in (body.get("metadata", {}), *body.get("other_metadata", ())))
        return replace(view, stored_metadata=tuple(stored))

    async def staged(self, tenant: str, after: str | None, limit: int) -> list[MemoryRecord]:
        query = {"tenant": tenant, "status": "staged", "at": {"$gt": after or ""}}
        return _records(await self._collection.find(query, ["body"], sort=[("at", 1)], limit=limit))

    async def due(self, moment: datetime, limit: int, *, written: bool) -> list[MemoryRecord]:
        """Across all owners, the written memories or the extracted facts whose end has come."""
        query = {"due_at": {"$lte": moment}, "slot": None if written else {"$ne": None}}
        return _records(await self._collection.find(query, ["body"], limit=limit))

    async def changed_since(self, moment: datetime) -> AsyncIterator[dict[str, list[str]]]:
        """Across all owners, the ids of what was written or removed, by owner key."""
        async for page in self._collection.stream({"changed_at": {"$gte": moment}}, ["owner"]):
            yield {key: [d["_id"] for d in own] for key, own in grouped(page, lambda d: d["owner"]).items()}

    async def count(self, owner: Owner) -> int:
        return await self._collection.count(own(owner) | {"status": {"$in": _EVERY_STATUS}})

    async def everyone(self, after: str = "", size: int = 256) -> AsyncIterator[list[MemoryRecord]]:
        """Every owner's memories in the order of their ids, for rebuilding the index."""
        async for page in self._collection.pages({"_id": {"$gt": after}, "body": {"$exists": True}}, size=size):
            yield _records(page)
