"""All that MongoDB holds of users, and the one way in which messages are forgotten."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from stillroom.model.memories import MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.model.owner import Owner
from stillroom.model.withholdings import Withholding
from stillroom.remember.pipeline import TURNS_FOLLOWED, episodes_in
from stillroom.remember.withholding.facts import FactVeil
from stillroom.settings import Settings
from stillroom.stores.facts import Facts
from stillroom.stores.memories import Memories
from stillroom.stores.messages import Messages
from stillroom.stores.mongo import Mongo
from stillroom.stores.runs import Runs
from stillroom.stores.sessions import Sessions, Summaries, Users
from stillroom.stores.veiling import Followed, Veiling, in_force
from stillroom.stores.withholdings import Withholdings

# In the order of erasing: a worker that finds its source gone undoes its own write, so sources go first.
_CORE = ("messages", "assertions", "memories", "summaries", "sessions", "users")
_SPARED = ("meta", "keys", "harvest_marks")
_CHARACTERS_WORTH_A_THREAD = 100_000


@dataclass
class Forgotten:
    messages: int = 0
    memories: int = 0
    changed: set[str] = field(default_factory=set)
    """The ids of the memories that must be indexed again."""


class Record:
    def __init__(self, settings: Settings) -> None:
        self.mongo = Mongo(settings)
        self.messages = Messages(self.mongo)
        self.users = Users(self.mongo)
        self.sessions = Sessions(self.mongo, self.users)
        self.summaries = Summaries(self.mongo)
        self.memories = Memories(self.mongo)
        self.runs = Runs(self.mongo)
        self.withholdings = Withholdings(self.mongo)
        self.veiling = Veiling(self.messages, self.memories, self.summaries, self.withholdings)
        self.facts = Facts(self.mongo, self.messages, self.memories, self.withholdings, self.veiling)

    async def follow(self, owner: Owner, withholdings: Sequence[Withholding], *, everything: bool = False) -> Followed:
        """Bring episodes, facts and summaries level with withholdings that were stored, changed or undone."""
        followed = await self.veiling.follow(owner, withholdings)
        slots = await self.facts.slots_touched(owner, FactVeil(in_force(withholdings).withholdings))
        # An episode that came back may be outdated by now, which only a look at its facts shows.
        everything |= any(one.undone for one in withholdings)
        followed.add((await self.facts.settle(slots, everything=everything)).followed())
        return followed

    async def episodes_in(self, messages: Sequence[StoredMessage]) -> list[MemoryRecord]:
        """The episodes of these stored messages of one session, each linked to the turns before it."""
        memorable = [message for message in messages if message.memorable]
        runs = await self.messages.runs(memorable, TURNS_FOLLOWED)
        # Where runs overlap, the later one reaches further back.
        places = {turn.key: (run, at) for run in runs for at, turn in enumerate(run)}
        episodes = (episode for m in memorable for episode in episodes_in(*places.get(m.key, ([m], 0))))
        # Very long turns would otherwise hold up the worker's heartbeat, and their entries be taken from it.
        if sum(len(message.text) for message in memorable) > _CHARACTERS_WORTH_A_THREAD:
            return await asyncio.to_thread(list, episodes)
        return list(episodes)

    async def _side_collections(self) -> list[str]:
        """Traces, feedback and whatever else features keep, found by the fields that all documents carry."""
        return [name for name in await self.mongo.names() if name not in (*_CORE, *_SPARED)]

    async def forget(self, owner: Owner, session_key: str, keys: Sequence[str], total: Forgotten) -> None:
        """Remove the text of messages and all that derives from them. Safe to repeat until `clear`."""
        refs = dict.fromkeys(keys, owner)
        total.messages += await self.messages.blank(owner, keys)
        await self.facts.withdraw_messages(owner, keys)
        records, stubs = await self.memories.citing(refs)
        episodes = [record.id for record in records if record.kind == "episode"]
        await self.memories.stub(dict.fromkeys([*episodes, *stubs], owner))  # a withheld one must not come back
        slots = {slot: owner for of_message in (await self.facts.slots_of(refs)).values() for slot in of_message}
        settled = await self.facts.settle(slots, everything=True)
        await self.summaries.drop_all(owner, session_key)
        total.memories += sum(set(record.messages) <= set(keys) for record in records)
        total.changed.update(episodes, stubs, settled.changed_ids())

    async def clear(self, owner: Owner, keys: Sequence[str]) -> None:
        """Remove the stubs that `forget` left, once their removal from the index has been asked for."""
        await self.facts.remove_messages(owner, keys)
        await self.memories.remove_stubs(owner, keys)
        await self.messages.remove(owner, keys)

    async def undo(self, messages: Sequence[StoredMessage]) -> set[str]:
        """Take back what was written for messages that an erase has overtaken. Returns the ids to index again."""
        total = Forgotten()
        for message in messages:
            await self.forget(message.owner, message.session_key, [message.key], total)
            await self.clear(message.owner, [message.key])
            await self.prune(message.owner, message.session_key)
        return total.changed

    async def prune(self, owner: Owner, session_key: str) -> None:
        """Remove a session that has no messages left, and a user who then has nothing."""
        if not await self.messages.keys_in(owner, session_key, limit=1):
            await self.sessions.remove(owner, session_key)
            if not await self.sessions.page(owner, None, 1) and not await self.memories.count(owner):
                await self.withholdings.remove_all(owner)
                await self.users.remove(owner)

    async def erase_beside_session(self, owner: Owner, session_key: str, *, only_traces: bool = False) -> None:
        """A trace's query may be any of the session's messages, so erasing one of them takes all its traces."""
        for name in ["traces"] if only_traces else await self._side_collections():
            await self.mongo.collection(name).delete({"owner": owner.key, "session": session_key})

    async def erase_owner(self, owner: Owner, *, keep_user: bool = False) -> Forgotten:
        total = Forgotten(memories=await self.memories.count(owner))
        for name in (*await self._side_collections(), *(_CORE[:-1] if keep_user else _CORE)):
            deleted = await self.mongo.collection(name).delete({"owner": owner.key})
            total.messages += deleted if name == "messages" else 0
        return total

    async def erase_beside_tenant(self, tenant: str) -> None:
        for name in await self._side_collections():
            await self.mongo.collection(name).delete({"tenant": tenant})
