"""Assertions in MongoDB. One that is withdrawn leaves a stub with its id and slot."""

from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from pymongo import IndexModel, ReplaceOne, UpdateOne

from stillroom.model.claims import Assertion, Verdict
from stillroom.model.memories import MemoryRecord
from stillroom.model.owner import Owner
from stillroom.remember.parking import Parked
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


def assertions_in(documents: Sequence[Document]) -> list[Assertion]:
    return [Assertion.model_validate_json(document["body"]) for document in documents if "body" in document]


def _document(a: Assertion) -> Document:
    return owned(a.owner, _id=a.id, slot=a.slot, message=a.message_key, body=a.model_dump_json()) | _ends(a)


def _ends(*versions: Assertion) -> Document:
    """The messages whose facts it ends or once ended, which must be folded whenever it is."""
    keys = sorted({key for assertion in versions for key in assertion.ended_messages})
    return {"ends": keys} if keys else {}


def _amended(assertion: Assertion) -> Document:
    return {"$set": {"body": assertion.model_dump_json(), "amended": True}}


def _of_facts(owner: Owner, slot: str, ids: Collection[str]) -> Document:
    listed = {"$in": list(ids)}
    return {"$or": [{"owner": owner.key, "_id": listed}, {"owner": owner.key, "slot": slot, "parked": listed}]}


class Assertions:
    def __init__(self, mongo: Mongo) -> None:
        self._collection = mongo.collection(
            "assertions",
            IndexModel([("owner", 1), ("slot", 1), ("parked", 1), ("order", 1)]),
            IndexModel([("owner", 1), ("message", 1)]),
            IndexModel("ends", sparse=True),
        )

    async def add(self, assertions: Sequence[Assertion]) -> None:
        await self._collection.insert_new([_document(assertion) for assertion in assertions])

    async def judged_in(self, slots: Mapping[str, Owner]) -> list[Assertion]:
        """Those that the owner has edited or judged, but for the parked ones."""
        query = among(slots, "slot") | {"parked": None, "amended": True}
        return assertions_in(await self._collection.find(query, ["body"])) if slots else []

    async def of_fact(self, fact: MemoryRecord) -> list[Assertion]:
        """Oldest first, and with the parked ones, which the fact itself does not list."""
        documents = await self._collection.find(_of_facts(fact.owner, str(fact.slot), fact.assertions), ["body"])
        return sorted(assertions_in(documents), key=lambda assertion: (assertion.order, assertion.id))

    async def of_messages(self, message_keys: Mapping[str, Owner]) -> list[Assertion]:
        return assertions_in(await self._collection.find(among(message_keys, "message"), ["body"]))

    async def slots_of(self, message_keys: Mapping[str, Owner]) -> dict[str, set[str]]:
        """The slots that each message spoke to, withdrawn assertions included."""
        return await self._slots_by_message(among(message_keys, "message"))

    async def _slots_by_message(self, query: Document) -> dict[str, set[str]]:
        slots = defaultdict(set)
        for document in await self._collection.find(query, ["slot", "message"]):
            slots[document["message"]].add(document["slot"])
        return slots

    async def of_owner(self, owner: Owner) -> AsyncIterator[list[Assertion]]:
        async for page in self._collection.stream({"owner": owner.key}, ["body"]):
            yield assertions_in(page)

    async def amend(self, fact: MemoryRecord, change: Callable[[Assertion], Assertion]) -> None:
        """Give all of a fact's assertions a verdict or an edit. `change` must leave a changed one as it is."""
        query = _of_facts(fact.owner, str(fact.slot), fact.assertions) | {"body": {"$exists": True}}
        tried: set[str] = set()
        while True:
            documents = await self._collection.find(query, ["body"])
            pairs = zip(documents, assertions_in(documents), strict=True)
            due = [(d, new) for d, old in pairs if (new := change(old)) != old or old.id not in tried]
            if not due:
                return
            tried.update(new.id for _, new in due)
            await self._collection.write([UpdateOne(document, _amended(new)) for document, new in due])

    async def decide(self, fact: MemoryRecord, old: Verdict, new: Verdict) -> bool:
        """Change the verdict on a fact's first assertion. Of two callers at once, one gets False."""
        documents = await self._collection.find({"owner": fact.owner.key, "_id": fact.assertions[0]}, ["body"])
        for first in assertions_in(documents):
            if first.verdict == old:
                decided = _amended(first.judged(new))
                return bool(await self._collection.update(documents[0], decided)) or await self.decide(fact, old, new)
        return False

    async def parked_in(self, owner: Owner, slot: str) -> list[Parked]:
        """Two looks at the index for each anchor, however many repeats there are."""
        where, spans = {"owner": owner.key, "slot": slot}, [Parked("", "", "")]
        find = partial(self._collection.find, fields=["parked", "order"], limit=1)
        while first := await find(where | {"parked": {"$gt": spans[-1].anchor}}, sort=[("parked", 1), ("order", 1)]):
            last = await find(where | {"parked": first[0]["parked"]}, sort=[("order", -1)]) or first
            spans.append(Parked(first[0]["parked"], first[0]["order"], last[0]["order"]))
        return spans[1:]

    async def park(self, by_anchor: Mapping[str, Sequence[Assertion]]) -> None:
        await self._collection.write(
            [
                UpdateOne({"_id": a.id, "owner": a.owner.key}, {"$set": {"parked": anchor, "order": a.order}})
                for anchor, repeats in by_anchor.items()
                for a in repeats
            ]
        )

    async def unpark(self, slots: Mapping[str, Owner]) -> None:
        await self._collection.update(among(slots, "slot") | {"parked": {"$gt": ""}}, {"$unset": {"parked": ""}})

    async def messages_behind(
        self, slots: Mapping[str, Owner], only: Mapping[str, Collection[str]]
    ) -> dict[str, set[str]]:
        """Like `slots_of`, for the messages that spoke to these slots. `only` narrows a slot to some assertions."""
        queries = [_of_facts(o, s, only[s]) if s in only else {"owner": o.key, "slot": s} for s, o in slots.items()]
        return await self._slots_by_message({"$or": queries}) if queries else {}

    async def with_anchors(self, message_keys: Mapping[str, Owner]) -> list[tuple[Assertion, str]]:
        """These messages' assertions, each with the id under which its fact lists it."""
        documents = await self._collection.find(among(message_keys, "message"), ["body", "parked"])
        return [(a, d.get("parked", a.id)) for d in documents for a in assertions_in([d])]

    async def withdraw(self, fact: MemoryRecord) -> None:
        """Remove what a fact's assertions say but keep their ids, so that a replay adds nothing.

        `withheld` tells them from those that format 1 withdrew, for which there is no withholding.
        """
        await self._collection.update(
            _of_facts(fact.owner, str(fact.slot), fact.assertions), {"$unset": {"body": ""}, "$set": {"withheld": True}}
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
            return {"_id": old.id, "owner": old.owner.key, "body": {"$exists": True}, "amended": None}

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
