"""Building warm sets from Qdrant, and applying changes to them as deltas."""

import asyncio
from collections.abc import Sequence

from stillroom import metrics
from stillroom.bus.versions import Changes, Versions
from stillroom.erasure.guard import EraseGuard
from stillroom.model.owner import Owner
from stillroom.model.view import View
from stillroom.recall.item import Item
from stillroom.recall.planner import plan
from stillroom.recall.standing import is_standing
from stillroom.recall.stats import Stats
from stillroom.settings import Settings
from stillroom.stores.database import Database
from stillroom.stores.vectors import VectorStore
from stillroom.stores.warm import WarmMark, WarmSets, WarmState
from stillroom_warmup.intents import intents

_SCANNED_CAPS = 10
"""A plan chooses among this many times the cap of a user's newest memories, and their standing facts."""
_MOST_DRIFT = 0.25
_LAST_TURNS = 6
_MOST_STANDING = 100


class WarmSetKeeper:
    def __init__(
        self,
        sets: WarmSets,
        versions: Versions,
        vectors: VectorStore,
        database: Database,
        guard: EraseGuard,
        settings: Settings,
    ) -> None:
        self._sets, self._versions, self._vectors, self._database = sets, versions, vectors, database
        self._guard, self._cap = guard, settings.warm_cap
        self._large_build = asyncio.Lock()

    async def open(self, owner: Owner, session_id: str, *, plan_again: bool) -> None:
        """Make sure that there is a set. A partial one is chosen anew for the session if `plan_again`."""
        found, changes = await asyncio.gather(self._sets.inspect(owner), self._versions.changes(owner))
        if found and changes and found[1].epoch == changes.epoch and (found[1].complete or not plan_again):
            await asyncio.gather(self._sets.prolong(owner), self._versions.prolong(owner))
        else:
            await self._build(owner, session_id)

    async def sync(self, owner: Owner, joining: Sequence[str]) -> tuple[str, int] | None:
        """Apply every logged change to the set, if there is one. Returns the version that reads must now have."""
        if joining and await self._versions.changes(owner):
            await self._versions.begin(owner)  # a new version, so that gateways fetch what joins
        while True:
            found = await self._sets.inspect(owner)
            changes = await self._versions.changes(owner, found[1].version if found else None)
            if changes is None:
                return None
            if not found or found[1].epoch != changes.epoch or (found[1].version == changes.head and not joining):
                return changes.epoch, changes.head
            if await self._apply(owner, *found, changes, joining):
                return changes.epoch, changes.head

    async def _apply(
        self, owner: Owner, mark: WarmMark, state: WarmState, ids: list[str], changes: Changes, joining: Sequence[str]
    ) -> bool:
        """False if the set was built anew or another replica changed it first, and must be looked at again."""
        changed, held = changes.memory_ids, set(ids)
        drift = state.drift + len(changed or ())
        if changed is None or (not state.complete and drift > _MOST_DRIFT * state.counted):
            await self._build(owner, "")
            return False
        items = await self._vectors.fetch(dict.fromkeys({*changed, *set(joining) - held}, owner))
        packed = {i: b"" for i in changed if i in held} | {item.record.id: item.pack() for item in items}
        new = [item.record for item in items if item.record.id not in held]
        pinned = [i for i in ids[: state.pinned] if packed.get(i) != b""] + [r.id for r in new if is_standing(r)]
        rest = [r.id for r in new if not is_standing(r)] + [i for i in ids[state.pinned :] if packed.get(i) != b""]
        ids = pinned + rest
        if len(ids) > self._cap and state.complete:
            await self._build(owner, next((record.session_id for record in new if record.session_id), ""))
            return False
        packed |= dict.fromkeys(ids[self._cap :], b"")
        sizes = {"size": min(len(ids), self._cap), "pinned": min(len(pinned), self._cap // 2)}
        state = state.model_copy(update={"version": changes.head, "drift": drift, **sizes})
        applied = await self._sets.change(owner, mark, state, ids[: self._cap], packed)
        metrics.WARM_UPDATES.labels("delta").inc(applied)
        return applied

    async def _build(self, owner: Owner, session_id: str) -> None:
        epoch, version = await self._versions.begin(owner)
        items = await self._vectors.scan(owner, self._cap + 1)
        counted, stats = len(items), None
        if counted > self._cap:
            async with self._large_build:  # one at a time, for the memory that it takes
                counted, items, stats = await self._choose(owner, session_id)
        items.sort(key=lambda item: not is_standing(item.record))
        pinned = min(sum(is_standing(item.record) for item in items), self._cap // 2)
        state = WarmState(
            epoch=epoch, version=version, complete=stats is None, size=len(items), pinned=pinned, counted=counted
        )
        async with self._guard.warm_set(owner, epoch, lambda _: self._sets.drop(owner)) as write:
            if write.spared:
                await self._sets.build(owner, state, items, stats)
                metrics.WARM_UPDATES.labels("build").inc()

    async def _choose(self, owner: Owner, session_id: str) -> tuple[int, list[Item], bytes | None]:
        newest, standing, wanted = await asyncio.gather(
            self._vectors.scan(owner, self._cap * _SCANNED_CAPS),
            self._vectors.standing(View.recall(owner), _MOST_STANDING),
            self._intents(owner, session_id),
        )
        items = list({item.record.id: item for item in (*newest, *standing)}.values())
        if len(items) <= self._cap:
            return len(items), items, None
        stats = await asyncio.to_thread(Stats.of, items)
        return len(items), await asyncio.to_thread(plan, items, self._cap, wanted, stats), stats.pack()

    async def _intents(self, owner: Owner, session_id: str) -> list[str]:
        if not session_id:
            return []
        session, summary, turns = await asyncio.gather(
            self._database.sessions.get(owner, session_id),
            self._database.summaries.text_for(owner, session_id, None),
            self._database.messages.recent([owner], session_id, None, _LAST_TURNS),
        )
        return await intents(session.title if session else None, summary, [t.text for t in turns if t.memorable])
