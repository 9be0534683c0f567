"""Sessions and their summaries, in MongoDB."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from pymongo import IndexModel, UpdateOne

from stillroom.model.api import Session
from stillroom.model.fields import digest
from stillroom.model.messages import StoredMessage
from stillroom.model.owner import Owner
from stillroom.stores.mongo import Document, Mongo, among, own, owned
from stillroom.stores.users import Users


class Sessions:
    def __init__(self, mongo: Mongo, users: Users) -> None:
        self._collection = mongo.collection("sessions", IndexModel([("owner", 1), ("updated_at", -1), ("_id", -1)]))
        self._users = users

    def _upsert(
        self,
        owner: Owner,
        session_id: str,
        first: datetime,
        last: datetime,
        title: str | None,
        agents: Sequence[str] = (),
    ) -> UpdateOne:
        key = owner.session_key(session_id)
        fields = owned(owner, session=key, session_id=session_id) | ({"title": title} if title else {})
        fields |= {"user_id": owner.user_id} if owner.space else {}
        change: Document = {"$set": fields, "$min": {"created_at": first}, "$max": {"updated_at": last}}
        if agents:
            change["$addToSet"] = {"private_to": {"$each": list(agents)}}
        return UpdateOne({"_id": key, "owner": owner.key}, change, upsert=True)

    async def note(
        self, sessions: Iterable[Sequence[StoredMessage]], titles: dict[str, str], *, active: bool = True
    ) -> None:
        """Create or extend the sessions of these messages, given a session at a time. Titles go by session key."""
        operations, owners = [], set()
        for messages in sessions:
            one, times = messages[0], [message.created_at for message in messages]
            owners.add(one.owner)
            title = titles.get(one.session_key)
            agents = sorted({agent for message in messages if (agent := message.private_to)})
            operations.append(self._upsert(one.owner, one.session_id, min(times), max(times), title, agents))
        await asyncio.gather(self._collection.write(operations), self._users.touch(owners, active=active))

    async def save(self, owner: Owner, sessions: Sequence[Session]) -> None:
        operations = [self._upsert(owner, s.session_id, s.created_at, s.updated_at, s.title) for s in sessions]
        await asyncio.gather(self._collection.write(operations), self._users.touch([owner]))

    async def private_agents(self, session_keys: Mapping[str, Owner]) -> dict[str, list[str]]:
        """For each session that has any, the agents that have private turns in it."""
        query = among(session_keys) | {"private_to": {"$exists": True}}
        return {document["_id"]: document["private_to"] for document in await self._collection.find(query)}

    async def get(self, owner: Owner, session_id: str) -> Session | None:
        document = await self._collection.find_one({"_id": owner.session_key(session_id), "owner": owner.key})
        return Session.model_validate(document) if document else None

    async def page(self, owner: Owner, after: tuple[datetime, str] | None, limit: int) -> list[Session]:
        """Most recently active first. `after` is the time and key of the last one on the page before."""
        query = own(owner)
        if after:
            same_time = {"updated_at": after[0], "_id": {"$lt": after[1]}}
            query["$or"] = [{"updated_at": {"$lt": after[0]}}, same_time]
        documents = await self._collection.find(query, sort=[("updated_at", -1), ("_id", -1)], limit=limit)
        return [Session.model_validate(document) for document in documents]

    async def held_by(self, owner: Owner, session_id: str) -> list[Owner]:
        """The owner, or for a whole space those of its members who have a session with this id."""
        if owner.user_id:
            return [owner]
        found = await self._collection.find({"owner": owner.key, "session_id": session_id}, ["user_id"])
        return [replace(owner, user_id=document["user_id"]) for document in found]

    async def all(self, owner: Owner) -> list[Session]:
        return await self.page(owner, None, 0)

    async def remove(self, owner: Owner, session_key: str) -> None:
        await self._collection.delete({"_id": session_key, "owner": owner.key})


@dataclass(frozen=True)
class Summary:
    text: str = ""
    through: str = ""
    """The cursor of the last message that it covers."""
    covered: int = 0


class Summaries:
    """A session has one summary of its shared messages, and one for each agent's private ones."""

    def __init__(self, mongo: Mongo) -> None:
        self._collection = mongo.collection("summaries", IndexModel([("owner", 1), ("session", 1)]))

    def _identity(self, owner: Owner, session_id: str, agent: str | None) -> Document:
        return {"_id": digest("summary", owner.session_key(session_id), agent), "owner": owner.key}

    async def get(self, owner: Owner, session_id: str, agent: str | None) -> Summary:
        found = await self._collection.find_one(self._identity(owner, session_id, agent))
        return Summary(found["text"], found["through"], found["covered"]) if found else Summary()

    async def text_for(self, owner: Owner, session_id: str, reader: str | None) -> str | None:
        scopes = [None] if reader is None else [None, reader]
        summaries = [await self.get(owner, session_id, agent) for agent in scopes]
        return "\n".join(summary.text for summary in summaries if summary.text) or None

    async def swap(self, owner: Owner, session_id: str, agent: str | None, old: Summary, new: Summary) -> bool:
        """False if another worker changed it first."""
        identity = self._identity(owner, session_id, agent)
        document = identity | owned(owner, session=owner.session_key(session_id), **vars(new))
        if not old.through:
            return not await self._collection.insert_new([document])
        return await self._collection.replace(identity | {"through": old.through, "covered": old.covered}, document)

    async def drop(self, owner: Owner, session_id: str, agent: str | None) -> None:
        await self._collection.delete(self._identity(owner, session_id, agent))

    async def drop_covering(self, owner: Owner, session_id: str, order: str) -> bool:
        """Drop the session's summaries that reach as far as the message with this order. False if there were none."""
        query = {"owner": owner.key, "session": owner.session_key(session_id), "through": {"$gte": order}}
        return bool(await self._collection.delete(query))

    async def drop_all(self, owner: Owner, session_key: str) -> None:
        await self._collection.delete({"owner": owner.key, "session": session_key})
