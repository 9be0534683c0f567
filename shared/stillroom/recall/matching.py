"""The first stage: how well every memory and every turn matches, and which are worth a closer look."""

from operator import mul
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stillroom.recall.corpus import ROW_MASK, Corpus, Link, Mask, Trait
from stillroom.recall.heirs import heirs
from stillroom.recall.item import Vector
from stillroom.recall.postings import Rows
from stillroom.recall.query import Query
from stillroom.recall.stats import on_grid
from stillroom.recall.terms import LENGTH_PENALTY, SATURATION

Numbers = NDArray[np.float64]

_CENTRE_PRIOR = 20
_CENTRING = 0.5
_LEAST_SPREAD = 0.2
_LEAST_WORDS = 0.33
"""The best match by words counts in full only if it holds most of the query, so one chance word counts for little."""
_ENOUGH_TERMS = 4
"""No memory holds most of a long query, so this many of its terms are enough."""
_SAME_TEXT = 0.96
_MOST = 1.5
_FACT_MARGIN = 0.1
"""A fact that matches nearly as well as its episode is shown instead: it is shorter and known to be current."""
_TOLD_WITHIN_DAYS = 7
_BITS = (np.arange(256) >> np.arange(8)[:, None] & 1).astype(np.float64)


class Held(NamedTuple):
    """Where the query's terms occur: one entry for each term and row."""

    places: Rows
    rows: Rows
    shares: Numbers
    """For each of the query's terms, its share of their IDF."""


class Match:
    """Arrays by row, and by turn: a message with its passages and facts, or an explicit memory with its passages.

    Rows that the view hides are put in turn 0, which scores nothing, so they sway no other row.
    """

    def __init__(self, corpus: Corpus, query: Query, vector: Vector, visible: Mask) -> None:
        count = len(visible)
        self.corpus, self.query, self.visible = corpus, query, visible
        self.links, self.traits = corpus.links[:, :count], corpus.traits[:, :count]
        self.turn = self.links[Link.TURN] * visible
        self.turns, self.peers = len(corpus.turns), corpus.stats.peers
        self.vector = on_grid(vector)
        self.echo = -1
        """The turn that says just what the query does. A context's query is mostly a stored turn, and sets no scale."""
        self._others = visible
        self.meaning = self._meaning(vector)
        self.words, self.held = self._words()
        self.own = self.meaning + 0.6 * self.words
        self.is_fact = self.traits[Trait.FACT] > 0
        self.heirs = heirs(corpus, visible, self.own)
        for heir, old, share in self.heirs:
            for scores in (self.meaning, self.words, self.own):
                scores[heir] = max(scores[heir], share * scores[old])
        self._choose_leaders()
        self._link_turns()
        self.speaker = self._named_speaker()
        self.period = self._period()

    def candidates(self, most: int) -> Rows:
        """The most promising rows, in an order that does not depend on insertion. No fitted weight is used."""
        turn, own = self.turn, self.turn_own
        around = np.maximum(own[self.near[0]], own[self.near[1]])
        leads = self.leader[turn] == np.arange(len(turn))
        promise = self.own + 0.5 * around[turn] + 0.4 * (self.speaker + leads) + 0.7 * self.period
        promise -= 0.4 * (1 - self.peers) * (not self.query.asks_assistant) * self.traits[Trait.ASSISTANT]
        # A turn is shown either by its facts or by its passages, and a document by its best passage.
        further = (self.is_fact == self.by_fact[turn]) & (self.traits[Trait.EXPLICIT] == 0)
        rows = (self.visible & (leads | further)).nonzero()[0]
        keys = -self._keys(promise)[rows]
        if len(keys) > most:
            keys = np.partition(keys, most)[:most]
        keys.sort()
        chosen: Rows = -keys & ROW_MASK
        return chosen

    def share(self, holds: Rows) -> Numbers:
        """The share of the query's IDF that each set of its terms has. A set is a bit for each term."""
        shares, total = self.held.shares, np.zeros(holds.shape)
        for start in range(0, len(shares), 8):
            eight = shares[start : start + 8]
            total += (eight @ _BITS[: len(eight)])[holds >> start & 255]
        return total

    def seen(self) -> float:
        """The share of all holders of the query's terms that are in this corpus. The rarest terms count most."""
        query = self.query
        if len(self.corpus) >= self.corpus.stats.count:
            return 1.0
        here = np.bincount(self.held.places, minlength=len(query.terms)).tolist()
        says = [idf / max(holders, 1) ** 0.5 for idf, holders in zip(query.idf, query.holders, strict=True)]
        parts = (min(count / max(holders, 1), 1) for count, holders in zip(here, query.holders, strict=True))
        return float(sum(map(mul, says, parts)) / (sum(says) or 1))

    def _keys(self, scores: Numbers) -> Rows:
        """Whole numbers that sort by score and then by id, with the row in their low bits."""
        keys: Rows = (scores * 16384 + 262144).astype(np.intp) << 43
        keys |= self.links[Link.TIE]
        return keys

    def _meaning(self, vector: Vector) -> Numbers:
        """Cosine, from 0 for the user's average memory to 1 for the best, so that any embedder is on one scale."""
        stats = self.corpus.stats
        centre = stats.centre(len(vector), _CENTRE_PRIOR)
        # Taking away part of the centre marks down the memories that resemble everything.
        direction = on_grid(vector - np.float32(_CENTRING) * centre)
        cosines = (self.corpus.vectors[: len(self.visible)] @ direction).astype(np.float64)
        mean = float(stats.centre(len(vector)) @ direction)
        nearest = np.where(self.visible, cosines, -2.0).argmax()
        best, cosine = cosines[nearest], self.corpus.vectors[nearest] @ self.vector
        self.words_alone = not cosine
        """There are no vectors, because the embedder or the vector store is down."""
        if cosine > _SAME_TEXT and not self.traits[Trait.EXPLICIT][nearest]:
            self.echo = self.turn[nearest]
            self._others = self.visible & (self.turn != self.echo)
            best = cosines.max(where=self._others, initial=-2.0)
        meaning: Numbers = (cosines - mean) * (bool(cosine) / max(best - mean, _LEAST_SPREAD))
        return np.minimum(np.maximum(meaning, -1.0), _MOST)

    def _words(self) -> tuple[Numbers, Held]:
        """BM25, as a share of the best."""
        query, stats = self.query, self.corpus.stats
        places, rows, counts = self.corpus.postings.find(query.terms)
        idf = np.array(query.idf)
        shares = idf / (sum(query.idf) + query.unmatched or 1)
        slope = SATURATION * LENGTH_PENALTY * max(stats.count, 1) / max(stats.length, 1)
        damping = self.traits[Trait.TERMS][rows] * slope + SATURATION * (1 - LENGTH_PENALTY)
        words = np.bincount(rows, shares[places] * counts / (counts + damping), len(self.visible)) * self.visible
        least = _LEAST_WORDS * min(_ENOUGH_TERMS / max(len(query.terms), 1), 1)
        best = max((words * self._others).max(), least)
        return np.minimum(words / best, _MOST), Held(places, rows, shares)

    def _choose_leaders(self) -> None:
        """Each turn's best passage and best fact. The better of the two leads, and takes the best scores of both."""
        best = np.zeros((2, self.turns), np.intp)
        keys = self._keys(self.own + _FACT_MARGIN * self.is_fact)
        np.maximum.at(best.ravel(), self.turn + self.turns * self.is_fact, keys)
        best[:, 0] = 0
        self.by_fact = best[1] > best[0]
        leading = np.maximum(best[0], best[1])
        self.present = leading > 0
        self.leader = leading & ROW_MASK
        self.body, fact = np.where(best, best, leading) & ROW_MASK
        self.fact = fact
        self.turn_meaning = np.maximum(self.meaning[self.body], self.meaning[fact]) * self.present
        self.turn_words = np.maximum(self.words[self.body], self.words[fact]) * self.present
        self.turn_own = self.turn_meaning + 0.6 * self.turn_words
        self.turn_holds = np.zeros(self.turns, np.intp)
        np.bitwise_or.at(self.turn_holds, self.turn[self.held.rows], 1 << self.held.places)
        self.turn_holds[0] = 0

    def _link_turns(self) -> None:
        """`near` holds each turn's neighbours: one before, one after, two before, two after."""
        self.near = near = np.zeros((4, self.turns), np.intp)
        for side, link in ((0, Link.BEFORE), (2, Link.TWO_BEFORE)):
            near[side] = self.links[link][self.body] * self.present
            # Messages that arrived out of order can follow the same turn.
            np.maximum.at(near[side + 1], near[side], self.links[Link.TIE][self.body])
            near[side + 1] = self.turn[near[side + 1] & ROW_MASK] * (near[side + 1] > 0)
        near[:, 0] = 0

    def _named_speaker(self) -> Numbers:
        """1 for the first speaker that the query names, a half for others that it names."""
        named = np.zeros(len(self.corpus.speakers))
        for place, name in enumerate(self.query.speakers):
            if number := self.corpus.speakers.get(name):
                named[number] = 0.5 if place else 1.0
        by_row: Numbers = named[self.links[Link.SPEAKER]]
        return by_row

    def _period(self) -> Numbers:
        """1 inside a period that the query names, and fading over the days after it, when people tell of it."""
        nearness = np.zeros(len(self.visible))
        for first, last in self.query.periods:
            days = self.links[Link.DAY : Link.EVENT_DAY + 1]
            away = np.maximum(np.maximum(3 * (first.toordinal() - days), days - last.toordinal()), 0).min(axis=0)
            nearness = np.maximum(nearness, 0.5 ** (np.minimum(away, 365) / _TOLD_WITHIN_DAYS * 2))
        return nearness
