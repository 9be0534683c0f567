"""The last stage: no two places for one thing."""

import re
from collections.abc import Sequence

import numpy as np

from stillroom.model.memories import MemoryRecord
from stillroom.recall.item import Item, Vector
from stillroom.recall.words import words_of
from stillroom.remember.speakers import is_about_its_speaker

_NEAR = 0.9
_FIGURE = re.compile(r"[-+$€£¥]?\d+(?:[.,:/-]\d+)*%?")
_INTERCHANGEABLE = frozenset(words_of("a an the also just really very so too please and oh well actually ok okay"))


def distinct(items: Sequence[Item], vectors: Vector, limit: int) -> list[int]:
    """The places of up to `limit` items to show, of items that are given best first."""
    alike = vectors @ vectors.T > _NEAR
    np.fill_diagonal(alike, False)
    has_twin = set(alike.nonzero()[0].tolist())
    shown: list[int] = []
    shown_as: dict[str, str] = {}
    for place, item in enumerate(items):
        record = item.record
        if any(shown_as.get(message, record.kind) != record.kind for message in record.messages):
            continue
        if place in has_twin and any(alike[place, other] and _repeats(record, items[other].record) for other in shown):
            continue
        shown.append(place)
        if len(shown) == limit:
            break
        for message in record.messages:
            shown_as[message] = record.kind
    return shown


def _repeats(record: MemoryRecord, other: MemoryRecord) -> bool:
    """An embedder barely tells two numbers, two names or a denial apart, so the words must agree as well."""
    if (record.subject, record.event_date, record.key) != (other.subject, other.event_date, other.key):
        return False
    if bool(record.outdated_at) != bool(other.outdated_at):  # or an outdated repeat could hide what holds again
        return False
    if record.owner != other.owner and (is_about_its_speaker(record) or (record.space and other.space != record.space)):
        return False
    return record.text == other.text or _gist(record.text) == _gist(other.text)


def _gist(text: str) -> tuple[list[str], list[str]]:
    return [word for word in words_of(text) if word not in _INTERCHANGEABLE], _FIGURE.findall(text)
