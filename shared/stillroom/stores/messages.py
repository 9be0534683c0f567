"""Every message, in MongoDB. The body is one JSON text, so that any key and any UTC offset come back as sent."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from datetime import datetime

from pymongo import IndexModel, UpdateOne

from stillroom.grouping import grouped
from stillroom.model.fields import now
from stillroom.model.messages import StoredMessage
from stillroom.model.owner import Owner
from stillroom.stores.mongo import Document, Mongo, among, own, owned

_NEWEST_FIRST = [("order", -1)]
_TURNS_AHEAD = 8
_PLACED = {"$gt": ""}  # a message that is being erased has no order


def _read(document: Document) -> StoredMessage:
    return StoredMessage.model_validate_json(document["body"])


def _order(message: StoredMessage) -> str:
    return f"{message.order}-{message.key[:8]}"


def _session(owner: Owner, session_id: str) -> Document:
    return {"owner": owner.key, "session": owner.session_key(session_id), "order": _PLACED}


def _sessions(owners: Sequence[Owner], session_id: str) -> Document:
    if len(owners) == 1:
        return _session(owners[0], session_id)
    return among({owner.session_key(session_id): owner for owner in owners}, "session") | {"order": _PLACED}


class Messages:
    def __init__(self, mongo: Mongo) -> None:
        self._collection = mongo.collection(
            "messages",
            IndexModel([("owner", 1), ("session", 1), ("order", 1)]),
            IndexModel("stored_at"),
            IndexModel("member", sparse=True),
        )

    async def add(self, messages: Sequence[StoredMessage], *, extracted: bool = False) -> list[StoredMessage]:
        """Store those that are new, and return them."""
        moment = now()
        documents = [
            owned(
                message.owner,
                _id=message.key,
                session=message.session_key,
                order=_order(message),
                body=message.model_dump_json(exclude_defaults=True),
                private_to=message.private_to,
                spoken=message.spoken,
                stored_at=moment,
                extracted=extracted,
            )
            for message in messages
        ]
        known = await self._collection.insert_new(documents)
        return [message for position, message in enumerate(messages) if position not in known]

    async def load(self, keys: Mapping[str, Owner]) -> dict[str, tuple[StoredMessage, bool]]:
        """The messages that exist, each with whether its facts were extracted."""
        documents = await self._collection.find(among(keys), ["body", "extracted"]) if keys else []
        return {d["_id"]: (_read(d), d["extracted"]) for d in documents if "body" in d}

    async def existing(self, keys: Mapping[str, Owner]) -> set[str]:
        return {d["_id"] for d in await self._collection.find(among(keys) | {"order": _PLACED}, ["_id"])}

    async def are_erased(self, messages: Sequence[StoredMessage]) -> list[bool]:
        """Whether each is stored no longer. A newer message may have taken its id since."""
        documents = await self._collection.find(among({m.key: m.owner for m in messages}), ["order"])
        orders = {document["_id"]: document.get("order") for document in documents}
        return [orders.get(message.key) != _order(message) for message in messages]

    async def mark_extracted(self, keys: Mapping[str, Owner]) -> None:
        if keys:
            await self._collection.update(among(keys) | {"order": _PLACED}, {"$set": {"extracted": True}})

    async def page(
        self, owner: Owner | Sequence[Owner], session_id: str, after: str, limit: int, reader: str | None = None
    ) -> list[tuple[str, StoredMessage]]:
        """Oldest first, each with its cursor. With a `reader`, only what that agent may see."""
        query = _sessions([owner] if isinstance(owner, Owner) else owner, session_id) | {"order": {"$gt": after}}
        if reader is not None:
            query["private_to"] = {"$in": [None, reader]}
        documents = await self._collection.find(query, ["body", "order"], sort=[("order", 1)], limit=limit)
        return [(document["order"], _read(document)) for document in documents]

    async def cursor_before(self, owners: Sequence[Owner], session_id: str, message_id: str, count: int) -> str | None:
        """Where a page starts that has `count` messages before this one. None if there is no such message."""
        keys = {owner.message_key(session_id, message_id): owner for owner in owners}
        if (found := await self._collection.find_one(among(keys) | {"order": _PLACED}, ["order"])) is None:
            return None
        query = _sessions(owners, session_id) | {"order": {"$gt": "", "$lt": found["order"]}}
        edge = await self._collection.find(query, ["order"], sort=_NEWEST_FIRST, skip=count, limit=1)
        return str(edge[0]["order"]) if edge else ""

    async def recent(
        self, owners: Sequence[Owner], session_id: str, reader: str | None, limit: int
    ) -> list[StoredMessage]:
        """The last messages that the reader may see, oldest first."""
        query = _sessions(owners, session_id) | {"private_to": {"$in": [None, reader]}}
        documents = await self._collection.find(query, ["body"], sort=_NEWEST_FIRST, limit=limit)
        return [_read(document) for document in reversed(documents)]

    async def runs(self, messages: Sequence[StoredMessage], before: int) -> list[list[StoredMessage]]:
        """Unbroken runs of spoken turns, oldest first, that hold these spoken messages of one session.

        Each message has the `before` turns that precede it in its run, where the session has so many.
        """
        left, runs = sorted(messages, key=lambda message: message.order), []
        while left:
            query = _session(left[0].owner, left[0].session_id) | {"spoken": True}
            query["order"] = {"$gt": "", "$lte": _order(left[-1])}
            size = len(left) + before
            documents = await self._collection.find(query, ["body"], sort=_NEWEST_FIRST, limit=size)
            given = {message.key: message for message in left}
            runs.append([given.get(document["_id"]) or _read(document) for document in reversed(documents)])
            covered = {turn.key for turn in runs[-1][before:]}
            left = [message for message in left[:-1] if message.key not in covered] if len(documents) == size else []
        return runs

    async def preceding(self, messages: Sequence[StoredMessage], count: int) -> dict[str, list[str]]:
        """For each of these spoken messages, the keys of the spoken turns before it, nearest first."""
        return await self._neighbours(messages, count, -1)

    async def following(self, messages: Sequence[StoredMessage], count: int) -> dict[str, list[str]]:
        return await self._neighbours(messages, count, 1)

    async def _neighbours(self, messages: Sequence[StoredMessage], count: int, step: int) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}

        async def of_session(left: list[StoredMessage]) -> None:
            while left:
                onward = {"$gte": _order(left[0])} if step > 0 else {"$gt": "", "$lte": _order(left[0])}
                query = _session(left[0].owner, left[0].session_id) | {"spoken": True, "order": onward}
                size = len(left) + count
                keys = [
                    d["_id"] for d in await self._collection.find(query, ["_id"], sort=[("order", step)], limit=size)
                ]
                known = keys if len(keys) < size else keys[:-count]
                found.update((key, keys[at + 1 : at + 1 + count]) for at, key in enumerate(known))
                left = [message for message in left[1:] if message.key not in known]

        sessions = grouped(sorted(messages, key=_order)[::step], lambda message: message.session_key)
        await asyncio.gather(*map(of_session, sessions.values()))
        return {message.key: found.get(message.key, []) for message in messages}

    async def left_window(
        self, owner: Owner, session_id: str, agent: str | None, window: int, after: str, limit: int
    ) -> list[tuple[str, StoredMessage]]:
        """Messages that are older than the recent window: the shared ones, or one agent's private ones."""
        visible = _session(owner, session_id) | {"private_to": {"$in": [None, agent]}}
        edge = await self._collection.find(visible, ["order"], sort=_NEWEST_FIRST, skip=window, limit=1)
        if not edge or edge[0]["order"] <= after:
            return []
        query = visible | {"private_to": agent, "order": {"$gt": after, "$lte": edge[0]["order"]}}
        documents = await self._collection.find(query, ["body", "order"], sort=[("order", 1)], limit=limit)
        return [(document["order"], _read(document)) for document in documents]

    async def count(self, owners: Sequence[Owner]) -> int:
        speakers = [own(owner) for owner in owners if owner.user_id]
        return await self._collection.count({"$or": speakers, "order": _PLACED}) if speakers else 0

    async def count_through(self, owner: Owner, session_id: str, agent: str | None, through: str) -> int:
        query = _session(owner, session_id) | {"private_to": agent, "order": {"$gt": "", "$lte": through}}
        return await self._collection.count(query)

    async def in_session(self, owner: Owner, session_id: str) -> AsyncIterator[list[tuple[StoredMessage, bool]]]:
        async for page in self._collection.pages(_session(owner, session_id), by="order", size=200):
            yield [(_read(document), document["extracted"]) for document in page]

    async def of_owner(self, owner: Owner) -> AsyncIterator[list[StoredMessage]]:
        """Every spoken turn, in no particular order."""
        async for page in self._collection.stream(own(owner) | {"order": _PLACED, "spoken": True}, ["body"]):
            yield [_read(document) for document in page]

    async def between(
        self, owner: Owner, session_key: str, since: str, until: str
    ) -> AsyncIterator[list[StoredMessage]]:
        query = {"owner": owner.key, "session": session_key, "order": {"$gte": since, "$lte": until}}
        async for page in self._collection.stream(query, ["body"]):
            yield [_read(document) for document in page]

    async def around(self, message: StoredMessage, limit: int) -> list[StoredMessage]:
        """The owner's last spoken turns before a message, in any session, and the next few in its own. Oldest first."""
        owner, query = message.owner, {"order": {"$gt": "", "$lt": _order(message)}, "spoken": True}
        before = await self._collection.find(own(owner) | query, ["body"], sort=_NEWEST_FIRST, limit=limit)
        after = await self.page(owner, message.session_id, _order(message), _TURNS_AHEAD)
        return [*map(_read, reversed(before)), *(turn for _, turn in after)]

    async def keys_in(self, owner: Owner, session_key: str, limit: int = 0) -> list[str]:
        documents = await self._collection.find({"owner": owner.key, "session": session_key}, ["_id"], limit=limit)
        return [document["_id"] for document in documents]

    async def in_spaces(self, person: Owner) -> dict[tuple[str, str], list[str]]:
        """The keys of what a user said in spaces, by space and session key."""
        documents = await self._collection.find({"member": person.key}, ["space", "session"])
        sessions = grouped(documents, lambda document: (document["space"], document["session"]))
        return {place: [document["_id"] for document in held] for place, held in sessions.items()}

    async def rewrite(self, messages: Sequence[StoredMessage]) -> None:
        """For a change of what is off limits in them. One that was erased meanwhile stays so."""
        bodies = [(m, {"$set": {"body": m.model_dump_json(exclude_defaults=True)}}) for m in messages]
        await self._collection.write([UpdateOne({"_id": m.key, "order": _order(m)}, body) for m, body in bodies])

    async def stored_before(self, moment: datetime, limit: int) -> list[tuple[str, str, str]]:
        """Across all owners, for retention: (owner key, session key, message key)."""
        documents = await self._collection.find({"stored_at": {"$lt": moment}}, ["owner", "session"], limit=limit)
        return [(document["owner"], document["session"], document["_id"]) for document in documents]

    async def stored_since(self, moment: datetime) -> AsyncIterator[list[StoredMessage]]:
        """Across all owners."""
        async for page in self._collection.stream({"stored_at": {"$gte": moment}}, ["body"], size=128):
            yield [_read(document) for document in page if "body" in document]

    async def blank(self, owner: Owner, keys: Sequence[str]) -> int:
        """Remove the text but keep the keys, so that an interrupted erase can be taken up again."""
        query = {"owner": owner.key, "_id": {"$in": keys}, "order": _PLACED}
        return await self._collection.update(query, {"$unset": {"body": "", "order": "", "private_to": ""}})

    async def remove(self, owner: Owner, keys: Sequence[str]) -> None:
        await self._collection.delete({"owner": owner.key, "_id": {"$in": keys}, "body": {"$exists": False}})
