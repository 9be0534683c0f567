"""How evidence is weighed, held out and resampled, for either model."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from stillroom.recall.corpus import Numbers

ENOUGH_USERS = 3
_FOLDS = 6
_TIME_BLOCKS = 4
_SAMPLES = 10_000
_MOST_OF_A_TYPICAL_USER = 2


class Fold(NamedTuple):
    train: list[int]
    held_out: list[int]


def influence(users: Sequence[str]) -> Numbers:
    """A weight for each example, so that no user counts for more than twice what the typical other user does."""
    counts = Counter(users)
    cap = _MOST_OF_A_TYPICAL_USER * sorted(counts.values())[(len(counts) - 1) // 2] if counts else 0
    return np.array([min(1.0, cap / counts[user]) for user in users])


def folds(users: Sequence[str]) -> tuple[Literal["user", "time"], list[Fold]]:
    """`users` has one entry for each example, oldest first. No example is held out twice."""
    counts, places = Counter(users), range(len(users))
    if len(counts) < ENOUGH_USERS:
        edges = [len(users) * block // _TIME_BLOCKS for block in range(1, _TIME_BLOCKS + 1)]
        spans = pairwise(edges)
        return "time", [Fold([*places[:start]], [*places[start:end]]) for start, end in spans if 0 < start < end]
    fold_of = {user: place % _FOLDS for place, (user, _) in enumerate(counts.most_common())}
    return "user", [
        Fold([at for at in places if fold_of[users[at]] != fold], [at for at in places if fold_of[users[at]] == fold])
        for fold in range(min(_FOLDS, len(counts)))
    ]


def lower_bound(gains: Numbers, weights: Numbers, confidence: float) -> float:
    """A paired bootstrap: the mean gain that this share of resamples reaches. Seeded, so that a report repeats."""
    random = np.random.default_rng(0)
    weighted, means = gains * weights, []
    for _ in range(_SAMPLES // 100):
        picks = random.integers(len(gains), size=(100, len(gains)))
        means.append(weighted[picks].sum(axis=1) / weights[picks].sum(axis=1))
    return float(np.quantile(means, 1 - confidence))


def without_best_user(gains: Numbers, weights: Numbers, users: Sequence[str]) -> float:
    """The mean gain that is left when the user who helps it most is taken out."""
    _, numbers = np.unique(users, return_inverse=True)
    sums, masses = np.bincount(numbers, gains * weights), np.bincount(numbers, weights)
    return float(((sums.sum() - sums) / (masses.sum() - masses)).min() if len(sums) > 1 else sums[0] / masses[0])
