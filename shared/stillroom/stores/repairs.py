"""What MongoDB knows of the work that only the bus held, so that it can be done again if the bus loses it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from pymongo import IndexModel

from stillroom.model.fields import now
from stillroom.model.owner import Owner
from stillroom.stores.mongo import Mongo, owned
from stillroom.stores.users import owner_in

MARGIN = timedelta(minutes=5)
"""For clocks that differ, and for the time between a write and the job that follows it."""

_STATE = {"_id": "repair"}


class RepairState(NamedTuple):
    through: datetime
    """All that was stored before this has been extracted and indexed."""
    due: Literal["messages", "memories"] | None
    """What is swept next."""
    since: datetime
    """When that became due."""


class Repairs:
    def __init__(self, mongo: Mongo) -> None:
        self._meta = mongo.collection("meta")
        self._removed = mongo.collection("removals", *map(IndexModel, ("owner", "tenant", "changed_at")))

    async def order(self) -> None:
        """Have a sweep made. The first call ever only starts the count, and no sweep reaches back before it."""
        if await self._meta.insert_new([_STATE | RepairState(now() + MARGIN, None, now())._asdict()]):
            await self._meta.update(_STATE, {"$set": {"due": "messages", "since": now()}})

    async def state(self) -> RepairState | None:
        found = await self._meta.find_one(_STATE)
        return RepairState(*(found[name] for name in RepairState._fields)) if found else None

    async def advance(self, old: RepairState, new: RepairState) -> None:
        """Unless another sweep was ordered meanwhile."""
        if await self._meta.replace(_STATE | old._asdict(), new._asdict()):
            await self._removed.delete({"changed_at": {"$lt": new.through - MARGIN}})

    async def note_removed(self, owner: Owner, memory_ids: Sequence[str]) -> None:
        """For memories that leave no stub, and whose points may still be in Qdrant."""
        if memory_ids:
            document = owned(owner.whole, user_id=owner.whole.user_id, memories=memory_ids, changed_at=now())
            await self._removed.insert_new([document])

    async def removed(self, owner: Owner | None = None) -> dict[object, tuple[Owner, list[str]]]:
        """One owner's notes or everyone's, by the keys that `confirm` takes."""
        query = {"owner": owner.key} if owner else {"changed_at": {"$lte": now() + MARGIN}}
        return {d["_id"]: (owner_in(d), d["memories"]) for d in await self._removed.find(query)}

    async def confirm(self, notes: Sequence[object]) -> None:
        await self._removed.delete({"_id": {"$in": notes}})
