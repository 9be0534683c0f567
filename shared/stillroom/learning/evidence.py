"""What feedback and trajectories have in common: a cycle reads the new ones, and marks those that it used.

A mark is a version's key, and counts only once that version is promoted. So a promotion uses up exactly the
examples that it saw, in the same atomic step, whatever arrives meanwhile and whatever the clocks say.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from pymongo import IndexModel, UpdateOne

from stillroom.stores.mongo import Collection, Document, Mongo

_SCANNED_FOR_EACH_TAKEN = 50


class EvidenceStore:
    def __init__(self, mongo: Mongo, name: str, *indexes: IndexModel) -> None:
        common = IndexModel([("tenant", 1), ("at", -1)]), IndexModel("expires_at", expireAfterSeconds=0)
        self._collection: Collection = mongo.collection(name, *common, *indexes)

    async def count_new(self, tenant: str, promoted: Sequence[str]) -> int:
        return await self._collection.count(_new(tenant, promoted))

    async def take(self, tenant: str, promoted: Sequence[str], most: int, fields: Sequence[str]) -> list[Document]:
        """The newest unused examples of each user in turn, so that no flood crowds the others out. Oldest first."""
        heads = await self._collection.find(
            _new(tenant, promoted), ["owner"], sort=[("at", -1)], limit=most * _SCANNED_FOR_EACH_TAKEN
        )
        seen: Counter[str] = Counter()
        for head in heads:
            head["turn"] = seen[head["owner"]]
            seen[head["owner"]] += 1
        ids = [head["_id"] for head in sorted(heads, key=lambda head: head["turn"])[:most]]
        return await self._oldest_first({"tenant": tenant, "_id": {"$in": ids}}, fields)

    async def used_by(self, tenant: str, key: str, fields: Sequence[str]) -> list[Document]:
        return await self._oldest_first({"tenant": tenant, "used": key}, fields)

    async def mark(self, documents: Sequence[Document], key: str) -> None:
        """An example that changed after it was read stays new."""
        await self._collection.write(
            [UpdateOne({"_id": each["_id"], "at": each["at"]}, {"$addToSet": {"used": key}}) for each in documents]
        )

    async def tenants_since(self, time: datetime) -> list[str]:
        newest: list[Document] = [
            {"$sort": {"tenant": 1, "at": -1}},
            {"$group": {"_id": "$tenant", "at": {"$first": "$at"}}},
        ]
        return [row["_id"] for row in await self._collection.aggregate([*newest, {"$match": {"at": {"$gte": time}}}])]

    async def remove(self, document: Document) -> None:
        await self._collection.delete({"_id": document["_id"], "owner": document["owner"]})

    async def _oldest_first(self, query: Document, fields: Sequence[str]) -> list[Document]:
        documents = await self._collection.find(query, ["owner", "user_id", "at", *fields])
        return sorted(documents, key=lambda document: (document["at"], document["_id"]))


def _new(tenant: str, promoted: Sequence[str]) -> Document:
    return {"tenant": tenant, "used": {"$nin": list(promoted)}}
