"""Rows gathered into turns: a message with its passages and facts, or an explicit memory with its passages."""

from typing import NamedTuple

import numpy as np

from stillroom.recall.corpus import ROW_MASK, Corpus, Link, Mask, Numbers, Trait
from stillroom.recall.postings import Rows

WORDS_SAY = 0.6
"""What a match by words counts for, beside one by meaning."""

_FACT_MARGIN = 0.1
"""A fact that matches nearly as well as its episode is shown instead: it is shorter and known to be current."""


class Turns(NamedTuple):
    """Arrays by turn, but for `of_row`. Turn 0 stands for none."""

    of_row: Rows
    present: Mask
    body: Rows
    fact: Rows
    """With `body`, the rows of its best passage and its best fact. Where it lacks one, the other stands in."""
    leader: Rows
    """The better of the two, which takes the best scores of both."""
    by_fact: Mask
    meaning: Numbers
    words: Numbers
    own: Numbers
    holds: Rows
    """A bit for each of the query's terms that it holds."""
    near: Rows
    """Four rows of turns: the one before, the one after, two before, two after."""


def turns_of(corpus: Corpus, of_row: Rows, meaning: Numbers, words: Numbers, held: tuple[Rows, Rows]) -> Turns:
    """`meaning` and `words` are by row. `held` has a row and a term's place for each term that a row holds."""
    count, is_fact = len(corpus.turns), corpus.traits[Trait.FACT] > 0
    best = np.zeros((2, count), np.intp)
    keys = sort_keys(corpus, meaning + WORDS_SAY * words + _FACT_MARGIN * is_fact)
    np.maximum.at(best.ravel(), of_row + count * is_fact, keys)
    best[:, 0] = 0
    leading = np.maximum(best[0], best[1])
    present = leading > 0
    body, fact = np.where(best, best, leading) & ROW_MASK
    meaning, words = (np.maximum(scores[body], scores[fact]) * present for scores in (meaning, words))
    holds = np.zeros(count, np.intp)
    np.bitwise_or.at(holds, of_row[held[0]], 1 << held[1])
    holds[0] = 0
    own, near = meaning + WORDS_SAY * words, _neighbours(corpus, of_row, body, present)
    return Turns(of_row, present, body, fact, leading & ROW_MASK, best[1] > best[0], meaning, words, own, holds, near)


def sort_keys(corpus: Corpus, scores: Numbers) -> Rows:
    """Whole numbers that sort by score and then by id, with the row in their low bits.

    One `np.maximum.at` over these finds every turn's best row, which would otherwise take a sort of the whole corpus.
    """
    keys: Rows = (scores * 16384 + 262144).astype(np.intp) << 43
    keys |= corpus.links[Link.TIE]
    return keys


def _neighbours(corpus: Corpus, of_row: Rows, body: Rows, present: Mask) -> Rows:
    near = np.zeros((4, len(body)), np.intp)
    for side, link in ((0, Link.BEFORE), (2, Link.TWO_BEFORE)):
        near[side] = corpus.links[link][body] * present
        # Messages that arrived out of order can follow the same turn.
        np.maximum.at(near[side + 1], near[side], corpus.links[Link.TIE][body])
        near[side + 1] = of_row[near[side + 1] & ROW_MASK] * (near[side + 1] > 0)
    near[:, 0] = 0
    return near
