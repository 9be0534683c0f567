"""Which memories to keep warm for a user who has more than fit."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

import numpy as np

from stillroom.model.memories import PERSONAL_TYPES
from stillroom.recall.item import Item
from stillroom.recall.query import parse_query
from stillroom.recall.stats import Stats, on_grid

_STANDING_TYPES = PERSONAL_TYPES | {"procedure", "goal", "todo"}
_STANDING_SHARE = 0.25
_NEWEST_SHARE = 0.25
_INTENT_SHARE = 0.4
_MOST_INTENTS = 16
_EXEMPLARS = 5


def plan(items: Sequence[Item], cap: int, intents: Sequence[str], stats: Stats | None) -> list[Item]:
    """Standing facts and open goals, the newest memories, what the intents match, and then more of the newest."""
    if len(items) <= cap:
        return list(items)
    newest = sorted(items, key=_recency, reverse=True)
    current = [item for item in newest if item.record.status == "active"]
    standing = sorted(filter(_stands, current), key=lambda item: -item.record.importance)
    chosen: dict[str, Item] = {}
    for source, share in (
        (standing, _STANDING_SHARE),
        (current, _NEWEST_SHARE),
        (_with_neighbours(_matches(current, intents, stats or Stats.of(items)), current), _INTENT_SHARE),
        (newest, 1.0),
    ):
        fresh = (item for item in source if item.record.id not in chosen)
        for item in islice(fresh, min(int(cap * share), cap - len(chosen))):
            chosen[item.record.id] = item
    return list(chosen.values())


def _recency(item: Item) -> tuple[object, ...]:
    record = item.record
    return record.status == "active", record.valid_from, record.order, record.id


def _stands(item: Item) -> bool:
    record = item.record
    return record.kind == "fact" and (record.type in _STANDING_TYPES or record.origin == "explicit")


def _matches(items: Sequence[Item], intents: Sequence[str], stats: Stats) -> Iterator[Item]:
    """Each intent's matches in turn. With no embedder at hand, its best word matches stand in for its meaning."""
    if not items or not intents:
        return
    terms = np.concatenate([item.terms for item in items])
    lengths = np.array([len(item.terms) for item in items])
    rows = np.arange(len(items)).repeat(lengths)
    vectors = on_grid(np.array([item.vector for item in items]))
    orders = []
    for intent in intents[:_MOST_INTENTS]:
        query = parse_query(intent, stats, items[0].record.valid_from)
        words = np.zeros(len(items))
        for term, idf in zip(*query.sparse, strict=True):
            words[rows[terms == term]] += idf
        words /= np.sqrt(1 + lengths / max(lengths.mean(), 1))
        if words.any():
            best = np.argsort(-words, kind="stable")[:_EXEMPLARS]
            meaning = vectors @ (words[best] @ vectors[best] / words[best].sum()).astype(np.float32)
            orders.append(np.argsort(-(meaning + 0.5 * words / words.max()), kind="stable").tolist())
    for row in chain.from_iterable(zip_longest(*orders)):
        yield items[row]


def _with_neighbours(matches: Iterable[Item], items: Sequence[Item]) -> Iterator[Item]:
    """Each match, then the opening passages of the turns before and after it."""
    turn: dict[str, Item] = {}
    reply: dict[str, Item] = {}
    for item in items:
        record = item.record
        if record.kind == "episode" and record.messages and not record.passage:
            turn[record.messages[0]] = item
            if record.follows:
                reply[record.follows[0]] = item
    for item in matches:
        yield item
        yield from (turn[key] for key in item.record.follows[:1] if key in turn)
        yield from (reply[key] for key in item.record.messages[:1] if key in reply)
