"""The change feed. A tenant's is a chain of numbered batches, each a list of events.

A batch is written under the number after the last one that its writer saw, and that number is unique. So batches appear
in their order with no gaps, and a writer whose number was taken knows that what it read may be out of date. Batches are
never deleted: an erase takes the events out of them.
"""

import asyncio
import hashlib
from collections.abc import Mapping, Sequence
from datetime import datetime
from weakref import WeakValueDictionary

from pymongo import IndexModel

from stillroom.grouping import grouped
from stillroom.model.changes import Change, ChangeType
from stillroom.model.fields import digest, now
from stillroom.model.memories import MemoryRecord
from stillroom.model.owner import Owner
from stillroom.stores.memories import Memories
from stillroom.stores.mongo import Document, Mongo

Position = tuple[int, int]
"""A batch's number, and an event's place in it."""

_IDS_A_BATCH = 250
_BATCHES_AT_ONCE = 50
_SHOWN = {"text", "type", "importance", "metadata", "sources", "valid_from", "valid_to", "outdated_at", "session_id"}
_SHOWN |= {"agent_id", "project", "visibility"}


def cursor_at(position: Position) -> str:
    return f"{position[0]:012d}-{position[1]:04d}"


def change_of(batch: Document, event: Document) -> Change:
    return Change.model_validate(event | {"cursor": cursor_at((batch["n"], event["place"])), "at": batch["at"]})


def _events(last: Document | None, memory_id: str, record: MemoryRecord | None) -> list[Document]:
    """What takes a consumer who has seen the `last` event of a memory to its present state."""
    was = last["type"] if last else "removed"
    removal = [last | {"type": "removed", "shown": None}] if last and was != "removed" else []
    if record is None or record.parent_id or record.status in ("staged", "rejected"):
        return removal
    if last and removal and last["person"] != record.owner.person.key:
        # Another member has written over it. An erase of that member takes their events, and must leave this one.
        return removal + _events(None, memory_id, record)
    owner, shown = record.owner, digest(record.model_dump_json(include=_SHOWN))
    event: Document = {"memory_id": memory_id, "user_id": owner.user_id or None, "space": owner.space, "shown": shown}
    event |= {"owners": [owner.key], "person": owner.person.key}
    types: list[ChangeType]
    if record.status == "superseded":
        types = ["added", "ended"] if was == "removed" else [] if was == "ended" else ["ended"]
    else:
        types = ["added"] if was in ("removed", "ended") else [] if last and last["shown"] == shown else ["revised"]
    return [event | {"type": one} for one in types]


class ChangeLog:
    def __init__(self, mongo: Mongo, memories: Memories, *, sends: bool) -> None:
        """With `sends`, each event waits to be sent to the webhook."""
        self._batches = mongo.collection(
            "changes",
            IndexModel([("tenant", 1), ("n", 1)], unique=True),
            IndexModel([("events.owners", 1), ("n", 1)]),
            IndexModel("events.memory_id"),
            IndexModel("events.person"),
            IndexModel("due", sparse=True),
        )
        self._memories, self._sends = memories, sends
        # Only to save tries: other processes are kept in order by the numbers.
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def note(self, ids: Mapping[str, Owner]) -> None:
        """Add what has become of these memories since their last events. Safe to repeat."""
        for tenant, own in grouped(ids, lambda memory_id: ids[memory_id].tenant).items():
            for start in range(0, len(own), _IDS_A_BATCH):
                async with self._turns.setdefault(tenant, asyncio.Lock()):
                    await self._note(tenant, {i: ids[i] for i in own[start : start + _IDS_A_BATCH]})

    async def _note(self, tenant: str, ids: Mapping[str, Owner]) -> None:
        while True:
            head = await self.head(tenant)
            last, records = await asyncio.gather(self._last_events(list(ids)), self._memories.load(ids))
            each = filter(None, (_events(last.get(i), i, records.get(i)) for i in ids))
            # The last event of those that go comes after all others, so that a successor is there by then.
            ordered = [(e is own[-1] and e["type"] in ("ended", "removed"), e) for own in each for e in own]
            events = [event for _, event in sorted(ordered, key=lambda pair: pair[0])]
            if not events or await self._append(tenant, head, events):
                return

    async def _last_events(self, ids: list[str]) -> dict[str, Document]:
        wanted = {"$match": {"events.memory_id": {"$in": ids}}}
        order = {"$sort": {"n": 1, "events.place": 1}}
        last = {"$group": {"_id": "$events.memory_id", "event": {"$last": "$events"}}}
        found = await self._batches.aggregate([wanted, {"$unwind": "$events"}, wanted, order, last])
        return {document["_id"]: document["event"] for document in found}

    async def head(self, tenant: str) -> int:
        """The number of the tenant's last batch."""
        found = await self._batches.find({"tenant": tenant}, ["n"], sort=[("n", -1)], limit=1)
        return int(found[0]["n"]) if found else 0

    async def _append(self, tenant: str, head: int, events: Sequence[Document]) -> bool:
        """False if another writer came first."""
        batch: Document = {"_id": digest("changes", tenant, head + 1), "tenant": tenant, "n": head + 1, "at": now()}
        batch["events"] = [event | {"place": place} for place, event in enumerate(events, 1)]
        if self._sends and events:
            batch |= {"due": now(), "tries": 0, "waiting": [event["place"] for event in batch["events"]]}
        return not await self._batches.insert_new([batch])

    async def erase(self, owner: Owner, spaces: Sequence[Owner] = ()) -> None:
        """Once their memories are gone, leave one event in place of a user's, a space's, or with neither a tenant's.

        The feeds of the `spaces` in which a user spoke get that event too.
        """
        tenant, owners = owner.tenant, {owner.key, *(space.key for space in spaces)}
        event: Document = {"type": "erased"}
        if owner.space:
            whose, event["space_digest"] = {"owners": owner.key}, hashlib.sha256(owner.space.encode()).hexdigest()
        elif owner.user_id:
            whose, event["user_digest"] = {"person": owner.key}, hashlib.sha256(owner.user_id.encode()).hexdigest()
            event["person"] = owner.key
        else:
            whose = {}
        holding: Document = {"tenant": tenant} | {f"events.{name}": key for name, key in whose.items()}
        if whose:  # a consumer of a space may not have seen the event of an earlier erase yet
            earlier = await self._batches.find(holding | {"events.type": "erased"}, ["events"])
            owners.update(
                key for b in earlier for e in b["events"] if e.get("person") == owner.key for key in e["owners"]
            )
        # Each batch stops the writers that had read what is then taken out. The first stops those who read memories.
        for events in ([], [event | {"owners": sorted(owners)}]):
            while not await self._append(tenant, head := await self.head(tenant), events):
                pass
            gone: Document = whose | {"place": {"$gt": 0}} | ({} if events else {"type": {"$ne": "erased"}})
            if owner.space:
                gone["user_digest"] = None
            await self._batches.update(holding | {"n": {"$lte": head}}, {"$pull": {"events": gone}})

    async def page(self, tenant: str, owner: Owner | None, after: Position, limit: int) -> list[Change]:
        """One owner's, or with None the whole tenant's. The erase of a tenant is in every owner's feed."""
        keys = [owner.key, Owner(tenant, "").key] if owner else []
        query: Document = {"events.owners": {"$in": keys}} if owner else {"tenant": tenant, "events": {"$ne": []}}
        # A batch that is written while the index is scanned could be passed over for a later one.
        span, changes = {"$gte": after[0], "$lte": await self.head(tenant)}, list[Change]()
        while len(changes) < limit:
            batches = await self._batches.find(query | {"n": span}, sort=[("n", 1)], limit=_BATCHES_AT_ONCE)
            for batch in batches:
                events = (e for e in batch["events"] if not owner or any(key in e["owners"] for key in keys))
                changes += (change_of(batch, event) for event in events if (batch["n"], event["place"]) > after)
            if len(batches) < _BATCHES_AT_ONCE:
                break
            span["$gte"] = batches[-1]["n"] + 1
        return changes[:limit]

    async def claim_due(self, until: datetime, limit: int) -> list[Document]:
        """Batches with events that wait for the webhook. No other sender takes them before `until`."""
        found = await self._batches.find({"due": {"$lte": now()}}, ["due"], sort=[("due", 1)], limit=limit)
        won = [one for one in found if await self._batches.update(one, {"$set": {"due": until}})]
        return [batch for one in won if (batch := await self.batch(one["_id"]))]

    async def batch(self, batch_id: str) -> Document | None:
        return await self._batches.find_one({"_id": batch_id})

    async def note_sent(self, batch_id: str, waiting: Sequence[int], due: datetime, tries: int) -> None:
        """`waiting` holds the places of the events that are still to be sent, in the order in which to try them."""
        left = {"waiting": list(waiting), "due": due, "tries": tries}
        await self._batches.update(
            {"_id": batch_id}, {"$set": left} if waiting else {"$unset": dict.fromkeys(left, "")}
        )
