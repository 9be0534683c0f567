"""Keeps each session's summary level with what has left its recent window."""

import asyncio
from collections.abc import Collection, Sequence

from stillroom.erasure.guard import EraseGuard
from stillroom.long_work import work_on
from stillroom.model.claims import Summariser
from stillroom.model.messages import StoredMessage
from stillroom.model.owner import Owner
from stillroom.remember.withholding.veil import Veil
from stillroom.settings import Settings
from stillroom.stores.database import Database
from stillroom.stores.sessions import Summary

Scope = tuple[Owner, str, str | None]
"""An owner, a session, and the agent whose private turns are meant, or None for the shared ones."""

_TURNS_AT_ONCE = 100
_MOST_REWRITTEN = 200
"""After a late turn, a summary of up to so many turns is written anew. A longer one only has the turn added."""


class Summarising:
    def __init__(self, database: Database, guard: EraseGuard, summariser: Summariser, settings: Settings) -> None:
        self._messages, self._sessions, self._summaries = database.messages, database.sessions, database.summaries
        self._withholdings, self._guard = database.withholdings, guard
        self._summariser, self._window = summariser, settings.recent_turns
        self._look_again: dict[Scope, bool] = {}

    async def update(self, scopes: Collection[Scope]) -> None:
        """Shared turns also push each agent's private ones out of its window."""
        agents = await self._sessions.private_agents({owner.session_key(name): owner for owner, name, _ in scopes})
        scopes = {*scopes, *((o, name, a) for o, name, _ in scopes for a in agents.get(o.session_key(name), ()))}
        await asyncio.gather(*map(self._update, scopes))

    async def _update(self, scope: Scope) -> None:
        """One batch at a time works on a summary. The others ask it to look again, and do not queue for an LLM."""
        in_hand = scope in self._look_again
        self._look_again[scope] = True
        if in_hand:
            return
        try:
            while self._look_again[scope]:
                self._look_again[scope] = False
                await self._catch_up(scope)
        finally:
            del self._look_again[scope]

    async def add_late(self, turns: Sequence[StoredMessage]) -> None:
        """They share a scope."""
        scope = (turns[0].owner, turns[0].session_id, turns[0].private_to)
        old = await self._summaries.get(*scope)
        if old.covered > _MOST_REWRITTEN and (passed := [turn for turn in turns if turn.order < old.through]):
            await self._extend(scope, old, passed, old.through)

    async def _catch_up(self, scope: Scope) -> None:
        if not await self._messages.left_window(*scope, self._window, "", 1):
            return
        while True:
            old = await self._summaries.get(*scope)
            if (
                0 < old.covered <= _MOST_REWRITTEN
                and await self._messages.count_through(*scope, old.through) != old.covered
            ):
                await self._summaries.drop(*scope)
                continue
            left = await self._messages.left_window(*scope, self._window, old.through, _TURNS_AT_ONCE)
            if len(left) < (self._summariser.stride if old.through else 1):
                return
            if await self._extend(scope, old, [turn for _, turn in left], left[-1][0]) and len(left) < _TURNS_AT_ONCE:
                return

    async def _extend(self, scope: Scope, old: Summary, turns: Sequence[StoredMessage], through: str) -> bool:
        """False if the summary, the turns or what is withheld of them changed meanwhile."""
        veiled = await self._veiled(scope[0], turns)
        new = Summary(await self._summariser.summarise(old.text, veiled), through, old.covered + len(turns))
        async with self._guard.derived_from(turns, lambda _: self._summaries.drop(*scope)) as write:
            written = not write.erased and await self._summaries.swap(*scope, old, new)
        if written and await self._veiled(scope[0], turns) != veiled:
            await self._summaries.drop(*scope)
            return False
        return written and not write.erased

    async def _veiled(self, owner: Owner, turns: Sequence[StoredMessage]) -> list[StoredMessage]:
        veil = Veil(await self._withholdings.all(owner))
        return await work_on((turn.text for turn in turns), lambda: [*map(veil.turn, turns)])
