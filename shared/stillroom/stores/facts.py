"""The facts that are folded from assertions.

There are no locks. Whoever changes a slot folds it, writes the difference, and reads again until there is none. The
last writer therefore always checks its own work, whatever the order in which writers race.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import NamedTuple

from stillroom.grouping import grouped
from stillroom.model.claims import Assertion
from stillroom.model.memories import MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.model.owner import Owner
from stillroom.model.withholdings import Withholding
from stillroom.remember.corrections import with_edits
from stillroom.remember.fold import MAX_SOURCES
from stillroom.remember.identity import with_kept_ids
from stillroom.remember.parking import may_stay, to_park
from stillroom.remember.withholding.facts import FactVeil, Folded, implied_by
from stillroom.stores import withholdings
from stillroom.stores.assertions import Assertions, assertions_in
from stillroom.stores.memories import Memories
from stillroom.stores.messages import Messages
from stillroom.stores.mongo import Mongo, among
from stillroom.stores.outdating import endings, mark_episodes
from stillroom.stores.veiling import Affected, Veiling
from stillroom.stores.withholdings import Withholdings

Amendment = Callable[[Assertion], Assertion | None]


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

    def affected(self) -> Affected:
        return Affected(set().union(*self.changed.values()), self.sessions)


class _Fold(NamedTuple):
    slots: dict[str, Folded]
    assertions: dict[str, list[Assertion]]
    """By slot, those that were folded."""
    ended: set[str]
    """The keys of the messages that have a fact which another assertion ends by name."""
    implied: list[Withholding]
    """The stored withholdings that follow from these slots."""


class Facts(Assertions):
    def __init__(
        self, mongo: Mongo, messages: Messages, memories: Memories, kept: Withholdings, veiling: Veiling
    ) -> None:
        super().__init__(mongo)
        self._messages, self._memories, self._withholdings, self._veiling = messages, memories, kept, veiling

    async def slots_touched(self, owner: Owner, veil: FactVeil) -> dict[str, Owner]:
        """The slots in which the veil may hide something."""
        return {a.slot: owner async for page in self.of_owner(owner) for a in page if veil.needs_message(a)}

    async def hand_on_edits(self, message_keys: Mapping[str, Owner]) -> None:
        """Before these messages go. An edit lies with what had been said by then, and must outlast that."""
        edited = {one.id: one for one in await self.of_messages(message_keys) if one.edits}
        facts, _ = await self._memories.in_slots({one.slot: one.owner for one in edited.values()})
        for fact in facts:
            edits = {e.model_dump_json(): e for key in fact.assertions if key in edited for e in edited[key].edits}
            if edits:
                await self.amend(fact, partial(with_edits, [*edits.values()]))

    async def settle(self, slots: Mapping[str, Owner], *, everything: bool = False) -> Settled:
        """Make the stored facts equal to the fold of the stored assertions, less what is withheld.

        With `everything`, all that the slots hold counts as changed: an interrupted try may have changed any of it.
        """
        settled, reached = Settled(), await self._reached_from(slots)
        slots = {**slots, **{other: slots[slot] for slot, others in reached.items() for other in others}}
        whole = set(slots if everything else ())  # the slots that were folded with all their repeats
        moved: dict[str, set[str]] = defaultdict(set)  # by slot, the assertions whose fact ended or came back
        implied: list[Withholding] = []  # those that were written, as they were before and after
        may_park = True
        if whole:
            await self.unpark(slots)
        while slots:
            fold, (stored, stubs) = await asyncio.gather(self._fold(slots), self._memories.in_slots(slots))
            unsound, idle = await self._parking(slots, fold)
            if unsound:
                await self.unpark(unsound)
                whole.update(unsound)
                continue
            shown, merged = with_kept_ids([fact for slot in fold.slots.values() for fact in slot.shown], stored)
            settled.facts = defaultdict(list, grouped(shown, lambda fact: str(fact.slot)))
            due = await self._implied(fold.slots, fold.implied)
            rewritten = {one.id for one in due}
            implied += [*due, *(one for one in fold.implied if everything or one.id in rewritten)]
            wanted, present = {fact.id for fact in shown}, {fact.id: fact for fact in stored}
            writes = [fact for fact in shown if fact.id not in present or _differs(fact, present[fact.id])]
            removals = [fact for fact in stored if fact.id not in wanted]
            settled.added += len(wanted - present.keys())
            for fact in [*writes, *removals, *(stored if everything else ())]:
                settled.changed[str(fact.slot)].add(fact.id)
            for stub_id, slot in stubs.items() if everything else ():
                settled.changed[slot].add(stub_id)
            if not writes and not removals and not due:
                if not (idle and may_park):
                    break
                await self.park(idle)  # only now: facts that join are told by their assertions
                may_park = False
                continue
            were = grouped(stored, lambda fact: fact.slot)
            for slot in slots:
                moved[slot].update(i for i, _ in endings(were.get(slot, ())) ^ endings(settled.facts[slot]))
            await self._withholdings.put(due)
            await self._memories.put(writes)
            await self._memories.stub({fact.id: fact.owner for fact in removals}, leading_to=merged)
        await self._follow(implied, settled)
        behind = await self.messages_behind(
            {slot: owner for slot, owner in slots.items() if slot in whole or moved[slot]},
            {slot: ids for slot, ids in moved.items() if slot not in whole},
        )
        owners = {key: slots[min(in_slots)] for key, in_slots in behind.items()}
        for episode in await mark_episodes(self, self._memories, owners, report_all=everything):
            for slot in behind[episode.messages[0]]:
                settled.changed[slot].add(episode.id)
        for slot, others in reached.items():
            settled.changed[slot].update(*(settled.changed[other] for other in others))
        return settled

    async def rejections_in(self, slots: Mapping[str, Owner]) -> list[Assertion]:
        """Those of the rejected facts that are still there. One that was deleted since can no longer be approved."""
        rejected = [one for one in await self.judged_in(slots) if one.verdict == "rejected"]
        stored, _ = await self._memories.in_slots({one.slot: one.owner for one in rejected})
        shown = {assertion_id for fact in stored for assertion_id in fact.assertions}
        return [one for one in rejected if one.id in shown]

    async def foresee(
        self, slots: Mapping[str, Owner], change: Amendment, more: Sequence[Withholding] = ()
    ) -> list[tuple[MemoryRecord, MemoryRecord | None]]:
        """Each stored fact with what it would become, were its assertions changed and `more` withheld."""
        reached = await self._reached_from(slots)
        slots = {**slots, **{other: slots[slot] for slot, others in reached.items() for other in others}}
        fold, (stored, _) = await asyncio.gather(self._fold(slots, change, more), self._memories.in_slots(slots))
        shown, merged = with_kept_ids([fact for slot in fold.slots.values() for fact in slot.shown], stored)
        by_id = {fact.id: fact for fact in shown}
        return [(fact, by_id.get(fact.id)) for fact in stored if fact.id not in merged]

    async def _parking(
        self, slots: Mapping[str, Owner], fold: _Fold
    ) -> tuple[dict[str, Owner], dict[str, list[Assertion]]]:
        """The slots whose parked repeats now matter, and by anchor the repeats that no longer do."""
        unsound: dict[str, Owner] = {}
        idle: dict[str, list[Assertion]] = {}
        for slot, folded in fold.assertions.items():
            if len(folded) >= MAX_SOURCES:
                facts, parked = fold.slots.get(slot, Folded()).shown, await self.parked_in(slots[slot], slot)
                if not all(may_stay(span, facts, folded) for span in parked):
                    unsound[slot] = slots[slot]
                for fact in facts:
                    idle |= to_park(fact, folded, {span.anchor for span in parked}, fold.ended)
        return unsound, idle

    async def _reached_from(self, slots: Mapping[str, Owner]) -> dict[str, set[str]]:
        """For each slot, the others in which its assertions end a fact, or did until they were withdrawn."""
        query = among(slots, "slot") | {"parked": None, "ends": {"$exists": True}}
        naming = await self._collection.find(query, ["slot", "ends"]) if slots else []
        ended = await self.slots_of({key: slots[d["slot"]] for d in naming for key in d["ends"]}) if naming else {}
        reached: dict[str, set[str]] = defaultdict(set)
        for document in naming:
            reached[document["slot"]].update(*(ended.get(key, ()) for key in document["ends"]))
        return reached

    async def _fold(
        self, slots: Mapping[str, Owner], change: Amendment = lambda a: a, more: Sequence[Withholding] = ()
    ) -> _Fold:
        """Each slot's facts under its owner's veil."""
        # One query for both, since most users have no withholdings.
        beside = {"coll": withholdings.NAME, "pipeline": [{"$match": withholdings.of_owners(slots.values())}]}
        documents = await self._collection.aggregate(
            [{"$match": among(slots, "slot") | {"parked": None}}, {"$unionWith": beside}]
        )
        assertions, kept = [*filter(None, map(change, assertions_in(documents)))], withholdings.by_owner(documents)
        said_in = {assertion.message_key: slots[assertion.slot] for assertion in assertions}
        naming = assertions_in(await self._collection.find(among(said_in, "ends"), ["body"]))
        naming = [*filter(None, map(change, naming))]
        # The members of a space share slots, so they are folded together.
        together = grouped(chain(*kept.values(), more), lambda one: one.owner.whole)
        veils = {owner.whole: FactVeil(together.get(owner.whole, ())) for owner in set(slots.values())}
        messages = await self._sources(a for a in (*assertions, *naming) if veils[a.owner.whole].needs_message(a))
        ending = grouped(naming, lambda a: a.owner.whole)
        folded: dict[str, Folded] = {}
        for owner, own in grouped(assertions, lambda a: a.owner.whole).items():
            folded |= veils[owner].fold(own, messages, ending.get(owner, ()))
        ended = {key for assertion in naming for key in assertion.ended_messages}
        implied = [one for of_owner in kept.values() for one in of_owner if one.slot in slots]
        return _Fold(folded, grouped(assertions, lambda a: a.slot), ended, implied)

    async def _sources(self, assertions: Iterable[Assertion]) -> dict[str, StoredMessage]:
        loaded = await self._messages.load({a.message_key: a.owner for a in assertions})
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
            affected = await self._veiling.follow(owner, own)
            settled.sessions |= affected.sessions
            for one in own:
                settled.changed[str(one.slot)] |= affected.changed
                if one.undone:
                    await self._withholdings.remove(one)


def _differs(one: MemoryRecord, other: MemoryRecord) -> bool:
    return one.model_dump_json() != other.model_dump_json()
