"""A labelled history as other applications would hold it. The public sets all have many short sessions of chat."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from stillroom.learning.training.cases import ContextCase
from stillroom.model.memories import DOCUMENT
from stillroom.recall.item import Item
from stillroom.recall.labelling import packed_labels

_SHORTEST_DOCUMENT = 300
_OVERVIEWS = ("resume", "open")


def reshaped(cases: Sequence[ContextCase], share: float, chance: random.Random) -> Iterator[tuple[str, ContextCase]]:
    """About that share of the cases in each shape, with the shape's name."""
    for case in cases:
        if case.question.category not in _OVERVIEWS and chance.random() < share:
            yield "in one long session", in_one_session(case)
            yield "as written memories", as_written(case, chance)


def in_one_session(case: ContextCase) -> ContextCase:
    live = case.request.session_id or "only"
    items = [replace(item, record=item.record.model_copy(update={"session_id": live})) for item in case.rows]
    return ContextCase(items, replace(case.request, session_id=live), case.question)


def as_written(case: ContextCase, chance: random.Random) -> ContextCase:
    """Of all sessions or of some, only the facts are left, as written memories, and long answers as documents."""
    share, sessions = chance.choice((1, 1, 0.3)), dict.fromkeys(item.record.session_id for item in case.rows)
    chosen = {name for name in sessions if name != case.request.session_id and chance.random() < share}
    with_documents, items = chance.random() < 0.5, []
    for item in case.rows:
        record = item.record
        if record.session_id not in chosen:
            items.append(item)
        elif record.kind == "fact":
            items.append(_written(item, "note"))
        elif with_documents and record.role == "assistant" and len(record.text) >= _SHORTEST_DOCUMENT:
            items.append(_written(item, DOCUMENT))
    return replace(case, items=items)


def _written(item: Item, type: str) -> Item:
    """It keeps its sources, by which it is labelled."""
    placed: dict[str, object] = {"session_id": None, "messages": [], "follows": [], "speaker": None, "passage": None}
    record = item.record.model_copy(
        update=placed | {"role": "user", "kind": "fact", "origin": "explicit", "type": type}
    )
    if type != DOCUMENT:
        return replace(item, record=record)
    chances = np.frombuffer(item.labels or b"", np.uint8).astype(np.float32) / np.float32(255)
    return replace(item, record=record, labels=packed_labels(record, chances))
