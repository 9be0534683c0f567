"""Finds the later words: for a statement, the later ones that may revise it.

Links are worked out from the rows that the reader may see. So they do not depend on the order of arrival, and none
outlives a delete or crosses to another agent.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stillroom.context.links import Links, statements_in
from stillroom.context.scoring import Models
from stillroom.heads.labels import PLACE
from stillroom.model.view import View
from stillroom.recall.corpus import Corpus, Link, Mask, Trait

MAY_REVISE = 0.1
"""The chance from which two statements are linked. A needless later word costs a line, and a missing one misleads."""
LIKELY_REVISES = 0.3
"""The same for a line that the request hardly needs."""

_AMONG_PEERS = 0.5
"""People tell each other much news that revises nothing."""
_SURE = 0.6
"""A turn that the model will see anyway is shown again only if it surely revises."""
_TELLS_A_CHANGE, _SURELY_A_CHANGE = 0.2, 0.9
_ENDS = 0.4
_RIVALS = 0.5
"""A second later word must be at least this share as likely as the first."""
_REPEATS = 0.55
"""The cosine from which an assistant's turn is taken to repeat a user's statement."""


class LaterWord(NamedTuple):
    row: int
    chance: float
    ends: bool
    """It retired the statement, or is a likely change that names most of what the statement did."""


def links_of(corpus: Corpus, view: View, models: Models) -> Links:
    """They are kept with the corpus, so a caller may have them brought up to date ahead of a choice."""
    return Links.of(corpus, statements_in(corpus, corpus.visible(view)), view, models.heads, models.selector.linker)


class Statements:
    """The visible rows in which a person tells something that can change."""

    def __init__(self, corpus: Corpus, view: View, held: Mask, models: Models, *, asks_back: bool = False) -> None:
        """`asks_back` says that the request is for something that was said before."""
        self._corpus, self._links = corpus, links_of(corpus, view, models)
        self.mask, self._rows = self._links.statements, self._links.statements.nonzero()[0]
        outdated = np.isfinite(corpus.traits[Trait.OUTDATED_AT]).nonzero()[0]
        self._outdated = dict(zip(outdated.tolist(), corpus.traits[Trait.OUTDATED_AT, outdated].tolist(), strict=True))
        least = np.where(held, _SURE, _AMONG_PEERS if self._links.shape.peers else MAY_REVISE)
        # "Draft a plan for the launch" takes up an earlier line's subject, and revises nothing.
        change, task = corpus.labels[:, PLACE["change"]], corpus.labels[:, PLACE["task"]]
        least[held & ((change < _TELLS_A_CHANGE) | (task >= 0.5))] = np.inf
        if asks_back and held.any():  # nor does "getting paint today, which shade was it"
            times = corpus.traits[Trait.TIME]
            least[held & (times == times[held].max()) & (change < _SURELY_A_CHANGE)] = np.inf
        self._linked = np.divmod(np.flatnonzero(self._links.chances >= least[:, None]), self._links.chances.shape[1])

    def later_words(self, rows: Sequence[int]) -> list[list[LaterWord]]:
        """For each row the likeliest first, with one row for each message."""
        links, asked = self._links, np.zeros(len(self.mask), bool)
        asked[list(rows)] = True
        of_these = asked[links.earlier[self._linked]]
        at = self._linked[0][of_these], self._linked[1][of_these]
        ends = (links.chances[at] >= 0.5) & (links.covered[at] >= _ENDS)
        guessed: dict[int, list[LaterWord]] = defaultdict(list)
        for old, *link in zip(*(a.tolist() for a in (links.earlier[at], at[0], links.chances[at], ends)), strict=True):
            guessed[old].append(LaterWord(*link))
        return [self._likeliest(self.successors(row) + guessed[row]) for row in rows]

    def repeated_by(self, rows: Sequence[int]) -> list[list[int]]:
        """For each of an assistant's rows, the statements that it replies to, and the earlier one that it repeats."""
        if not rows or not len(self._rows):
            return [[] for _ in rows]
        corpus, replies, times = self._corpus, np.array(rows, np.intp), self._corpus.traits[Trait.TIME]
        cosines = corpus.cosines(replies, self._rows) * (times[self._rows] <= times[replies, None])
        repeated = cosines >= np.maximum(cosines.max(axis=1, keepdims=True), _REPEATS)
        repeated |= corpus.links[Link.MESSAGE, self._rows] == corpus.links[Link.BEFORE, replies, None]
        return [self._rows[of_one].tolist() for of_one in repeated]

    def successors(self, row: int) -> list[LaterWord]:
        """For an outdated episode, the likest of what was said at the moment that outdated it, or its edited fact."""
        corpus = self._corpus
        if (moment := self._outdated.get(row)) is None:
            return []
        own = corpus.links[Link.MESSAGE, self._rows] == corpus.links[Link.MESSAGE, row]
        found = [LaterWord(fact, 1.0, True) for fact in self._rows[own].tolist() if corpus.rows[fact].record.earlier]
        if len(then := self._rows[(corpus.traits[Trait.TIME, self._rows] == moment) & ~own]):
            found.append(LaterWord(int(then[(corpus.vectors[then] @ corpus.vectors[row]).argmax()]), 1.0, True))
        return found

    def _likeliest(self, revisions: list[LaterWord]) -> list[LaterWord]:
        """The likeliest, and the newest of its rivals, since the last word is the present state."""
        if len(revisions) < 2:
            return revisions
        corpus = self._corpus
        best: dict[int, LaterWord] = {}
        for revision in sorted(revisions, key=lambda one: (-one.chance, corpus.public_ids[one.row])):
            best.setdefault(corpus.links[Link.MESSAGE, revision.row], revision)
        first, *others = best.values()
        rivals = [one for one in others if one.chance >= _RIVALS * first.chance]
        return [first, *sorted(rivals, key=lambda one: corpus.traits[Trait.TIME, one.row])[-1:]]
