"""Deleting one memory. Its message stays, so what an extracted memory says is withheld from all the others."""

from dataclasses import dataclass

from stillroom.bus.indexer import Indexer
from stillroom.bus.wire import Job
from stillroom.erasure.eraser import Eraser
from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.tombstones import Scope
from stillroom.model.fields import now
from stillroom.model.memories import MemoryRecord
from stillroom.model.withholdings import Withholding
from stillroom.remember.withholding.facts import deletion_id, withholding_of, withholding_of_passages
from stillroom.remember.withholding.veil import passage_of
from stillroom.stores.database import Database
from stillroom.stores.passages import settle_passages
from stillroom.stores.veiling import Affected
from stillroom.stores.withholdings import vocabulary
from stillroom_gateway.memories.lookup import as_its_owner, found


@dataclass(frozen=True)
class MemoryDeleter:
    database: Database
    guard: EraseGuard
    eraser: Eraser
    indexer: Indexer

    async def delete(self, job: Job, memory_id: str, *, episodes: bool) -> MemoryRecord | None:
        """None if it was deleted already. What an interrupted delete left undone is then finished."""
        database, owner, began = self.database, job.owner, now()
        await self.indexer.producer.ping()
        memory_id = await database.memories.current_id(owner, memory_id)
        record = await database.memories.get(owner, memory_id)
        if record is None and (stub := await database.memories.stub_of(owner, memory_id)):
            slot = stub.get("slot") if stub.get("messages") else None
        else:
            job = as_its_owner(job, record := found(record))
            owner = job.owner
            if new := await self.withholding_for(record, episodes=episodes):
                async with self.guard.request(Scope.of(owner), lambda: database.withholdings.remove(new), began):
                    await database.withholdings.put([new])
            await (database.facts.withdraw(record) if record.slot else database.memories.stub({memory_id: owner}))
            slot = record.slot
        if slot:
            affected = (await database.facts.settle({slot: owner}, everything=True)).affected()
        else:
            affected = Affected(set(await settle_passages(database.memories, owner, memory_id)))
        if withholding := await database.withholdings.get(owner, deletion_id(memory_id)):
            affected.add(await database.apply_withholdings(withholding.owner, [withholding], everything=record is None))
        await self.indexer.update(job, affected)
        await self.eraser.blank_queries(owner)
        return record

    async def withholding_for(self, memory: MemoryRecord, *, episodes: bool) -> Withholding | None:
        if memory.origin == "explicit":
            return None
        own = await self.database.facts.of_fact(memory) if memory.slot else []
        keys = dict.fromkeys([*memory.messages, *(assertion.message_key for assertion in own)], memory.owner)
        messages = {key: message for key, (message, _) in (await self.database.messages.load(keys)).items()}
        changes: dict[str, object] = {"id": deletion_id(memory.id), "at": now()}
        if own:
            made = withholding_of("deleted", own, await self.database.facts.of_messages(keys), messages, vocabulary())
            changes |= {} if episodes else {"kinds": ["fact"]}
        elif memory.kind == "episode" and (source := messages.get(memory.messages[0])):
            made = withholding_of_passages(source, list(filter(None, [passage_of(memory, source)])), vocabulary())
        else:
            return None
        return made.model_copy(update=changes)
