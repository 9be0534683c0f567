"""Removes messages and users from MongoDB, with all that derives from them. Each step is safe to repeat."""

from collections.abc import Sequence

from stillroom.bus.publishing import Producer
from stillroom.bus.wire import Job
from stillroom.erasure.tombstones import Scope, Tombstones
from stillroom.model.api import Erased
from stillroom.model.messages import StoredMessage
from stillroom.model.owner import Owner
from stillroom.model.view import View
from stillroom.stores.database import Database
from stillroom.stores.mongo import Document, own
from stillroom.stores.passages import settle_passages

# In the order of erasing: a worker that finds its source gone undoes its own write, so sources go first.
_CORE = ("messages", "assertions", "memories", "summaries", "sessions")
_SPARED = ("users", "spaces", "meta", "keys", "tenant_policies", "harvest_marks", "tombstones", "changes")
_KEYS_AT_ONCE = 500


class Purge:
    def __init__(self, database: Database, producer: Producer) -> None:
        self._database, self._producer = database, producer

    async def messages(
        self,
        job: Job,
        session_key: str,
        keys: Sequence[str],
        total: Erased,
        *,
        noting: bool = True,
        tidying: bool = True,
    ) -> list[str]:
        """Adds to `total`. Returns the receipts that are ready once Qdrant and the warm set have followed."""
        database, owner, receipts = self._database, job.owner, []
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            some = keys[start : start + _KEYS_AT_ONCE]
            gone = await self._blank(owner, session_key, some, total)
            if noting:
                await database.repairs.note_removed(owner, gone)
            receipts.append(await self._producer.index(job, gone))
            # The stubs go last: until the index has been told, they show a repeat what there was.
            await database.facts.remove_messages(owner, some)
            await database.memories.remove_stubs(owner, some)
            await database.messages.remove(owner, some)
        if tidying:
            await self.if_empty(owner, session_key)
        return receipts

    async def _blank(self, owner: Owner, session_key: str, keys: Sequence[str], total: Erased) -> list[str]:
        """Removes the text, and leaves stubs. Returns the ids to index again."""
        database, refs = self._database, dict.fromkeys(keys, owner)
        total.messages += await database.messages.blank(owner, keys)
        await database.facts.hand_on_edits(refs)
        await database.facts.withdraw_messages(owner, keys)
        records, stubs = await database.memories.citing(refs)
        gone = [*(record.id for record in records if record.kind == "episode"), *stubs]
        await database.memories.stub(dict.fromkeys(gone, owner))  # a withheld episode must not come back
        slots = {slot: owner for of_message in (await database.facts.slots_of(refs)).values() for slot in of_message}
        settled = await database.facts.settle(slots, everything=True)
        await database.summaries.drop_all(owner, session_key)
        total.memories += sum(refs.keys() >= set(record.messages) for record in records)
        return sorted({*gone, *settled.affected().changed})

    async def undo(self, messages: Sequence[StoredMessage]) -> None:
        """Take back what was written for messages that an erase has overtaken. A newer one with the same id stays."""
        there = await self._database.messages.load({message.key: message.owner for message in messages})
        for message in messages:
            if message.key not in there or there[message.key][0].entry_id == message.entry_id:
                # No note: it would outlast the erase, which clears the index itself.
                await self.messages(Job(message.owner), message.session_key, [message.key], Erased(), noting=False)

    async def written(self, job: Job, memory_id: str, *, noting: bool = False) -> str:
        """Remove a memory that a caller wrote. Returns a receipt."""
        await self._database.memories.stub({memory_id: job.owner})
        gone = await settle_passages(self._database.memories, job.owner, memory_id)
        if noting:
            await self._database.repairs.note_removed(job.owner, gone)
        return await self._producer.index(job, gone)

    async def all_written(self, job: Job, session_id: str | None, total: Erased) -> list[str]:
        """Remove the memories that were written under a session, or with None all the owner's. Returns receipts."""
        facts = await self._database.memories.page(View.listing(job.owner, kind="fact", session_id=session_id))
        written = [fact for fact in facts if fact.origin == "explicit"]
        total.memories += len(written)
        receipts = [await self.written(job, fact.id, noting=True) for fact in written if fact.passages]
        if short := [fact.id for fact in written if not fact.passages]:
            await self._database.repairs.note_removed(job.owner, short)
            await self._database.memories.stub(dict.fromkeys(short, job.owner))
            receipts.append(await self._producer.index(job, short))
        return receipts

    async def if_empty(self, owner: Owner, session_key: str) -> None:
        """Remove a session that has no messages left, and a user, member or space that then has nothing."""
        database = self._database
        if not await database.messages.keys_in(owner, session_key, limit=1):
            await database.sessions.remove(owner, session_key)
            if await database.sessions.page(owner, None, 1) or await database.memories.count(owner):
                return
            await database.withholdings.remove_all(owner)
            await database.memories.remove_leading_stubs(owner)
            if owner.space or not await database.users.spaces(owner, limit=1):
                await database.users.remove(owner)
            for wider in (owner.whole, owner.person) if owner.is_member else ():
                await self.if_empty(wider, "")

    async def owner(self, owner: Owner, total: Erased) -> None:
        """All but their entry in the list of users or spaces."""
        total.memories += await self._database.memories.count(owner)
        await self.beside(own(owner))
        for name in _CORE:
            deleted = await self._database.mongo.collection(name).delete(own(owner))
            total.messages += deleted if name == "messages" else 0

    async def beside(self, query: Document, only: str | None = None) -> None:
        """Traces, feedback and whatever else features keep, found by the fields that all documents carry."""
        for name in [only] if only else await self._database.mongo.names():
            if name not in (*_CORE, *_SPARED):
                await self._database.mongo.collection(name).delete(query)

    async def queries(self, owner: Owner, tombstones: Tombstones) -> None:
        """Any of a user's traced queries may quote what was erased, deleted or forgotten, in whichever session."""
        await tombstones.mark(Scope.of_queries(owner))  # for the traces that a gateway has not written yet
        query = {"owner": owner.person.key, "query": {"$ne": None}}
        await self._database.mongo.collection("traces").update(query, {"$set": {"query": None}})
