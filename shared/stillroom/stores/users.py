"""Who has anything stored: users, spaces, and the members of spaces."""

import asyncio
import re
import unicodedata
from collections.abc import AsyncIterator, Iterable

from pymongo import IndexModel, UpdateOne

from stillroom.grouping import grouped
from stillroom.model.admin import Space, User
from stillroom.model.fields import now
from stillroom.model.owner import Owner
from stillroom.stores.mongo import Collection, Document, Mongo, own, owned

_ACCENTED = grouped(filter(str.islower, map(chr, range(0xE0, 0x250))), lambda one: unicodedata.normalize("NFD", one)[0])


def owner_in(document: Document) -> Owner:
    return Owner(document["tenant"], document["user_id"], document.get("space"))


def _with_any_accent(character: str) -> str:
    """A pattern for it, so that "zoe" finds "Zoë". A NUL cannot stand in a pattern as it is."""
    accented = "".join(_ACCENTED.get(character.lower(), ()))
    return f"[{character}{accented}]" if accented else re.escape(character).replace("\0", r"\x00")


def _ids(after: str, contains: str, among: Iterable[str] | None) -> Document:
    pattern = {"$regex": "".join(map(_with_any_accent, contains)), "$options": "i"} if contains else {}
    return {"$gt": after, **pattern, **({} if among is None else {"$in": list(among)})}


class Users:
    def __init__(self, mongo: Mongo) -> None:
        self._users = mongo.collection("users", IndexModel([("tenant", 1), ("user_id", 1)]), IndexModel("owner"))
        # One entry for each space as a whole, and one for each of its members.
        self._spaces = mongo.collection(
            "spaces", IndexModel([("tenant", 1), ("user_id", 1), ("space", 1)]), IndexModel("owner")
        )

    def _list_of(self, owner: Owner) -> Collection:
        return self._spaces if owner.space else self._users

    async def touch(self, owners: Iterable[Owner], *, active: bool = True) -> None:
        """Whoever speaks in a space is a user too. Unless they are `active`, those already listed keep their time."""
        listed = {one for owner in owners for one in (owner, owner.whole, owner.person) if one.user_id or one.space}
        time = {"$max" if active else "$setOnInsert": {"updated_at": now()}}
        changes = {o: {"$set": owned(o, user_id=o.user_id), **time} for o in listed}
        writes = [(self._list_of(o), UpdateOne({"_id": o.own_key}, c, upsert=True)) for o, c in changes.items()]
        await asyncio.gather(*(one.write([w for to, w in writes if to is one]) for one in {to for to, _ in writes}))

    async def page(
        self, tenant: str, after: str, limit: int, contains: str = "", among: Iterable[str] | None = None
    ) -> list[User]:
        query = {"tenant": tenant, "user_id": _ids(after, contains, among)}
        return [User.model_validate(d) for d in await self._users.find(query, sort=[("user_id", 1)], limit=limit)]

    async def spaces(
        self, of: Owner, after: str = "", limit: int = 0, contains: str = "", among: Iterable[str] | None = None
    ) -> list[Space]:
        """Those in which a user has said something, or with an empty `user_id` all the tenant's."""
        query = {"tenant": of.tenant, "user_id": of.user_id, "space": _ids(after, contains, among)}
        return [Space.model_validate(d) for d in await self._spaces.find(query, sort=[("space", 1)], limit=limit)]

    async def members(self, owner: Owner) -> list[Owner]:
        """The owner, or for a whole space its members."""
        if owner.user_id:
            return [owner]
        found = await self._spaces.find({"owner": owner.key, "user_id": {"$gt": ""}}, sort=[("user_id", 1)])
        return list(map(owner_in, found))

    async def of_tenant(self, tenant: str) -> AsyncIterator[Owner]:
        """Its spaces, and then its users."""
        async for page in self._spaces.pages({"tenant": tenant, "user_id": ""}, by="space"):
            for document in page:
                yield owner_in(document)
        async for page in self._users.pages({"tenant": tenant}, by="user_id"):
            for document in page:
                yield owner_in(document)

    async def after(self, tenant: str | None, own_key: str, limit: int, user_id: str | None = None) -> list[Owner]:
        """Users, members and spaces in the order of their own keys. With no tenant, those of every tenant."""
        named = {name: value for name, value in (("tenant", tenant), ("user_id", user_id)) if value}
        query, lists = {"_id": {"$gt": own_key}, **named}, (self._users, self._spaces)
        found = await asyncio.gather(*(one.find(query, sort=[("_id", 1)], limit=limit) for one in lists))
        return sorted((owner_in(d) for page in found for d in page), key=lambda owner: owner.own_key)[:limit]

    async def by_key(self, own_key: str) -> Owner | None:
        document = await self._users.find_one({"_id": own_key}) or await self._spaces.find_one({"_id": own_key})
        return owner_in(document) if document else None

    async def mark_erasing(self, owner: Owner) -> None:
        """The mark goes with the entry, which an erase removes last."""
        await self._list_of(owner).update({"_id": owner.own_key}, {"$set": {"erasing": True}})

    async def remove(self, owner: Owner) -> None:
        await self._list_of(owner).delete(own(owner))
