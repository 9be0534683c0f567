"""Withholdings in MongoDB."""

from collections.abc import Collection, Iterable, Sequence

from pymongo import IndexModel, ReplaceOne

from stillroom.grouping import grouped
from stillroom.heads.words import Vocabulary
from stillroom.model.fields import digest
from stillroom.model.owner import Owner
from stillroom.model.withholdings import Withholding
from stillroom.stores.mongo import Document, Mongo, own, owned

NAME = "withholdings"


def vocabulary() -> Vocabulary:
    """Tells the rare words, which give a statement away, from the common ones."""
    from stillroom.providers.classifier import shipped_heads  # most commands that open MongoDB never need a model

    return shipped_heads().vocabulary


def of_owners(owners: Iterable[Owner]) -> Document:
    return {"owner": {"$in": list({owner.key for owner in owners})}}


def by_owner(documents: Iterable[Document]) -> dict[Owner, list[Withholding]]:
    found = (Withholding.model_validate_json(d["withholding"]) for d in documents if "withholding" in d)
    return grouped(found, lambda withholding: withholding.owner)


def _identity(owner: Owner, withholding_id: str) -> Document:
    """A withholding keeps its id when it is imported under another owner."""
    return {"_id": digest(NAME, owner.key, withholding_id), "owner": owner.key}


def _document(one: Withholding) -> Document:
    return _identity(one.owner, one.id) | owned(one.owner, withholding=one.model_dump_json(exclude_defaults=True))


class Withholdings:
    def __init__(self, mongo: Mongo) -> None:
        self._collection = mongo.collection(NAME, IndexModel("owner"), IndexModel("tenant"))

    async def of(self, owners: Collection[Owner]) -> dict[Owner, list[Withholding]]:
        return by_owner(await self._collection.find(of_owners(owners))) if owners else {}

    async def all(self, owner: Owner) -> list[Withholding]:
        """Oldest first."""
        return sorted((await self.of([owner])).get(owner, ()), key=lambda one: (one.at, one.id))

    async def get(self, owner: Owner, withholding_id: str) -> Withholding | None:
        found = by_owner(await self._collection.find(_identity(owner, withholding_id)))
        return next((ones[0] for ones in found.values()), None)

    async def add(self, withholdings: Sequence[Withholding]) -> None:
        """Those that are there already stay as they are."""
        await self._collection.insert_new([_document(one) for one in withholdings])

    async def put(self, withholdings: Sequence[Withholding]) -> None:
        await self._collection.write(
            [ReplaceOne(_identity(one.owner, one.id), _document(one), upsert=True) for one in withholdings]
        )

    async def swap(self, old: Withholding, new: Withholding) -> bool:
        """False if it changed or went meanwhile."""
        return await self._collection.replace(_document(old), _document(new))

    async def remove(self, one: Withholding) -> None:
        """Unless it has changed meanwhile."""
        await self._collection.delete(_document(one))

    async def remove_all(self, owner: Owner) -> None:
        await self._collection.delete(own(owner))
