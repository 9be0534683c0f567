"""Marks an episode outdated exactly while a fact that was drawn from it is superseded or reworded."""

import asyncio
from collections.abc import Iterable, Mapping
from datetime import datetime

from stillroom.grouping import grouped
from stillroom.model.memories import MemoryRecord
from stillroom.model.owner import Owner
from stillroom.remember.pipeline import outdated_at
from stillroom.stores.assertions import Assertions
from stillroom.stores.memories import Memories


def endings(facts: Iterable[MemoryRecord]) -> set[tuple[str, datetime | None]]:
    """For each assertion, when its fact was reworded or superseded. Where that differs, episodes must follow."""
    return {
        (assertion, moment)
        for fact in facts
        for moment in [*(old.valid_to for old in fact.earlier), *([fact.valid_to] * (fact.status == "superseded"))]
        for assertion in fact.assertions
    }


async def mark_episodes(
    assertions: Assertions, memories: Memories, message_keys: Mapping[str, Owner], *, report_all: bool
) -> list[MemoryRecord]:
    """For the episodes of these messages. Returns those that changed."""
    changed: list[MemoryRecord] = []
    while message_keys:
        said = await assertions.with_anchors(message_keys)
        facts, _ = await memories.in_slots({assertion.slot: assertion.owner for assertion, _ in said})
        fact_of = {listed: fact for fact in facts for listed in fact.assertions}
        drawn = grouped(((a, fact_of[listed]) for a, listed in said if listed in fact_of), lambda p: p[0].message_key)
        episodes = [episode for episode in await memories.episodes_of(message_keys) if episode.text]
        moments = ((episode, outdated_at(episode, drawn.get(episode.messages[0], ()))) for episode in episodes)
        swaps = [(old, old.model_copy(update={"outdated_at": at})) for old, at in moments if at != old.outdated_at]
        changed += episodes if report_all else [old for old, _ in swaps]
        if not swaps:
            break
        await asyncio.gather(*(memories.swap(old, new) for old, new in swaps))
    return changed
