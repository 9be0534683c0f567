"""Keeps each session's summary level with what has left its recent window."""

import asyncio
from collections.abc import Iterable

from stillroom.model.claims import Summariser
from stillroom.model.owner import Owner
from stillroom.settings import Settings
from stillroom.stores.record import Record
from stillroom.stores.sessions import Summary

_TURNS_AT_ONCE = 100


class Summarising:
    def __init__(self, record: Record, summariser: Summariser, settings: Settings) -> None:
        self._messages, self._summaries = record.messages, record.summaries
        self._summariser, self._window = summariser, settings.recent_turns

    async def update(self, scopes: Iterable[tuple[Owner, str, str | None]]) -> None:
        """Each scope is an owner, a session, and the agent whose private turns are meant or None for the shared."""
        await asyncio.gather(*(self._catch_up(*scope) for scope in scopes))

    async def _catch_up(self, owner: Owner, session_id: str, agent: str | None) -> None:
        scope = (owner, session_id, agent)
        if not await self._messages.left_window(*scope, self._window, "", 1):
            return
        while True:
            old = await self._summaries.get(*scope)
            # A turn that came late or was erased changes the count, and the summary is then written from the start.
            if old.through and await self._messages.count_through(*scope, old.through) != old.covered:
                await self._summaries.drop(*scope)
                continue
            left = await self._messages.left_window(*scope, self._window, old.through, _TURNS_AT_ONCE)
            if len(left) < (self._summariser.stride if old.through else 1):
                return
            turns = [turn for _, turn in left]
            new = Summary(await self._summariser.summarise(old.text, turns), left[-1][0], old.covered + len(left))
            if await self._messages.erased(turns):
                continue
            if await self._summaries.swap(*scope, old, new) and await self._messages.erased(turns):
                await self._summaries.drop(*scope)
            elif len(left) < _TURNS_AT_ONCE:
                return
