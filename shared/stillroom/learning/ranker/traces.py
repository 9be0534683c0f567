"""Traces of reads, and the feedback that joins them."""

from collections.abc import Sequence
from datetime import timedelta

from pymongo import IndexModel

from stillroom.learning.evidence import EvidenceStore
from stillroom.model.fields import now
from stillroom.model.learning import Feedback
from stillroom.model.owner import Owner
from stillroom.stores.mongo import Document, Mongo

_LISTED = (
    "call", "user_id", "session_id", "agent_id", "created_at", "expires_at", "query", "route", "reason",
    "policy_version", "returned", "milliseconds",
)  # fmt: skip
_COPIED = ("_id", "tenant", "owner", "user_id", "session", "returned", "candidates")


class Traces:
    def __init__(self, mongo: Mongo) -> None:
        self._collection = mongo.collection(
            "traces",
            IndexModel([("owner", 1), ("_id", -1)]),
            IndexModel([("tenant", 1), ("_id", -1)]),
            IndexModel("expires_at", expireAfterSeconds=0),
        )

    async def add(self, documents: Sequence[Document]) -> None:
        await self._collection.insert_new(documents)

    async def get(self, tenant: str, trace_id: str) -> Document | None:
        return await self._collection.find_one({"_id": trace_id, "tenant": tenant, "expires_at": {"$gt": now()}})

    async def page(
        self, tenant: str, user_id: str | None, session_id: str | None, before: str | None, limit: int
    ) -> list[Document]:
        """Newest first, and without the candidates."""
        query: Document = {"tenant": tenant} if user_id is None else {"owner": Owner(tenant, user_id).key}
        query |= {"expires_at": {"$gt": now()}} | ({"session_id": session_id} if session_id else {})
        query |= {"_id": {"$lt": before}} if before else {}
        return await self._collection.find(query, _LISTED, sort=[("_id", -1)], limit=limit)

    async def remove(self, traces: Sequence[Document]) -> None:
        await self._collection.delete({"_id": {"$in": [trace["_id"] for trace in traces]}})

    async def blank(self, traces: Sequence[Document]) -> None:
        await self._collection.update({"_id": {"$in": [trace["_id"] for trace in traces]}}, {"$set": {"query": None}})


class Feedbacks(EvidenceStore):
    """One document for each trace, with a copy of its candidates, so that it outlives the trace."""

    def __init__(self, mongo: Mongo) -> None:
        super().__init__(mongo, "feedback", IndexModel("owner"))

    async def add(self, trace: Document, given: Feedback, lifetime: timedelta) -> None:
        """More feedback on the same trace is merged, and the later mark on a memory wins."""
        fresh = {"at": now(), "expires_at": now() + lifetime, "used": []}
        document = {name: trace[name] for name in _COPIED} | given.model_dump() | fresh
        if not await self._collection.insert_new([document]):
            return
        merged = {
            "useful": _merged("$useful", given.useful, given.useless),
            "useless": _merged("$useless", given.useless, given.useful),
            "reward": "$reward" if given.reward is None else given.reward,
        }
        await self._collection.update({"_id": trace["_id"], "owner": trace["owner"]}, [{"$set": merged | fresh}])

    async def on(self, tenant: str, trace_ids: Sequence[str]) -> dict[str, Feedback]:
        query = {"_id": {"$in": list(trace_ids)}, "tenant": tenant}
        documents = await self._collection.find(query, list(Feedback.model_fields))
        return {document["_id"]: Feedback.model_validate(document) for document in documents}


def _merged(field: str, added: list[str], removed: list[str]) -> Document:
    return {"$setUnion": [{"$setDifference": [field, {"$literal": removed}]}, {"$literal": added}]}
