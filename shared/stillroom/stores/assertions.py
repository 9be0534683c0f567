"""Assertions in MongoDB. One that is withdrawn leaves a stub with its id and slot."""

from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field

from pymongo import IndexModel, ReplaceOne, UpdateOne

from stillroom.model.claims import Assertion
from stillroom.model.owner import Owner
from stillroom.stores.mongo import Document, Mongo, among, owned


@dataclass
class Past:
    """All that is known of what some messages asserted."""

    assertions: list[Assertion]
    amended: set[str] = field(default_factory=set)
    """The ids of those that the owner has edited or judged, since format 2."""
    withheld: set[str] = field(default_factory=set)
    """The ids of those that were deleted, and have a withholding."""
    withdrawn: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """Those that were deleted in format 1, and have none: by message key and id, their slots."""


def owner_of(assertion: Assertion) -> Owner:
    return Owner(assertion.tenant, assertion.user_id)


def assertions_in(documents: Sequence[Document]) -> list[Assertion]:
    return [Assertion.model_validate_json(document["body"]) for document in documents if "body" in document]


def _document(a: Assertion) -> Document:
    return owned(owner_of(a), _id=a.id, slot=a.slot, message=a.message_key, body=a.model_dump_json()) | _ends(a)


def _ends(*versions: Assertion) -> Document:
    """The messages whose facts it ends or once ended, which must be folded whenever it is."""
    keys = sorted({key for assertion in versions for key in assertion.ended_messages})
    return {"ends": keys} if keys else {}


class Assertions:
    def __init__(self, mongo: Mongo) -> None:
        self._collection = mongo.collection(
            "assertions",
            IndexModel([("owner", 1), ("slot", 1)]),
            IndexModel([("owner", 1), ("message", 1)]),
            IndexModel("ends", sparse=True),
        )

    async def add(self, assertions: Sequence[Assertion]) -> None:
        await self._collection.insert_new([_document(assertion) for assertion in assertions])

    async def load(self, owner: Owner, ids: Sequence[str]) -> list[Assertion]:
        return assertions_in(await self._collection.find({"owner": owner.key, "_id": {"$in": ids}}, ["body"]))

    async def of_messages(self, message_keys: Mapping[str, Owner]) -> list[Assertion]:
        return assertions_in(await self._collection.find(among(message_keys, "message"), ["body"]))

    async def slots_of(self, message_keys: Mapping[str, Owner]) -> dict[str, set[str]]:
        """The slots that each message spoke to, withdrawn assertions included."""
        slots = defaultdict(set)
        for document in await self._collection.find(among(message_keys, "message"), ["slot", "message"]):
            slots[document["message"]].add(document["slot"])
        return slots

    async def of_owner(self, owner: Owner) -> AsyncIterator[list[Assertion]]:
        async for page in self._collection.stream({"owner": owner.key}, ["body"]):
            yield assertions_in(page)

    async def amend(self, owner: Owner, assertions: Sequence[Assertion]) -> None:
        """Save a new verdict or edit."""
        alive = {"owner": owner.key, "body": {"$exists": True}}
        await self._collection.write(
            [
                UpdateOne(alive | {"_id": a.id}, {"$set": {"body": a.model_dump_json(), "amended": True}})
                for a in assertions
            ]
        )

    async def withdraw(self, owner: Owner, ids: Sequence[str]) -> None:
        """Remove what these assertions say but keep their ids, so that a replay adds nothing.

        `withheld` tells them from those that format 1 withdrew, for which there is no withholding.
        """
        await self._collection.update(
            {"owner": owner.key, "_id": {"$in": ids}}, {"$unset": {"body": ""}, "$set": {"withheld": True}}
        )

    async def withdraw_messages(self, owner: Owner, message_keys: Sequence[str]) -> None:
        await self._collection.update({"owner": owner.key, "message": {"$in": message_keys}}, {"$unset": {"body": ""}})

    async def remove_messages(self, owner: Owner, message_keys: Sequence[str]) -> None:
        await self._collection.delete({"owner": owner.key, "message": {"$in": message_keys}})

    async def past_of(self, message_keys: Mapping[str, Owner]) -> Past:
        documents = await self._collection.find(among(message_keys, "message"))
        past = Past(assertions_in(documents))
        for document in documents:
            if "withheld" in document:
                past.withheld.add(document["_id"])
            elif "amended" in document and "body" in document:
                past.amended.add(document["_id"])
            elif "body" not in document and "outdated" not in document:
                past.withdrawn[document["message"]][document["_id"]] = document["slot"]
        return past

    async def rewrite(
        self, added: Sequence[Assertion], replaced: Sequence[tuple[Assertion, Assertion]], removed: Sequence[Assertion]
    ) -> None:
        """Save another reading of some messages. What the owner has changed meanwhile is left alone.

        A removed one stays as a stub until `clear_outdated`, so that after a crash its slot is still folded again.
        """

        def untouched(old: Assertion) -> Document:
            return {"_id": old.id, "owner": owner_of(old).key, "body": {"$exists": True}, "amended": None}

        await self._collection.write(
            [
                *(ReplaceOne({"_id": new.id, "outdated": True}, _document(new)) for new in added),
                *(ReplaceOne(untouched(old), _document(new) | _ends(old, new)) for old, new in replaced),
                *(UpdateOne(untouched(old), {"$unset": {"body": ""}, "$set": {"outdated": True}}) for old in removed),
            ]
        )
        await self.add(added)

    async def clear_outdated(self, message_keys: Mapping[str, Owner]) -> None:
        await self._collection.delete(among(message_keys, "message") | {"outdated": True})
