"""Finds the later words: for a statement, the later ones that may revise it.

Links are worked out at each read from the rows that the reader may see. So they do not depend on the order of arrival,
and none outlives a delete or crosses to another agent.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stillroom.heads.labels import FACT_PLACES, PLACE, Chances
from stillroom.heads.model import MAY_REVISE, Heads, revision_guess
from stillroom.recall.corpus import Corpus, Link, Mask, Numbers, Trait
from stillroom.recall.postings import Rows
from stillroom.recall.words import RESERVED

_LEAST_WORTH, _TELLING = 0.1, 0.7
_LOOKED_AT, _LIKEST = 5, 3
_WORDED, _NAMED, _LEAST_COVERED, _ENDS = 0.25, 1.2, 0.2, 0.4
"""A pair that is this likely, and shares two or so rare words, is a link however long the history."""
_FEW, _MANY = 15, 120
"""Statements made since."""
_CROWDED, _AMONG_PEERS = 0.5, 0.25
"""The chance that a link needs in a long history, and how much more between people, who tell each other much news."""
_EVENTS_STAY = 0.6
_VITAL_CARE = 0.5
"""A stale pregnancy or medicine does more harm than a stale taste, so this much less is asked of its links."""
_SURE = 0.6
"""A turn that the model will see anyway is shown again only if it surely revises."""
_MOST_LATER_WORDS = 2
_REPEATS = 0.55
"""The cosine from which an assistant's turn is taken to repeat a user's statement."""


class Revision(NamedTuple):
    row: int
    chance: float
    ends: bool
    """It retired the statement, or is a change that names most of what the statement did."""


class Statements:
    """The visible rows in which a person tells something that can change."""

    def __init__(self, corpus: Corpus, visible: Mask, held: Mask, heads: Heads) -> None:
        self._corpus, self._heads = corpus, heads
        traits = corpus.traits
        spoken = (traits[Trait.ASSISTANT] == 0) | (traits[Trait.FACT] > 0) | (corpus.stats.peers >= 0.5)
        telling = (corpus.labels[:, FACT_PLACES].sum(axis=1) >= _LEAST_WORTH) | np.isfinite(traits[Trait.OUTDATED_AT])
        self.mask: Mask = visible & spoken & telling
        self._rows = rows = self.mask.nonzero()[0]
        self._vectors, self._labels = corpus.vectors[rows], corpus.labels[rows]
        self._held = held[rows]
        self._links, self._times = corpus.links.take(rows, axis=1), traits[Trait.TIME][rows]

    def later_words(self, rows: Sequence[int]) -> list[list[Revision]]:
        """For each row the likeliest first, with one row for each message."""
        if not rows or not len(self._rows):
            return [[] for _ in rows]
        old, each = np.array(rows, np.intp), np.arange(len(rows))[:, None]
        cosines, later, labels = (
            self._corpus.vectors[old] @ self._vectors.T,
            self._said_later(old),
            self._corpus.labels[old],
        )
        guess = revision_guess(labels, self._labels, cosines)
        near = np.hstack([_best(np.where(later, guess, -9), _LOOKED_AT), _best(np.where(later, cosines, -9), _LIKEST)])
        since, cosines, later = later.sum(axis=1, keepdims=True), cosines[each, near], later[each, near]
        chances = self._heads.pair_chances(labels[:, None], self._labels[near], cosines) * later
        crowded = np.clip(np.log(np.maximum(since, 1) / _FEW) / np.log(_MANY / _FEW), 0, 1)
        plausible = self._plausible(chances, labels, near, crowded)
        covered = self._named(old, near, chances, cosines * later)
        # Naming the same thing counts for more than any guess. Of those that do, the last is the present state.
        newness = self._times[near].argsort(axis=1, kind="stable").argsort(axis=1) / (20 * near.shape[1])
        scores = np.where(covered > 0, 0.9 + newness, 0.9 * chances * plausible).round(4)
        scores *= (crowded < 0.5) | (scores == scores.max(axis=1, keepdims=True))
        found, links = list(map(self.successors, rows)), scores.nonzero()
        ends = ((covered >= _ENDS) & (chances >= 0.5))[links].tolist()
        for at, *link in zip(
            links[0].tolist(), self._rows[near[links]].tolist(), scores[links].tolist(), ends, strict=True
        ):
            found[at].append(Revision(*link))
        return list(map(self._likeliest, found))

    def _plausible(self, chances: Chances, labels: Chances, near: Rows, crowded: Numbers) -> Mask:
        """Which pairs the head links. It knows short histories, and in a `crowded` one much looks like a revision.

        There the later statement must also sound like a change, and the earlier one like something that can change.
        """
        lasting = labels[:, FACT_PLACES].sum(axis=1, keepdims=True) - _EVENTS_STAY * labels[:, [PLACE["event"]]]
        sounding = np.clip(lasting / 0.8, 0.01, 1) * self._labels[near, PLACE["change"]]
        least = MAY_REVISE + (_CROWDED + _AMONG_PEERS * self._corpus.stats.peers - MAY_REVISE) * crowded
        least = least * (1 - _VITAL_CARE * labels[:, [PLACE["vital"]]])
        # Idle talk that sounds like a change is a link only by naming the same thing.
        chances = chances * np.minimum(self._labels[near, FACT_PLACES].sum(axis=2) / _TELLING, 1)
        plausible: Mask = chances * sounding**crowded >= np.where(self._held[near], _SURE, least)
        return plausible

    def _named(self, old: Rows, near: Rows, chances: Chances, cosines: Chances) -> Numbers:
        """For a pair that shares enough rare words to name the same thing, their part of the old row's. Else 0."""
        changes = (chances >= _WORDED) & (self._labels[near, PLACE["change"]] >= _WORDED)
        # Whatever is said later of a to-do, other than the same again, is news of it.
        news = (self._corpus.labels[old, PLACE["todo"], None] >= 0.5) & (self._labels[near, PLACE["todo"]] < 0.5)
        pairs = (((changes & (cosines >= 0.3)) | (news & (cosines >= 0.4))) & ~self._held[near]).nonzero()
        covered = np.zeros(near.shape)
        if count := len(pairs[0]):
            stats, earlier, later = self._corpus.stats, self._terms(old[pairs[0]]), self._terms(self._rows[near[pairs]])
            rarest = np.log(stats.count + _FEW)
            rarity = rarest - np.log(np.maximum(stats.holders_of(earlier.astype(np.uint32)), 1))
            in_both = later.take(later.searchsorted(earlier), mode="clip") == earlier if len(later) else 0
            whole, shared = (np.bincount(earlier >> 32, says, count) for says in (rarity, rarity * in_both))
            share = shared / np.maximum(whole, 1)
            covered[pairs] = share * ((shared >= _NAMED * rarest) & (share >= _LEAST_COVERED))
        return covered

    def _terms(self, rows: Rows) -> Rows:
        """The distinct words of each row in one sorted array, each with its row's place above its 32 bits."""
        terms = [self._corpus.rows[row].terms for row in rows.tolist()]
        joined = np.concatenate(terms)
        keys = np.sort((np.arange(len(terms)).repeat(list(map(len, terms))) << 32 | joined)[joined >= RESERVED])
        distinct: Rows = keys[np.diff(keys, prepend=-1) > 0]
        return distinct

    def repeated_by(self, rows: Sequence[int]) -> list[list[int]]:
        """For each of an assistant's rows, the statements that it replies to, and the earlier one that it repeats."""
        if not rows or not len(self._rows):
            return [[] for _ in rows]
        corpus, replies = self._corpus, np.array(rows, np.intp)
        cosines = (corpus.vectors[replies] @ self._vectors.T) * (
            self._times <= corpus.traits[Trait.TIME][replies, None]
        )
        repeated = cosines >= np.maximum(cosines.max(axis=1, keepdims=True), _REPEATS)
        repeated |= self._links[Link.MESSAGE] == corpus.links[Link.BEFORE][replies, None]
        return [self._rows[of_one].tolist() for of_one in repeated]

    def _said_later(self, old: Rows) -> Mask:
        """Old rows by statements: the same person said the statement afterwards. An undated memory is of any time."""
        links, theirs = self._corpus.links[:, old, None], self._links
        ahead = self._times - self._corpus.traits[Trait.TIME][old, None]
        later = (ahead > 0) | ((ahead == 0) & (theirs[Link.ENTRY] > links[Link.ENTRY])) | (links[Link.DAY] == 0)
        if self._corpus.stats.peers >= 0.5:
            later &= theirs[Link.SPEAKER] == links[Link.SPEAKER]
        said_later: Mask = later & (theirs[Link.DAY] > 0) & (theirs[Link.MESSAGE] != links[Link.MESSAGE])
        return said_later

    def successors(self, row: int) -> list[Revision]:
        """For an outdated episode, the likest of what was said at the moment that outdated it, or its edited fact."""
        corpus = self._corpus
        if (moment := corpus.traits[Trait.OUTDATED_AT, row]) == np.inf:
            return []
        own = self._links[Link.MESSAGE] == corpus.links[Link.MESSAGE, row]
        found = [Revision(fact, 1.0, True) for fact in self._rows[own].tolist() if corpus.rows[fact].record.earlier]
        if len(then := self._rows[(self._times == moment) & ~own]):
            found.append(Revision(int(then[(corpus.vectors[then] @ corpus.vectors[row]).argmax()]), 1.0, True))
        return found

    def _likeliest(self, revisions: list[Revision]) -> list[Revision]:
        if len(revisions) < 2:
            return revisions
        best: dict[int, Revision] = {}
        for revision in sorted(revisions, key=lambda one: (-round(one.chance, 4), self._corpus.public_ids[one.row])):
            best.setdefault(self._corpus.links[Link.MESSAGE, revision.row], revision)
        return list(best.values())[:_MOST_LATER_WORDS]


def _best(scores: Chances, most: int) -> Rows:
    """For each row, the columns of its best scores, in no set order."""
    return np.argpartition(-scores, min(most, scores.shape[1] - 1), axis=1)[:, :most]
