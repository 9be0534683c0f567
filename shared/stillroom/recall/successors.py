"""A change is seldom put in the old words, so the fact that replaced an episode inherits that episode's match."""

import numpy as np

from stillroom.recall.corpus import Corpus, Link, Mask, Numbers, Trait

ONE_STATEMENT = 120
"""Characters. A longer episode says more than what was replaced, and its match may be with the rest."""

_LEAST_MATCH = 0.7
_MOST_EPISODES = 3
_MOST_CHANGES = 5


def successors(corpus: Corpus, visible: Mask, match: Numbers) -> list[tuple[int, int, float]]:
    """The rows of a current fact and of the well-matching episode that it replaced, and the share that it inherits."""
    ended = corpus.traits[Trait.OUTDATED_AT]
    matching = sorted(((ended < np.inf) & visible & (match > _LEAST_MATCH)).nonzero()[0].tolist(), key=match.item)
    found = []
    for row in matching[-_MOST_EPISODES:]:
        turn = corpus.turns.get(corpus.rows[row].record.messages[0], 0)
        of_its_turn = (corpus.links[Link.TURN] == turn).nonzero()[0].tolist()
        facts = [at for at in of_its_turn if visible[at] and corpus.traits[Trait.FACT, at]]
        # The episode may owe its match to another of its facts, which is still true.
        holds = any(match[at] > match[row] / 2 for at in facts)
        successor = next((at for at in facts if corpus.rows[at].record.earlier), None)  # one that its owner corrected
        if successor is not None or (not holds and (successor := _successor(corpus, visible, row)) is not None):
            found.append((successor, row, min(ONE_STATEMENT / corpus.traits[Trait.CHARACTERS, row], 1.0)))
    return found


def _successor(corpus: Corpus, visible: Mask, row: int) -> int | None:
    """An episode is outdated from the moment at which its successor was said. Of all said then, that is the likest."""
    traits = corpus.traits
    possible = visible & ((traits[Trait.FACT] > 0) | (traits[Trait.OUTDATED_AT] < np.inf))
    for _ in range(_MOST_CHANGES):
        possible[row] = False
        rows = (possible & (traits[Trait.TIME] == traits[Trait.OUTDATED_AT, row])).nonzero()[0]
        if not len(rows):
            return None
        row = int(rows[(corpus.vectors[rows] @ corpus.vectors[row]).argmax()])
        if traits[Trait.FACT, row]:
            return row
    return None
