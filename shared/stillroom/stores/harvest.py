"""What harvests have done, and the context notes that they brought, in MongoDB."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from pymongo import IndexModel, ReplaceOne

from stillroom.model.fields import digest, now
from stillroom.model.harvest import FileRead, Run
from stillroom.model.owner import Owner
from stillroom.stores.mongo import Document, Mongo, own, owned


class Notes:
    """What a user wrote about their projects, people and recent work, for the LLM extractor."""

    def __init__(self, mongo: Mongo) -> None:
        self._collection = mongo.collection("harvest_notes", IndexModel("owner"), IndexModel("tenant"))

    async def text(self, owner: Owner) -> str:
        """Empty if there are none."""
        document = await self._collection.find_one({"_id": owner.own_key}, ["text"])
        return str(document["text"]) if document else ""

    async def replace(self, owner: Owner, text: str) -> None:
        if text:
            await self._collection.update({"_id": owner.own_key}, {"$set": owned(owner, text=text)}, upsert=True)
        else:
            await self._collection.delete({"_id": owner.own_key})


class Files:
    """How far each file was read. Losing one of these only costs reading the file again."""

    def __init__(self, mongo: Mongo) -> None:
        indexes = IndexModel([("owner", 1), ("session", 1)]), IndexModel("tenant")
        self._collection = mongo.collection("harvest_files", *indexes)

    async def known(self, owner: Owner, keys: Sequence[str]) -> list[FileRead]:
        documents = await self._collection.find(
            {"_id": {"$in": [digest(owner.own_key, key) for key in keys]}}, ["body"]
        )
        return [FileRead.model_validate_json(document["body"]) for document in documents]

    async def save(self, owner: Owner, files: Sequence[FileRead]) -> None:
        operations = []
        for file in files:
            document = owned(owner, body=file.model_dump_json())
            if file.bookmark and file.bookmark.session_id:
                document["session"] = owner.session_key(file.bookmark.session_id)
            operations.append(ReplaceOne({"_id": digest(owner.own_key, file.key)}, document, upsert=True))
        await self._collection.write(operations)

    async def remove(self, owner: Owner) -> None:
        await self._collection.delete(own(owner))


@dataclass(frozen=True)
class HarvestMark:
    at: datetime
    message: str | None = None
    """The key of the message that holds the turn."""
    run: str | None = None
    receipt: str | None = None


class HarvestMarks:
    """Hashes of the users, sessions and turns that were harvested.

    Like tombstones they outlive an erase, which is what stops the next harvest from undoing it. So on purpose they have
    no `owner` or `tenant`, and nothing but digests, random ids and a time.
    """

    def __init__(self, mongo: Mongo) -> None:
        self._collection = mongo.collection("harvest_marks")

    @staticmethod
    def key(owner: Owner, *parts: str) -> str:
        return digest("harvested", owner.own_key, *parts)

    async def find(self, keys: Iterable[str]) -> dict[str, HarvestMark]:
        documents = await self._collection.find({"_id": {"$in": list(keys)}})
        return {document.pop("_id"): HarvestMark(**document) for document in documents}

    async def lay(self, marks: dict[str, HarvestMark]) -> None:
        documents = [{"_id": key, **vars(mark)} for key, mark in marks.items()]
        there = [documents[position] for position in await self._collection.insert_new(documents)]
        await self._collection.write([ReplaceOne({"_id": document["_id"]}, document) for document in there])


class HarvestRuns:
    def __init__(self, mongo: Mongo) -> None:
        indexes = (IndexModel([(field, 1), ("saved_at", -1)]) for field in ("owner", "tenant"))
        self._collection = mongo.collection("harvest_runs", *indexes)

    async def save(self, owner: Owner, run: Run) -> None:
        """Without the user's id, which the timer's next run would otherwise write back after an erase."""
        document = owned(owner, saved_at=now(), body=run.model_dump_json(exclude={"user_id"}))
        await self._collection.write([ReplaceOne({"_id": digest(owner.own_key, run.id)}, document, upsert=True)])

    async def remove(self, owner: Owner) -> None:
        await self._collection.delete(own(owner))

    async def latest(self, tenant: str, owner: Owner | None, limit: int) -> list[tuple[str, Run]]:
        """Newest first, each with its owner's key."""
        query: Document = {"owner": owner.key} if owner else {"tenant": tenant}
        documents = await self._collection.find(query, sort=[("saved_at", -1)], limit=limit)
        return [(document["owner"], Run.model_validate_json(document["body"])) for document in documents]
