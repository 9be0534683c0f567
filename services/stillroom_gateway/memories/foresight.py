"""What a delete or an approval would do, worked out as the change itself would be, but not stored."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass

from stillroom.model.api import Effects
from stillroom.model.claims import Assertion
from stillroom.model.memories import MemoryRecord
from stillroom.remember.withholding.facts import FactVeil
from stillroom.remember.withholding.veil import Veil
from stillroom.stores.database import Database
from stillroom_gateway.memories.deleting import MemoryDeleter

_MOST = 50


@dataclass(frozen=True)
class Foresight:
    database: Database
    deleter: MemoryDeleter

    async def of_approving(self, fact: MemoryRecord) -> Effects:
        def approved(assertion: Assertion) -> Assertion:
            return (
                assertion.model_copy(update={"verdict": "accepted"}) if assertion.id in fact.assertions else assertion
            )

        return _effects(fact, await self.database.facts.foresee({fact.slot: fact.owner}, approved) if fact.slot else ())

    async def of_deleting(self, memory: MemoryRecord, *, episodes: bool) -> Effects:
        database, owner = self.database, memory.owner
        if (withholding := await self.deleter.withholding_for(memory, episodes=episodes)) is None:
            return Effects()
        slots = await database.facts.slots_touched(owner, FactVeil([withholding]))
        slots |= {memory.slot: owner} if memory.slot else {}
        pairs = await database.facts.foresee(slots, lambda a: None if a.id in memory.assertions else a, [withholding])
        new, veil = Veil([withholding]), Veil([withholding, *await database.withholdings.all(owner)])
        async for page in database.messages.of_owner(owner):
            reached = {m.key: m for m in await asyncio.to_thread(list, (m for m in page if new.hidden(m, "episode")))}
            for old in await database.memories.episodes_of(dict.fromkeys(reached, owner)) if reached else ():
                pairs += [(old, veil.episode(old, reached[old.messages[0]]))] if old.text else []
        return _effects(memory, pairs)


def _effects(changed: MemoryRecord, pairs: Iterable[tuple[MemoryRecord, MemoryRecord | None]]) -> Effects:
    """`pairs` holds memories as they are and as they would be."""
    effects = Effects()
    for old, new in (pair for pair in pairs if pair[0].id != changed.id):
        if new is None or not new.text:
            effects.removed.append(old.public())
        elif {old.status, new.status} == {"active", "superseded"}:
            (effects.restored if new.status == "active" else effects.ended).append(old.public())
        elif new.text != old.text:
            effects.cut.append(new.public())
    return Effects(**{name: memories[:_MOST] for name, memories in effects})
