"""Absolute evidence that a memory bears on a query. A score only says which memory is best, however poor all are."""

import math

import numpy as np

from stillroom.recall.corpus import Mask, Numbers
from stillroom.recall.item import Vector
from stillroom.recall.matching import Match
from stillroom.recall.postings import Rows
from stillroom.recall.terms import Mark

_WORDS_SAY, _WORDS_SAY_ALONE = 0.4, 0.8
_PERIOD_SAY = 0.25
_ANSWER_SHARE = 0.8
"""How much of a question's evidence passes to the turn that answers it."""
_USUAL, _STRETCHED_TO = (0.3, 0.45, 0.6), (0.3, 0.3, 0.05)
"""Where the cosine of a user's average memory is moved to. A middling one may only mean a user with one topic."""
CENTRE_PRIOR = 5
_LEAST, _LEAST_A_TENFOLD = 0.2, 0.03
_SHARE_OF_BEST = 0.4


def evidence_of(match: Match, rows: Rows) -> Numbers:
    """From 0 to 1: the cosine, and more for the query's words and for a period that it names."""
    direct = _direct(match, np.append(rows, [old for _, old, _ in match.successors]).astype(np.intp))
    evidence = direct[: len(rows)]
    for (successor, _, share), of_old in zip(match.successors, direct[len(rows) :].tolist(), strict=True):
        np.maximum(evidence, share * of_old, out=evidence, where=rows == successor)
    return evidence


def on_usual_scale(match: Match, cosines: Vector) -> Vector:
    return stretched(cosines, float(match.corpus.stats.centre(len(match.vector), CENTRE_PRIOR) @ match.vector))


def stretched(cosines: Vector, usual: float) -> Vector:
    """Some embedders find all texts alike. Their scale is stretched, or everything would be relevant."""
    if usual <= _USUAL[0]:
        return cosines
    return 1 - (1 - cosines) * np.float32((1 - np.interp(usual, _USUAL, _STRETCHED_TO)) / max(1 - usual, 0.01))


def _direct(match: Match, rows: Rows) -> Numbers:
    turn = match.turns.of_row[rows]
    asking = match.turns.near[0][turn]
    bodies = match.turns.body[np.array([turn, asking])]
    cosines = on_usual_scale(match, match.corpus.vectors[np.array([rows, *bodies])] @ match.vector)
    own_words, asked_words = match.words.share(match.turns.holds[np.array([turn, asking])])
    say = _WORDS_SAY_ALONE if match.meaning.missing else _WORDS_SAY
    own = np.maximum(cosines[0], cosines[1]) + say * own_words
    answered = (cosines[2] + say * asked_words) * (
        match.corpus.marks[Mark.ASKS][bodies[1]] & match.turns.present[asking]
    )
    evidence: Numbers = np.maximum(own, _ANSWER_SHARE * answered) + _PERIOD_SAY * match.period[rows]
    return np.minimum(np.maximum(evidence, 0.0), 1.0)


def relevant(match: Match, rows: Rows, evidence: Numbers) -> Mask:
    """Among more memories, chance gives better matches, so more is asked. So it is beside a far better one."""
    least = _LEAST + _LEAST_A_TENFOLD * math.log10(max(match.corpus.stats.count / 3, 1))
    others = evidence
    if match.meaning.echo >= 0:
        turn = match.turns.of_row[rows]
        others = evidence[(turn != match.meaning.echo) & (match.turns.near[0][turn] != match.meaning.echo)]
    return evidence >= max(least, _SHARE_OF_BEST * others.max(initial=0.0))
