"""Feedback as evidence: which memories of a call were judged, and how."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from stillroom.learning.ranker.candidates import TracedCandidates
from stillroom.model.learning import Feedback
from stillroom.recall.corpus import Numbers
from stillroom.recall.features import FEATURES, Features

Tally = dict[str, tuple[float, float]]
"""For each memory, the credit and the blame that feedback gave it."""

PERSONAL = np.array([name.startswith("usefulness") for name in FEATURES])
"""The features that come from one user's own feedback, and so say nothing of how others are served."""

_MOST_TALLIED = 500
_REVERSED = 0.3
_FEWEST_TO_TELL = 5
_A_CROWD = 3


@dataclass(frozen=True)
class Judged:
    """One call's judged memories, in the order in which they were shown."""

    user: str
    features: Features
    logits: Numbers
    """By the weights that served the call."""
    grades: Numbers
    """1 for useful, -1 for useless, else 0."""
    usefulness: Numbers
    """By the user's feedback before this call's."""


def judged_of(
    user: str, candidates: TracedCandidates, returned: Sequence[str], feedback: Feedback, earlier: Tally
) -> Judged | None:
    """None if the feedback puts no memory above another.

    What was not shown was not judged, and is left out. Only a caller who names a memory that was not shown
    evidently knows of the rest.
    """
    row_of = {memory_id: row for row, memory_id in reversed(list(enumerate(candidates.ids)))}
    ids = [memory_id for memory_id in dict.fromkeys(returned) if memory_id in row_of]
    if not row_of.keys().isdisjoint(set(feedback.useful).difference(ids)):
        ids += sorted(row_of.keys() - ids, key=lambda memory_id: (-candidates.logits[row_of[memory_id]], memory_id))
    marks = dict.fromkeys(feedback.useless, -1.0) | dict.fromkeys(feedback.useful, 1.0)
    grades = np.array([marks.get(memory_id, 0.0) for memory_id in ids])
    if not ids or grades.min() == grades.max():
        return None
    rows = [row_of[memory_id] for memory_id in ids]
    known = np.array([_usefulness(*earlier.get(memory_id, (0, 0))) for memory_id in ids])
    return Judged(user, candidates.features[rows] * ~PERSONAL, candidates.logits[rows], grades, known)


def count_in(tally: Tally, returned: Sequence[str], feedback: Feedback) -> None:
    """A reward with no marks is shared among what was returned. The memories marked longest ago fall out."""
    marks = dict.fromkeys(feedback.useless, -1.0) | dict.fromkeys(feedback.useful, 1.0)
    if not marks and feedback.reward and returned:
        marks = dict.fromkeys(returned, feedback.reward / len(returned))
    for memory_id, mark in marks.items():
        credit, blame = tally.pop(memory_id, (0.0, 0.0))
        tally[memory_id] = credit + max(mark, 0), blame + max(-mark, 0)
    for memory_id in list(tally)[:-_MOST_TALLIED]:
        del tally[memory_id]


def usefulness_of(tally: Mapping[str, tuple[float, float]]) -> dict[str, float]:
    return {memory_id: _usefulness(*counts) for memory_id, counts in tally.items()}


def _usefulness(credit: float, blame: float) -> float:
    # Blame counts for less: a memory that did not help with one question may be the answer to the next.
    return (credit - blame / 4) / (credit + blame + 1)


def contrary_users(calls: Sequence[Judged]) -> set[str]:
    """Users who steadily prefer whatever was shown later. If most of a crowd does so, the ranking is at fault."""
    agreements = defaultdict(list)
    for call in calls:
        order = np.sign(call.grades[:, None] - call.grades)[np.triu_indices(len(call.grades), 1)]
        agreements[call.user].append((order > 0).sum() / np.abs(order).sum())
    told = {user: np.mean(each) for user, each in agreements.items() if len(each) >= _FEWEST_TO_TELL}
    contrary = {user for user, agreement in told.items() if agreement < _REVERSED}
    return set() if len(contrary) >= _A_CROWD and 2 * len(contrary) > len(told) else contrary
