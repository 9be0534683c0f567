"""The few memories of several warm sets that are worth ranking together.

Spaces are held once for all their readers, so a read makes a small corpus of its own.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stillroom.context.clues import best_but_repeats, best_places
from stillroom.context.links import Links
from stillroom.context.revisions import MAY_REVISE
from stillroom.heads.labels import PLACE, TOPIC_PLACES, Needs
from stillroom.recall.corpus import Corpus, Link, Mask, Numbers, Trait
from stillroom.recall.item import Item, Vector
from stillroom.recall.postings import Rows
from stillroom.recall.query import Query

_WORDS_SAY = 0.4
_BY_NEED, _FOR_AN_OVERVIEW, _WITH_NEIGHBOURS = 8, 20, 5
_LEAST_INTENT = 0.2
_LATER_STEPS = 2


class Held(NamedTuple):
    corpus: Corpus
    visible: Mask
    links: Links | None = None
    """For a context, which needs the later words too."""


def shortlist(sets: Sequence[Held], query: Query, vector: Vector, most: int, needs: Needs | None = None) -> list[Item]:
    """The `most` that match best, those that the request may need, and what they cannot be read without."""
    if not (sets := [held for held in sets if held.visible.any()]):
        return []
    visible = np.concatenate([held.visible for held in sets])
    match = np.concatenate([_match(held.corpus, query, vector) for held in sets])
    chosen, seeds = np.zeros(len(visible), bool), np.zeros(len(visible), bool)
    wordings = np.concatenate([held.corpus.links[Link.WORDING] for held in sets])
    best = best_but_repeats(np.where(visible, match, -9), most, wordings)
    chosen[best], seeds[best[: _WITH_NEIGHBOURS if needs else most // 3]] = True, True
    if needs:
        need = np.concatenate([_need(held.corpus, needs) for held in sets])
        wider = needs["gather"] + needs["open"] + needs["profile"] + needs["resume"]
        chosen[best_places(np.where(visible, need + 0.5 * match, -9), int(_BY_NEED + _FOR_AN_OVERVIEW * wider))] = True
    items, start = [], 0
    for held in sets:
        own = slice(start, start := start + len(held.visible))
        rows = _completed(held, chosen[own] & held.visible, seeds[own] & held.visible)
        items += [held.corpus.rows[row] for row in rows.tolist()]
    return items


def _match(corpus: Corpus, query: Query, vector: Vector) -> Numbers:
    places, rows, _ = corpus.postings.find(query.terms)
    shares = np.array(query.idf) / (sum(query.idf) or 1)
    match: Numbers = corpus.vectors @ vector + _WORDS_SAY * np.bincount(rows, shares[places], len(corpus.rows))
    return match


def _need(corpus: Corpus, needs: Needs) -> Numbers:
    traits = corpus.traits
    need = corpus.labels[:, TOPIC_PLACES] @ needs.topics + 0.2 + needs["open"] * corpus.labels[:, PLACE["todo"]]
    if needs["resume"] >= _LEAST_INTENT:
        need += needs["resume"] * traits[Trait.TIME].argsort().argsort() / len(need)
    told: Numbers = need * traits[Trait.WORTH] * (1 - traits[Trait.ASSISTANT]) * (1 - traits[Trait.DOCUMENT])
    return told


def _completed(held: Held, chosen: Mask, seeds: Mask) -> Rows:
    corpus, visible, links = held
    turn, before, traits = corpus.links[Link.MESSAGE], corpus.links[Link.BEFORE], corpus.traits
    wanted = np.zeros(len(corpus.turns), bool)
    wanted[turn[seeds]] = True
    wanted[turn[wanted[before] & (before > 0)]] = True
    wanted[before[seeds]] = wanted[turn[chosen]] = True
    for _ in range(_LATER_STEPS if links else 0):
        rows = wanted[turn] & visible
        if links:
            wanted[turn[(rows[links.earlier] & (links.chances >= MAY_REVISE)).any(axis=1)]] = True
        if np.isfinite(ended := traits[Trait.OUTDATED_AT, rows]).any():
            wanted[turn[np.isin(traits[Trait.TIME], ended)]] = True
    # Of a long turn or text, only its opening passage comes along.
    rows = (wanted[turn] & visible).nonzero()[0]
    return np.array([row for row in rows.tolist() if chosen[row] or not corpus.rows[row].record.passage], np.intp)
