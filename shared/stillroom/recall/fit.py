"""Fitting the ranker's weights to labelled candidates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stillroom.recall.features import Features
from stillroom.recall.matching import Numbers
from stillroom.recall.weights import Weights

PRIOR = Weights.named(
    {
        "meaning": 2.0,
        "words": 1.0,
        "period": 1.0,
        "speaker": 1.0,
        "importance": 0.5,
        "further": -0.5,
        "outdated": -2.0,
        "usefulness": 1.0,
    }
)
"""Where a fit starts from, and where a weight stays when the data says nothing of it."""

_MOST_STEPS = 50


@dataclass(frozen=True)
class Example:
    """One query's candidates."""

    features: Features
    gains: Numbers
    """What each candidate is worth to the reader; 0 for most."""
    weight: float = 1.0


def fit(examples: Sequence[Example], prior: Numbers, pull: float | Numbers = 1.0) -> Numbers:
    """Minimise the listwise softmax loss plus `pull / 2` times each weight's squared distance from `prior`.

    The loss is convex, so Newton's method finds the one answer in a few steps.
    """
    examples = [example for example in examples if example.gains.sum() > 0 and example.weight > 0]
    if not examples:
        return prior.copy()
    features = np.concatenate([example.features for example in examples], dtype=np.float64)
    sizes = [len(example.gains) for example in examples]
    starts = np.cumsum([0, *sizes[:-1]])
    targets = np.concatenate([example.gains * example.weight for example in examples])
    masses = np.add.reduceat(targets, starts)
    pulls = np.broadcast_to(pull, prior.shape)

    def judge(values: Numbers) -> tuple[float, Numbers]:
        logits = features @ values
        logits -= np.maximum.reduceat(logits, starts).repeat(sizes)
        logits -= np.log(np.add.reduceat(np.exp(logits), starts)).repeat(sizes)
        return float(pulls @ (values - prior) ** 2 / 2 - targets @ logits), np.exp(logits)

    values = prior.astype(np.float64)
    loss, chances = judge(values)
    for _ in range(_MOST_STEPS):
        expected = chances * masses.repeat(sizes)
        weighted = features * expected[:, None]
        sums = np.add.reduceat(weighted, starts)
        curvature = features.T @ weighted - (sums.T / masses) @ sums + np.diag(pulls)
        step = np.linalg.solve(curvature, (expected - targets) @ features + pulls * (values - prior))
        while (tried := judge(values - step))[0] > loss and np.abs(step).max() > 1e-9:
            step /= 2
        values, gained, (loss, chances) = values - step, loss - tried[0], tried
        if gained < 1e-4:
            break
    return values
