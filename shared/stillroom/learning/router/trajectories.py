"""What agents did, with the vectors that make it a case index; and what a tenant's agents can do."""

from collections.abc import AsyncIterator, Sequence
from datetime import timedelta

import numpy as np
from pymongo import IndexModel, UpdateOne

from stillroom.learning.evidence import EvidenceStore
from stillroom.learning.router.model import Lesson, RoutingTask, key_of
from stillroom.model.fields import digest, now, to_json
from stillroom.model.learning import ordered_id
from stillroom.model.owner import Owner
from stillroom.model.routing import Capabilities, Trajectory, TrajectoryWrite
from stillroom.stores.mongo import Document, Mongo, owned

CASE_FIELDS = ("embedder", "vector", "right", "wrong", "reward")
LESSON_FIELDS = (*CASE_FIELDS, "keys", "described")


def indexed(question: RoutingTask, embedder: str) -> Document:
    """The fields that depend on the embedder. They can be made again from the rest of the trajectory."""
    return {
        "embedder": embedder,
        "vector": question.vector.astype("<f2").tobytes(),
        "keys": question.keys,
        "described": question.described.astype("<f4").tobytes(),
    }


def lesson_of(document: Document) -> Lesson:
    vector = np.frombuffer(document["vector"], "<f2").astype(np.float32)
    described = np.frombuffer(document.get("described", b""), "<f4").astype(np.float64)
    question = RoutingTask(vector, document.get("keys", []), described)
    return Lesson(document["owner"], question, document["right"], document["wrong"], document["reward"])


def trajectory_of(document: Document) -> Trajectory:
    return Trajectory.model_validate_json(document["trajectory"])


class Trajectories(EvidenceStore):
    def __init__(self, mongo: Mongo) -> None:
        orders = (IndexModel([(field, 1), ("order", -1)]) for field in ("owner", "tenant"))
        super().__init__(mongo, "trajectories", *orders)

    async def add(
        self, owner: Owner, written: TrajectoryWrite, offered: Capabilities, index: Document, lifetime: timedelta
    ) -> Document:
        """The stored document, which is an earlier one if the id was used before."""
        order, reward, (right, wrong) = ordered_id(), written.full_reward(), written.lesson()
        filled = {"id": written.id or order, "created_at": now(), "reward": reward}
        trajectory = Trajectory.model_validate(written.__dict__ | filled)
        document = owned(
            owner,
            _id=digest("trajectory", owner.key, trajectory.id),
            user_id=owner.user_id,
            session=owner.session_key(written.session_id) if written.session_id else None,
            agent_id=written.agent_id,
            order=order,
            at=trajectory.created_at,
            expires_at=trajectory.created_at + lifetime,
            # As text: metadata may hold keys and numbers that BSON does not.
            trajectory=to_json(trajectory.model_dump(mode="json")).decode(),
            offered=offered.model_dump(include={"skills", "tools"}),
            right=key_of(right) if right else None,
            wrong=sorted({key_of(step) for step in wrong} - {key_of(right) if right else None}),
            reward=reward.total,
            used=[],
            **index,
        )
        if await self._collection.insert_new([document]):
            return await self._collection.find_one({"_id": document["_id"], "owner": owner.key}) or document
        return document

    async def page(self, tenant: str, user_id: str | None, before: str | None, limit: int) -> list[Document]:
        query: Document = {"tenant": tenant} if user_id is None else {"owner": Owner(tenant, user_id).key}
        query |= {"order": {"$lt": before}} if before else {}
        return await self._collection.find(query, ["order", "trajectory"], sort=[("order", -1)], limit=limit)

    async def went_well(self, owner: Owner, embedder: str, most: int) -> list[Document]:
        query = {"owner": owner.key, "embedder": embedder, "right": {"$ne": None}}
        return await self._collection.find(query, ["vector", "right", "agent_id"], sort=[("order", -1)], limit=most)

    async def read(self, owner: Owner, keys: Sequence[str]) -> dict[str, Trajectory]:
        documents = await self._collection.find({"owner": owner.key, "_id": {"$in": list(keys)}}, ["trajectory"])
        return {document["_id"]: trajectory_of(document) for document in documents}

    def everything(self, tenant: str) -> AsyncIterator[list[Document]]:
        return self._collection.pages({"tenant": tenant}, by="order", size=100)

    async def reindex(self, indexes: dict[str, Document]) -> None:
        await self._collection.write([UpdateOne({"_id": key}, {"$set": index}) for key, index in indexes.items()])


class Declarations:
    """A tenant's skills and tools, for calls that name none."""

    def __init__(self, mongo: Mongo) -> None:
        self._collection = mongo.collection("capabilities", IndexModel("tenant"), IndexModel("owner"))

    async def get(self, tenant: str) -> Capabilities:
        document = await self._collection.find_one({"_id": digest(tenant)})
        return Capabilities.model_validate(document["declared"] if document else {})

    async def put(self, tenant: str, declared: Capabilities) -> None:
        change = {"$set": {"tenant": tenant, "declared": declared.model_dump()}}
        await self._collection.update({"_id": digest(tenant)}, change, upsert=True)
