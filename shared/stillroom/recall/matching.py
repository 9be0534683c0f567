"""The first stage: how well every memory and every turn matches, and which are worth a closer look."""

from operator import mul
from typing import NamedTuple

import numpy as np

from stillroom.recall.corpus import ROW_MASK, Corpus, Link, Mask, Numbers, Trait
from stillroom.recall.item import Vector
from stillroom.recall.postings import Rows
from stillroom.recall.query import Query
from stillroom.recall.repeats import first_few
from stillroom.recall.stats import on_grid
from stillroom.recall.successors import successors
from stillroom.recall.terms import LENGTH_PENALTY, SATURATION
from stillroom.recall.turns import WORDS_SAY, Turns, sort_keys, turns_of

_CENTRE_PRIOR = 20
_CENTRING = 0.5
_LEAST_SPREAD = 0.2
_LEAST_WORDS = 0.33
"""The best match by words counts in full only if it holds most of the query, so one chance word counts for little."""
_ENOUGH_TERMS = 4
"""No memory holds most of a long query, so this many of its terms are enough."""
_RARE_HOLDERS, _LONG_PASSAGE = 2, 240
_SAME_TEXT = 0.96
_MOST = 1.5
_TOLD_WITHIN_DAYS = 7
_BITS = (np.arange(256) >> np.arange(8)[:, None] & 1).astype(np.float64)


class Meaning(NamedTuple):
    scores: Numbers
    """By row: the cosine, from 0 for the user's average memory to 1 for the best, so any embedder is on one scale."""
    echo: int
    """The turn that says just what the query does, or -1. It is the query itself, stored, and sets no scale."""
    missing: bool
    """There are no vectors, because the embedder or the vector store is down."""


class Words(NamedTuple):
    scores: Numbers
    """By row: BM25, as a share of the best."""
    places: Rows
    rows: Rows
    """With `places`, where the query's terms occur: one entry for each term and row."""
    shares: Numbers
    """For each of the query's terms, its share of their IDF."""

    def share(self, holds: Rows) -> Numbers:
        """The share of the query's IDF that each set of its terms has. A set is a bit for each term."""
        total = np.zeros(holds.shape)
        for start in range(0, len(self.shares), 8):
            eight = self.shares[start : start + 8]
            total += (eight @ _BITS[: len(eight)])[holds >> start & 255]
        return total


class Match(NamedTuple):
    """Everything that later stages know of one query against one corpus."""

    corpus: Corpus
    query: Query
    vector: Vector
    visible: Mask
    meaning: Meaning
    words: Words
    own: Numbers
    """By row: meaning and words together."""
    successors: list[tuple[int, int, float]]
    turns: Turns
    speaker: Numbers
    """By row: 1 for the first speaker that the query names, a half for others that it names."""
    period: Numbers
    """By row: 1 inside a period that the query names, and fading over the days after it, when people tell of it."""


def match_of(corpus: Corpus, query: Query, vector: Vector, visible: Mask) -> Match:
    """Rows that are not `visible` are put in turn 0, which scores nothing, so they sway no other row."""
    turn = corpus.links[Link.TURN] * visible
    meaning = _meaning(corpus, vector, visible, turn)
    words = _words(corpus, query, visible, visible & (turn != meaning.echo))
    long = visible & (corpus.traits[Trait.CHARACTERS] > _LONG_PASSAGE)
    np.maximum(meaning.scores, _rare_words(query, words), out=meaning.scores, where=long)
    inherited = successors(corpus, visible, meaning.scores + WORDS_SAY * words.scores)
    for successor, old, share in inherited:
        for scores in (meaning.scores, words.scores):
            scores[successor] = max(scores[successor], share * scores[old])
    own = meaning.scores + WORDS_SAY * words.scores
    turns = turns_of(corpus, turn, meaning.scores, words.scores, (words.rows, words.places))
    speaker, period = _named_speaker(corpus, query), _period(corpus, query)
    return Match(corpus, query, on_grid(vector), visible, meaning, words, own, inherited, turns, speaker, period)


def promise_of(match: Match) -> Numbers:
    """By row, a first guess at its score that uses no fitted weight."""
    turns, traits = match.turns, match.corpus.traits
    around = np.maximum(turns.own[turns.near[0]], turns.own[turns.near[1]])
    promise: Numbers = match.own + 0.5 * around[turns.of_row] + 0.4 * match.speaker + 0.7 * match.period
    promise -= 0.4 * (1 - match.corpus.stats.peers) * (not match.query.asks_assistant) * traits[Trait.ASSISTANT]
    return promise


def candidates(match: Match, most: int) -> Rows:
    """The most promising rows, in an order that does not depend on insertion."""
    turns, traits = match.turns, match.corpus.traits
    leads = turns.leader[turns.of_row] == np.arange(len(turns.of_row))
    # A turn is shown either by its facts or by its passages, and a document by its best passage.
    further = ((traits[Trait.FACT] > 0) == turns.by_fact[turns.of_row]) & (traits[Trait.EXPLICIT] == 0)
    keys = -sort_keys(match.corpus, promise_of(match) + 0.4 * leads)[match.visible & (leads | further)]
    keys.sort()
    best: Rows = -keys & ROW_MASK
    wordings = match.corpus.links[Link.WORDING]
    return (best if first_few(wordings[best[:most]]).all() else best[first_few(wordings[best])])[:most]


def share_seen(match: Match) -> float:
    """The share of all holders of the query's terms that are in this corpus. The rarest terms count most."""
    query = match.query
    if len(match.corpus) >= match.corpus.stats.count:
        return 1.0
    here = np.bincount(match.words.places, minlength=len(query.terms)).tolist()
    says = [idf / max(holders, 1) ** 0.5 for idf, holders in zip(query.idf, query.holders, strict=True)]
    parts = (min(count / max(holders, 1), 1) for count, holders in zip(here, query.holders, strict=True))
    return float(sum(map(mul, says, parts)) / (sum(says) or 1))


def _meaning(corpus: Corpus, vector: Vector, visible: Mask, turn: Rows) -> Meaning:
    # Taking away part of the centre marks down the memories that resemble everything.
    direction = on_grid(vector - np.float32(_CENTRING) * corpus.stats.centre(len(vector), _CENTRE_PRIOR))
    cosines = (corpus.vectors @ direction).astype(np.float64)
    mean = float(corpus.stats.centre(len(vector)) @ direction)
    nearest = np.where(visible, cosines, -2.0).argmax()
    best, cosine, echo = cosines[nearest], corpus.vectors[nearest] @ on_grid(vector), -1
    if cosine > _SAME_TEXT and not corpus.traits[Trait.EXPLICIT][nearest]:
        echo = int(turn[nearest])
        best = cosines.max(where=visible & (turn != echo), initial=-2.0)
    scores = (cosines - mean) * (bool(cosine) / max(best - mean, _LEAST_SPREAD))
    return Meaning(np.minimum(np.maximum(scores, -1.0), _MOST), echo, not cosine)


def _words(corpus: Corpus, query: Query, visible: Mask, scaling: Mask) -> Words:
    places, rows, counts = corpus.postings.find(query.terms)
    shares = np.array(query.idf) / (sum(query.idf) + query.unmatched or 1)
    slope = SATURATION * LENGTH_PENALTY * max(corpus.stats.count, 1) / max(corpus.stats.length, 1)
    damping = corpus.traits[Trait.TERMS][rows] * slope + SATURATION * (1 - LENGTH_PENALTY)
    scores = np.bincount(rows, shares[places] * counts / (counts + damping), len(visible)) * visible
    least = _LEAST_WORDS * min(_ENOUGH_TERMS / max(len(query.terms), 1), 1)
    return Words(np.minimum(scores / max((scores * scaling).max(), least), _MOST), places, rows, shares)


def _rare_words(query: Query, words: Words) -> Numbers:
    """By row, the least that its meaning counts. A long passage's vector barely shows one rare word."""
    is_rare = np.array(query.holders) <= _RARE_HOLDERS
    share = np.bincount(words.rows, (words.shares * is_rare)[words.places], len(words.scores))
    return np.where(share >= 0.5, _MOST * share, -1.0)


def _named_speaker(corpus: Corpus, query: Query) -> Numbers:
    named = np.zeros(len(corpus.speakers))
    for place, name in enumerate(query.speakers):
        if number := corpus.speakers.get(name):
            named[number] = 0.5 if place else 1.0
    by_row: Numbers = named[corpus.links[Link.SPEAKER]]
    return by_row


def _period(corpus: Corpus, query: Query) -> Numbers:
    nearness = np.zeros(len(corpus.rows))
    for first, last in query.periods:
        days = corpus.links[Link.DAY : Link.EVENT_DAY + 1]
        away = np.maximum(np.maximum(3 * (first.toordinal() - days), days - last.toordinal()), 0).min(axis=0)
        nearness = np.maximum(nearness, 0.5 ** (np.minimum(away, 365) / _TOLD_WITHIN_DAYS * 2))
    return nearness
