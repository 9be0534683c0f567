"""Reasons for which a turn may help although it does not resemble the request. Each is a number for every place."""

from typing import NamedTuple

import numpy as np

from stillroom.context.request import UserRequest
from stillroom.context.timeline import Timeline
from stillroom.heads.labels import TOPIC_PLACES
from stillroom.heads.words import Vocabulary
from stillroom.recall.corpus import Numbers
from stillroom.recall.matching import Match
from stillroom.recall.postings import Rows
from stillroom.recall.repeats import first_few
from stillroom.recall.words import word_terms, words_of

_SEEDS = 5
_SHARPNESS = 5.0
_REPLY_STEPS = np.arange(1, 8)
_FADING = 0.85
_READ_FOR_NAMES = 400
_MOST_NAMES = 8


class Clues(NamedTuple):
    seeds: Rows
    """The places of the few best matches, from which the clues below start."""
    seed_weights: Numbers
    """1 for the best."""
    needed: Numbers
    """It is on a topic that the request needs."""
    answer: Numbers
    """It comes in the few turns after a seed."""
    name: Numbers
    """It shares a name or another rare word with a seed."""


def clues_of(match: Match, line: Timeline, request: UserRequest, vocabulary: Vocabulary) -> Clues:
    needed = line.labels[:, TOPIC_PLACES] @ request.needs.topics
    promise = match.turns.own[line.turn] + 0.5 * line.content + 0.3 * needed * line.worth - 0.3 * line.assistant
    seeds = best_places(promise, _SEEDS)
    weights = np.exp(_SHARPNESS * (promise[seeds] - promise[seeds[0]]))
    replies, same_session = line.shifted(seeds, _REPLY_STEPS)
    answer = np.zeros(len(line.turn))
    np.maximum.at(answer, replies, same_session * weights * _FADING ** (_REPLY_STEPS[:, None] - 1))
    name = _shared_names(match, line, seeds, weights, vocabulary)
    return Clues(seeds, weights, needed.astype(np.float64), answer, name)


def best_places(scores: Numbers, most: int) -> Rows:
    """Best first, and of equals the later. Rounding keeps the order the same on every route."""
    keys = np.rint(scores * -1e5).astype(np.intp) * len(scores) - np.arange(len(scores))
    if most < len(keys):
        keys = np.partition(keys, most)[:most]
    best: Rows = -np.sort(keys) % max(len(scores), 1)
    return best


def best_but_repeats(scores: Numbers, most: int, wordings: Rows) -> Rows:
    """As `best_places`, with only a few places for any one wording."""
    if first_few(wordings[best := best_places(scores, most)]).all():
        return best
    best = best_places(scores, len(scores))
    return best[first_few(wordings[best])][:most]


def names_in(text: str, vocabulary: Vocabulary) -> list[int]:
    """The terms of the words that are not everyday English. Capitals would not do, since chat has few."""
    words = (word for word in dict.fromkeys(words_of(text[:_READ_FOR_NAMES])) if len(word) > 2 and not word.isdigit())
    return [term for word in words if not vocabulary.is_common(word) for term in word_terms(word)][:_MOST_NAMES]


def _shared_names(match: Match, line: Timeline, seeds: Rows, weights: Numbers, vocabulary: Vocabulary) -> Numbers:
    corpus = match.corpus
    found = [
        (term, weight, line.turn[seed])
        for seed, weight in zip(seeds.tolist(), weights.tolist(), strict=True)
        for term in names_in(corpus.rows[line.leader[seed]].record.text, vocabulary)
    ]
    by_turn = np.zeros(len(corpus.turns))
    if found:
        terms, says, sources = map(np.array, zip(*found, strict=True))
        which, rows, _ = corpus.postings.find(terms.tolist())
        turns = match.turns.of_row[rows]
        rarity = np.minimum(2 / np.sqrt(np.bincount(which, minlength=len(terms)) + 1), 1)
        np.maximum.at(by_turn, turns, (says * rarity)[which] * (turns != sources[which]))
    by_place: Numbers = by_turn[line.turn]
    return by_place
