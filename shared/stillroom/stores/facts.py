"""The facts that are folded from assertions.

There are no locks. Whoever changes a slot folds it, writes the difference, and reads again until there is none. The
last writer therefore always checks its own work, whatever the order in which writers race.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from stillroom.grouping import grouped
from stillroom.model.claims import Assertion
from stillroom.model.memories import MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.model.owner import Owner
from stillroom.model.withholdings import Withholding
from stillroom.remember.pipeline import outdated_at
from stillroom.remember.withholding.facts import FactVeil, Folded, implied_by
from stillroom.stores import withholdings
from stillroom.stores.assertions import Assertions, assertions_in, owner_of
from stillroom.stores.memories import Memories
from stillroom.stores.messages import Messages
from stillroom.stores.mongo import Mongo, among
from stillroom.stores.veiling import Followed, Veiling
from stillroom.stores.withholdings import Withholdings


@dataclass
class Settled:
    facts: dict[str, list[MemoryRecord]] = field(default_factory=lambda: defaultdict(list))
    """By slot."""
    changed: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By slot, the ids of the facts and episodes that must be indexed again."""
    added: int = 0
    """How many facts are new."""
    sessions: set[tuple[Owner, str]] = field(default_factory=set)
    """Those whose summary was dropped, and must be written again."""

    def changed_ids(self) -> list[str]:
        return sorted({memory_id for ids in self.changed.values() for memory_id in ids})

    def followed(self) -> Followed:
        return Followed(set(self.changed_ids()), self.sessions)


class Facts(Assertions):
    def __init__(
        self, mongo: Mongo, messages: Messages, memories: Memories, kept: Withholdings, veiling: Veiling
    ) -> None:
        super().__init__(mongo)
        self._messages, self._memories, self._withholdings, self._veiling = messages, memories, kept, veiling

    async def slots_touched(self, owner: Owner, veil: FactVeil) -> dict[str, Owner]:
        """The slots in which the veil may hide something."""
        return {a.slot: owner async for page in self.of_owner(owner) for a in page if veil.needs_message(a)}

    async def settle(self, slots: Mapping[str, Owner], *, everything: bool = False) -> Settled:
        """Make the stored facts equal to the fold of the stored assertions, less what is withheld.

        With `everything`, all that the slots hold counts as changed: an interrupted try may have changed any of it.
        """
        settled = Settled()
        moved: dict[str, set[str]] = defaultdict(set)  # message key -> slots in which a fact of it opened or closed
        reached = await self._reached_from(slots)
        slots = {**slots, **{other: slots[slot] for slot, others in reached.items() for other in others}}
        implied: list[Withholding] = []  # those that were written, as they were before and after
        while slots:
            (folded, kept), (stored, stubs) = await asyncio.gather(self._fold(slots), self._memories.in_slots(slots))
            settled.facts = defaultdict(list, {slot: facts.shown for slot, facts in folded.items()})
            due = await self._implied(folded, kept)
            rewritten = {one.id for one in due}
            implied += [*due, *(one for one in kept if everything or one.id in rewritten)]
            wanted = {fact.id: fact for facts in settled.facts.values() for fact in facts}
            present = {fact.id: fact for fact in stored}
            writes = [fact for fact in wanted.values() if fact.id not in present or _differs(fact, present[fact.id])]
            removals = [fact for fact in stored if fact.id not in wanted]
            settled.added += len(wanted.keys() - present.keys())
            for fact in [*writes, *removals, *(stored if everything else ())]:
                settled.changed[str(fact.slot)].add(fact.id)
                for version in (fact, present.get(fact.id, fact)):
                    for key in version.messages if everything or version.valid_to or version.earlier else ():
                        moved[key].add(str(fact.slot))
            for stub_id, slot in stubs.items() if everything else ():
                settled.changed[slot].add(stub_id)
            if not writes and not removals and not due:
                break
            await self._withholdings.put(due)
            await asyncio.gather(self._memories.put(writes), self._memories.stub({f.id: f.owner for f in removals}))
        await self._follow(implied, settled)
        owners = {key: slots[next(iter(in_slots))] for key, in_slots in moved.items()}
        for episode in await self._date_episodes(owners, everything):
            for slot in moved[episode.messages[0]]:
                settled.changed[slot].add(episode.id)
        for slot, others in reached.items():
            settled.changed[slot].update(*(settled.changed[other] for other in others))
        return settled

    async def _reached_from(self, slots: Mapping[str, Owner]) -> dict[str, set[str]]:
        """For each slot, the others in which its assertions end a fact, or did until they were withdrawn."""
        query = among(slots, "slot") | {"ends": {"$exists": True}}
        endings = await self._collection.find(query, ["slot", "ends"]) if slots else []
        ended = await self.slots_of({key: slots[d["slot"]] for d in endings for key in d["ends"]}) if endings else {}
        reached: dict[str, set[str]] = defaultdict(set)
        for document in endings:
            reached[document["slot"]].update(*(ended.get(key, ()) for key in document["ends"]))
        return reached

    async def _fold(self, slots: Mapping[str, Owner]) -> tuple[dict[str, Folded], list[Withholding]]:
        """Each slot's facts under its owner's veil, and the stored withholdings that follow from these slots."""
        # One query for both, since most users have no withholdings.
        beside = {"coll": withholdings.NAME, "pipeline": [{"$match": withholdings.of_owners(slots.values())}]}
        documents = await self._collection.aggregate([{"$match": among(slots, "slot")}, {"$unionWith": beside}])
        assertions, kept = assertions_in(documents), withholdings.by_owner(documents)
        said_in = {assertion.message_key: slots[assertion.slot] for assertion in assertions}
        endings = assertions_in(await self._collection.find(among(said_in, "ends"), ["body"]))
        veils = {owner: FactVeil(kept.get(owner, ())) for owner in set(slots.values())}
        messages = await self._sources(a for a in (*assertions, *endings) if veils[owner_of(a)].needs_message(a))
        ending = grouped(endings, owner_of)
        folded: dict[str, Folded] = {}
        for owner, own in grouped(assertions, owner_of).items():
            folded |= veils[owner].fold(own, messages, ending.get(owner, ()))
        return folded, [one for of_owner in kept.values() for one in of_owner if one.slot in slots]

    async def _sources(self, assertions: Iterable[Assertion]) -> dict[str, StoredMessage]:
        loaded = await self._messages.load({a.message_key: owner_of(a) for a in assertions})
        return {key: message for key, (message, _) in loaded.items()}

    async def _implied(self, folded: Mapping[str, Folded], kept: Sequence[Withholding]) -> list[Withholding]:
        """What to write so that exactly the facts that are held back have a withholding."""
        wanted = []
        if held := {i: fact.owner for slot in folded.values() for _, fact in slot.held_back for i in fact.assertions}:
            messages = await self._sources(assertions_in(await self._collection.find(among(held), ["body"])))
            beside = await self.of_messages({key: message.owner for key, message in messages.items()})
            wanted = implied_by(
                folded.values(), sorted(beside, key=lambda a: a.id), messages, withholdings.vocabulary()
            )
        present, ids = {one.id: one for one in kept}, {one.id for one in wanted}
        ended = [one.model_copy(update={"undone": True}) for one in kept if one.id not in ids and not one.undone]
        return [*(one for one in wanted if one != present.get(one.id)), *ended]

    async def _follow(self, implied: Sequence[Withholding], settled: Settled) -> None:
        """One that has ended is removed last, so that after a crash it still shows what must come back."""
        for owner, own in grouped(implied, lambda one: one.owner).items():
            followed = await self._veiling.follow(owner, own)
            settled.sessions |= followed.sessions
            for one in own:
                settled.changed[str(one.slot)] |= followed.changed
                if one.undone:
                    await self._withholdings.remove(one)

    async def _date_episodes(self, message_keys: Mapping[str, Owner], everything: bool) -> list[MemoryRecord]:
        """Mark an episode outdated exactly while a fact from it is superseded or reworded. Returns those to index."""
        changed: list[MemoryRecord] = []
        while message_keys:
            records, _ = await self._memories.citing(message_keys)
            closed = defaultdict(list)
            for fact in (record for record in records if record.status == "superseded" or record.earlier):
                for key in fact.messages:
                    closed[key].append(fact)
            episodes, swaps = [record for record in records if record.kind == "episode"], []
            for episode in episodes:
                if (moment := outdated_at(episode, closed[episode.messages[0]])) != episode.outdated_at:
                    swaps.append((episode, episode.model_copy(update={"outdated_at": moment})))
            changed += episodes if everything else [old for old, _ in swaps]
            if not swaps:
                break
            await asyncio.gather(*(self._memories.swap(old, new) for old, new in swaps))
        return changed


def _differs(one: MemoryRecord, other: MemoryRecord) -> bool:
    return one.model_dump_json() != other.model_dump_json()
