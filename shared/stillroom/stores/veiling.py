"""Makes stored episodes and summaries follow their owner's withholdings.

There are no locks. Whoever writes an episode reads the withholdings afterwards, and whoever writes a withholding reads
the episodes afterwards, so one of the two always sees the other.
"""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass, field

from stillroom.grouping import grouped
from stillroom.model.messages import StoredMessage
from stillroom.model.owner import Owner
from stillroom.model.withholdings import Withholding
from stillroom.remember.withholding.veil import Veil, last_echo
from stillroom.stores.memories import Memories
from stillroom.stores.messages import Messages
from stillroom.stores.sessions import Summaries
from stillroom.stores.withholdings import Withholdings


@dataclass
class Affected:
    changed: set[str] = field(default_factory=set)
    """The ids of the memories that must be indexed again."""
    sessions: set[tuple[Owner, str]] = field(default_factory=set)
    """Those whose summary was dropped, and must be written again."""

    def add(self, other: "Affected") -> None:
        self.changed |= other.changed
        self.sessions |= other.sessions


def in_force(withholdings: Iterable[Withholding]) -> Veil:
    """A veil in which undone ones count too, to find what they had reached."""
    return Veil(one.model_copy(update={"undone": False}) for one in withholdings)


class Veiling:
    def __init__(self, messages: Messages, memories: Memories, summaries: Summaries, kept: Withholdings) -> None:
        self._messages, self._memories, self._summaries, self._withholdings = messages, memories, summaries, kept

    async def veil_new(self, messages: Sequence[StoredMessage]) -> set[str]:
        """Call it after storing these messages' episodes. Returns the ids of those that it changed."""
        veils = {owner: Veil(w) for owner, w in (await self._withholdings.of({m.owner for m in messages})).items()}
        return await self.veil([m for m in messages if m.owner in veils and veils[m.owner].hidden(m, "episode")])

    async def veil(self, messages: Sequence[StoredMessage], *, everything: bool = False) -> set[str]:
        """Veil these messages' episodes, or bring them back. With `everything`, all count as changed."""
        changed: set[str] = set()
        by_key, owners = {message.key: message for message in messages}, {message.owner for message in messages}
        while by_key:
            episodes = await self._memories.episodes_of({key: message.owner for key, message in by_key.items()})
            withholdings = await self._withholdings.of(owners)
            veils = {owner: Veil(withholdings.get(owner, ())) for owner in owners}
            pairs = [(old, veils[old.owner].episode(old, by_key[old.messages[0]])) for old in episodes]
            swaps = [(old, new) for old, new in pairs if old != new]
            changed.update(old.id for old, _ in (pairs if everything else swaps))
            if not swaps:
                break
            await asyncio.gather(*(self._memories.swap(old, new) for old, new in swaps))
        return changed

    async def follow(self, owner: Owner, withholdings: Sequence[Withholding]) -> Affected:
        """Call it after these withholdings were stored, changed or undone."""
        affected, veil = Affected(), in_force(withholdings)
        async for page in self._within_reach(owner, withholdings):
            reached = await asyncio.to_thread(list, (m for m in page if m.memorable and veil.hidden(m)))
            affected.changed |= await self.veil(reached, everything=True)
            for session_id, turns in grouped(reached, lambda message: message.session_id).items():
                if await self._summaries.drop_covering(owner, session_id, min(turn.order for turn in turns)):
                    affected.sessions.add((owner, session_id))
        return affected

    async def _within_reach(
        self, owner: Owner, withholdings: Sequence[Withholding]
    ) -> AsyncIterator[list[StoredMessage]]:
        """Every message, except for staged facts: they are many, and reach only the turns that follow them."""
        if any(one.reason != "staged" for one in withholdings):
            async for page in self._messages.of_owner(owner):
                yield page
            return
        places = grouped(((p, one) for one in withholdings for p in one.places), lambda pair: pair[0].session)
        for session_key, pairs in places.items():
            since, until = min(place.order for place, _ in pairs), max(last_echo(one) for _, one in pairs)
            async for page in self._messages.between(owner, session_key, since, until):
                yield page
