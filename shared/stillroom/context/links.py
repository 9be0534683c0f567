"""For each of a user's statements, the chance that it revises each of a few earlier ones.

A statement's links depend on nothing but the earlier statements that are closest to it. So they are kept with the
corpus, and after a write or a delete only those are worked out again whose closest ones changed.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from stillroom.context.pairs import Pairs, described
from stillroom.heads.labels import PLACE, TOPIC_PLACES
from stillroom.heads.model import Heads
from stillroom.heads.network import Matrix, Network
from stillroom.model.view import View
from stillroom.recall.corpus import Corpus, Link, Mask, Trait
from stillroom.recall.evidence import CENTRE_PRIOR, stretched
from stillroom.recall.postings import Rows

_CANDIDATES = 8
_LEAST_WORTH = 0.1
_TOPICS_SAY = 0.3
_A_DECISION_REVISES, _SAME_MATTER = 0.35, 0.15
_ON_ITS_TOPIC, _CONCEIVABLE = 0.3, 0.05
_NAMES_IT, _A_TASTE_TOO, _CLOSE = 0.2, 0.2, 0.35
_FOR_A_TASTE = 0.4
"""News on a taste's topic seldom revises it. The linker's training has too few tastes that stay to have learned so."""
_NONE = -9.0
_Number = TypeVar("_Number", bound=np.generic)


class Shape(NamedTuple):
    """What links depend on of a history as a whole. It is coarse, so that it seldom changes."""

    peers: bool
    usual_cosine: float

    @classmethod
    def of(cls, corpus: Corpus) -> "Shape":
        centre = corpus.stats.centre(corpus.vectors.shape[1], CENTRE_PRIOR)
        if not (said := corpus.traits[Trait.DOCUMENT] == 0).all():
            # A manual's passages are all alike, and beside them no two statements would seem close.
            centre = said.astype(np.float32) @ corpus.vectors / np.float32(said.sum() + CENTRE_PRIOR)
        return cls(corpus.stats.peers >= 0.5, round(float(centre @ centre), 1))


def statements_in(corpus: Corpus, visible: Mask) -> Mask:
    """The visible rows in which a person tells something that can change."""
    traits = corpus.traits
    spoken = (traits[Trait.ASSISTANT] == 0) | (traits[Trait.FACT] > 0) | (corpus.stats.peers >= 0.5)
    telling = (traits[Trait.WORTH] >= _LEAST_WORTH) | np.isfinite(traits[Trait.OUTDATED_AT])
    statements: Mask = visible & spoken & telling & (traits[Trait.DOCUMENT] == 0)
    return statements


def candidates(corpus: Corpus, later: Rows, among: Rows, shape: Shape) -> tuple[Pairs, Matrix]:
    """Each of `later` with its closest earlier statements, and how close another must be to displace one."""
    closeness, cosines = _closeness(corpus, later, among, shape)
    each, most = np.arange(len(later))[:, None], min(_CANDIDATES, len(among))
    near = np.argpartition(-closeness, most - 1, axis=1)[:, :most][:, np.arange(_CANDIDATES) % most]
    real = (closeness[each, near] > _NONE) & (np.arange(_CANDIDATES) < most)
    least = np.where(real, closeness[each, near], _NONE).min(axis=1)
    return Pairs(later[:, None], among[near], real, cosines[each, near]), least


def _closeness(corpus: Corpus, later: Rows, earlier: Rows, shape: Shape) -> tuple[Matrix, Matrix]:
    """Later by earlier rows: their cosine with a bonus for shared topics, and the bare cosine."""
    topics = corpus.labels[:, TOPIC_PLACES]
    cosines = stretched(corpus.cosines(later, earlier), shape.usual_cosine)
    closeness = cosines + (_TOPICS_SAY * topics[later] @ topics.T)[:, earlier]
    return np.where(_said_later(corpus, later, earlier, shape), closeness, _NONE), cosines


def _said_later(corpus: Corpus, later: Rows, earlier: Rows, shape: Shape) -> Mask:
    """Later by earlier rows: the same person said the one after the other. An undated memory is before any."""
    links, times = corpus.links, corpus.traits[Trait.TIME]
    new, old = links[:, later, None], {at: links[at][earlier] for at in (Link.DAY, Link.ENTRY, Link.MESSAGE)}
    new_time, old_time = times[later, None], np.where(old[Link.DAY] > 0, times[earlier], -np.inf)
    after = (new_time > old_time) | ((new_time == old_time) & (new[Link.ENTRY] > old[Link.ENTRY]))
    if shape.peers:
        after &= new[Link.SPEAKER] == links[Link.SPEAKER][earlier]
    if len(corpus.spaces) > 1:  # in one space, another member may revise what is about neither of them
        personal = corpus.traits[Trait.PERSONAL]
        in_common = (personal[earlier] == 0) & (personal[later, None] < 2)
        after &= new[Link.SPACE] == links[Link.SPACE][earlier]
        after &= in_common | (new[Link.MEMBER] == links[Link.MEMBER][earlier])
    said_later: Mask = after & (new[Link.DAY] > 0) & (new[Link.MESSAGE] != old[Link.MESSAGE])
    return said_later


def _settles(corpus: Corpus, pairs: Pairs) -> Mask:
    """Whether the later one is a decision, such as "yes, do that", and the earlier the last word that led to it."""
    decides: Mask = (corpus.traits[Trait.FACT][pairs.later] > 0) & (
        corpus.labels[pairs.later, PLACE["decision"]] >= 0.5
    )
    if not decides.any():
        return decides
    sessions, entries = corpus.links[Link.SESSION], corpus.links[Link.ENTRY][pairs.earlier]
    together = pairs.real & (sessions[pairs.earlier] == sessions[pairs.later]) & (sessions[pairs.later] > 0)
    times = np.where(together, corpus.traits[Trait.TIME][pairs.earlier], -np.inf)
    last = together & (times == times.max(axis=1, keepdims=True))
    last &= entries == entries.max(axis=1, keepdims=True, where=last, initial=0)
    settles: Mask = decides & last & (pairs.cosines >= _SAME_MATTER)
    return settles


def _changes_its_topic(corpus: Corpus, pairs: Pairs, chances: Matrix) -> Mask:
    """For a plain change, the likeliest earlier message on each of its topics, though another be likelier still."""
    old, new = corpus.labels[pairs.earlier], corpus.labels[pairs.later]
    possible = pairs.real & (new[..., PLACE["change"]] >= 0.5) & (chances >= _CONCEIVABLE)
    on_topic = (np.minimum(old[..., TOPIC_PLACES], new[..., TOPIC_PLACES]) >= 0.5) & possible[..., None]
    messages = corpus.links[Link.MESSAGE][pairs.earlier]
    best = np.take_along_axis(messages, (chances[..., None] * on_topic).argmax(axis=1), axis=1)
    likeliest: Mask = (on_topic & (messages[..., None] == best[:, None])).any(axis=-1)
    return likeliest


def _leaves_a_taste(corpus: Corpus, pairs: Pairs, covered: Matrix) -> Mask:
    """Whether the earlier one is a taste that the later one neither names nor changes, though on the same topic."""
    taste, change = corpus.labels[:, PLACE["preference"]], corpus.labels[:, PLACE["change"]]
    changes = (change[pairs.later] >= 0.5) & ((taste[pairs.later] >= _A_TASTE_TOO) | (pairs.cosines >= _CLOSE))
    leaves: Mask = (taste[pairs.earlier] >= 0.5) & (covered < _NAMES_IT) & ~changes
    return leaves


@dataclass
class Links:
    """Arrays by a corpus's rows, and then by each row's candidates."""

    shape: Shape
    linker: Network
    statements: Mask
    least: Matrix
    earlier: Rows
    chances: Matrix
    covered: Matrix

    @classmethod
    def of(cls, corpus: Corpus, statements: Mask, view: View, heads: Heads, linker: Network) -> "Links":
        """Each view has its own, so that two readers who take turns do not undo each other's work."""
        shape, links = Shape.of(corpus), corpus.derived.get(view)
        if not (isinstance(links, cls) and links.shape == shape and links.linker is linker):
            none = np.zeros((0, _CANDIDATES), np.float32)
            links = cls(shape, linker, np.zeros(0, bool), none[:, 0], none.astype(np.intp), none, none)
            corpus.derived[view] = links
        if not np.array_equal(links.statements, statements):
            links._update(corpus, statements, heads)
        return links

    def _update(self, corpus: Corpus, statements: Mask, heads: Heads) -> None:
        more = len(statements) - len(self.statements)
        were, self.earlier = _longer(self.statements, more), _longer(self.earlier, more)
        self.least, self.chances, self.covered = (_longer(a, more) for a in (self.least, self.chances, self.covered))
        due = self._due(corpus, were, statements)
        self.chances[were & ~statements] = 0
        if len(due):
            pairs, self.least[due] = candidates(corpus, due, statements.nonzero()[0], self.shape)
            inputs, self.covered[due] = described(corpus, pairs, heads)
            chances = self.linker.chances(inputs.reshape(-1, inputs.shape[-1])).reshape(pairs.real.shape)
            chances = np.maximum(chances, _ON_ITS_TOPIC * _changes_its_topic(corpus, pairs, chances))
            chances[_leaves_a_taste(corpus, pairs, self.covered[due])] *= _FOR_A_TASTE
            chances = np.maximum(chances, _A_DECISION_REVISES * _settles(corpus, pairs) * (not self.shape.peers))
            self.earlier[due], self.chances[due] = pairs.earlier, (chances * pairs.real).round(3)
        self.statements = statements

    def _due(self, corpus: Corpus, were: Mask, statements: Mask) -> Rows:
        """The new statements, and those that have lost a candidate or would take a new one."""
        added, staying = (statements & ~were).nonzero()[0], statements & were
        changed = staying & ~statements[self.earlier].all(axis=1)
        if len(added):
            times = corpus.traits[Trait.TIME]
            first = (times[added] * (corpus.links[Link.DAY, added] > 0)).min()
            if len(since := (staying & (times >= first)).nonzero()[0]):
                changed[since] |= _closeness(corpus, since, added, self.shape)[0].max(axis=1) > self.least[since]
        return np.concatenate([added, changed.nonzero()[0]])


def _longer(array: NDArray[_Number], more: int) -> NDArray[_Number]:
    return np.concatenate([array, np.zeros((more, *array.shape[1:]), array.dtype)])
