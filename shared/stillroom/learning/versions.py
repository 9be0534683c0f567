"""A tenant's learned versions, which of them are active, and what each knows of a user's memories."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pymongo import IndexModel

from stillroom.model.fields import digest
from stillroom.model.learning import MODELS, Model, Version
from stillroom.model.owner import Owner
from stillroom.stores.mongo import Document, Mongo, owned


def version_name(model: Model, number: int) -> str:
    return f"{model}-{number}"


@dataclass(frozen=True)
class Head:
    """One document for a tenant. Replacing it is the one step that promotes or rolls back."""

    tenant: str
    revision: int = 0
    promoted: Mapping[Model, list[str]] = field(default_factory=lambda: {model: [] for model in MODELS})
    """The keys of versions 1, 2 and so on."""
    active: Mapping[Model, int] = field(default_factory=lambda: dict.fromkeys(MODELS, 0))

    def key(self, model: Model, number: int | None = None) -> str | None:
        """The key of a version, by default the active one. Version 0 is not stored, and has none."""
        number = self.active[model] if number is None else number
        return self.promoted[model][number - 1] if number else None

    def name(self, model: Model) -> str:
        return version_name(model, self.active[model])

    def next_name(self, model: Model) -> str:
        return version_name(model, len(self.promoted[model]) + 1)

    def find(self, name: str) -> tuple[Model, int] | None:
        numbered = ((model, number) for model in MODELS for number in range(len(self.promoted[model]) + 1))
        return next((pair for pair in numbered if version_name(*pair) == name), None)

    def activating(self, model: Model, number: int) -> "Head":
        return replace(self, active={**self.active, model: number})

    def promoting(self, model: Model, key: str) -> "Head":
        keys = [*self.promoted[model], key]
        return replace(self, promoted={**self.promoted, model: keys}).activating(model, len(keys))


class Policies:
    def __init__(self, mongo: Mongo) -> None:
        # Heads and versions have no owner, but erasing a user asks every collection.
        self._heads = mongo.collection("learning_heads", IndexModel("tenant"), IndexModel("owner"))
        self._versions = mongo.collection("learning_versions", IndexModel("tenant"), IndexModel("owner"))
        self._usefulness = mongo.collection("usefulness", IndexModel("owner"), IndexModel([("tenant", 1), ("key", 1)]))

    async def heads(self, tenants: Sequence[str]) -> dict[str, Head]:
        documents = await self._heads.find({"tenant": {"$in": list(tenants)}})
        stored = {
            each["tenant"]: Head(each["tenant"], each["revision"], each["promoted"], each["active"])
            for each in documents
        }
        return {tenant: stored.get(tenant) or Head(tenant) for tenant in tenants}

    async def head(self, tenant: str) -> Head:
        return (await self.heads([tenant]))[tenant]

    async def swap(self, head: Head) -> bool:
        """Store a head that derives from one that was read. False if another was stored in between."""
        where = {"_id": digest(head.tenant), "tenant": head.tenant}
        document = where | {"revision": head.revision + 1, "promoted": head.promoted, "active": head.active}
        if head.revision == 0:
            return not await self._heads.insert_new([document])
        return await self._heads.replace(where | {"revision": head.revision}, document)

    async def add(self, tenant: str, key: str, version: Version, tallies: Mapping[Owner, Document]) -> None:
        """Store a version, which nothing serves or lists until a head names its key."""
        stored = {"_id": key, "tenant": tenant, "version": version.model_dump_json(exclude={"active"})}
        await self._versions.insert_new([stored])
        await self._usefulness.insert_new(
            [
                owned(owner, _id=digest(key, owner.key), user_id=owner.user_id, key=key, tally=list(tally.items()))
                for owner, tally in tallies.items()
            ]
        )

    async def discard(self, tenant: str, key: str) -> None:
        await self._usefulness.delete({"tenant": tenant, "key": key})
        await self._versions.delete({"tenant": tenant, "_id": key})

    async def versions(self, tenant: str, keys: Sequence[str]) -> dict[str, Version]:
        documents = await self._versions.find({"tenant": tenant, "_id": {"$in": list(keys)}})
        return {document["_id"]: Version.model_validate_json(document["version"]) for document in documents}

    async def weights(self, tenant: str, key: str | None) -> dict[str, float]:
        """Empty for version 0."""
        version = (await self.versions(tenant, [key])).get(key) if key else None
        return version.weights if version else {}

    async def tally(self, owner: Owner, key: str) -> dict[str, tuple[float, float]]:
        """For each memory, how often it had been marked useful and useless when the version was made."""
        document = await self._usefulness.find_one({"_id": digest(key, owner.key), "owner": owner.key})
        return _tally(document) if document else {}

    async def tallies(self, tenant: str, key: str | None) -> dict[str, dict[str, tuple[float, float]]]:
        """By user id."""
        documents = await self._usefulness.find({"tenant": tenant, "key": key}) if key else []
        return {document["user_id"]: _tally(document) for document in documents}

    async def forget(self, owners: Sequence[Owner], key: str) -> None:
        await self._usefulness.delete({"owner": {"$in": [owner.key for owner in owners]}, "key": key})

    async def erase(self, tenant: str) -> None:
        for collection in (self._heads, self._versions, self._usefulness):
            await collection.delete({"tenant": tenant})


def _tally(document: Document) -> dict[str, tuple[float, float]]:
    return {memory_id: (useful, useless) for memory_id, (useful, useless) in document["tally"]}
