"""What harvests have done, and the context notes that they brought, in MongoDB."""

from pymongo import IndexModel

from stillroom.model.owner import Owner
from stillroom.stores.mongo import Mongo, owned


class Notes:
    """What a user wrote about their projects, people and recent work, for the LLM extractor."""

    def __init__(self, mongo: Mongo) -> None:
        self._collection = mongo.collection("harvest_notes", IndexModel("owner"), IndexModel("tenant"))

    async def text(self, owner: Owner) -> str:
        """Empty if there are none."""
        document = await self._collection.find_one({"_id": owner.key}, ["text"])
        return str(document["text"]) if document else ""

    async def replace(self, owner: Owner, text: str) -> None:
        if text:
            await self._collection.update({"_id": owner.key}, {"$set": owned(owner, text=text)}, upsert=True)
        else:
            await self._collection.delete({"_id": owner.key})
