"""Fitting the ranker's weights to labelled candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from stillroom.recall.corpus import Numbers
from stillroom.recall.features import FEATURES, Features
from stillroom.recall.weights import Weights

_HELD = {
    "importance": 0.5,
    "usefulness": 1.0,
    "explicit": 0.5,
    "further": -0.5,
    "outdated": -3.0,
    "recency": 0.2,
    "turn_length": 0.0,
}
"""Weights that labelled conversations cannot teach, or would teach badly: their questions cite an old value along with
the new one, and are drawn mostly from the early, short turns. Feedback may still move these."""

PRIOR = Weights.named(
    _HELD
    | {"meaning": 2.0, "words": 1.0, "period": 1.0, "speaker": 1.0, "outdated_asked_for": 2.0, "turn_length:peers": 0.3}
)
"""Where a fit starts from, and where a weight stays when the data says nothing of it."""

_PULL, _PEERS_PULL, _HOLD = 3.0, 10.0, 1e6
_MOST_STEPS = 50


@dataclass(frozen=True)
class RankingExample:
    """One query's candidates."""

    features: Features
    gains: Numbers
    """What each candidate is worth to the reader; 0 for most."""
    weight: float = 1.0


def fit_afresh(groups: Sequence[Sequence[RankingExample]]) -> Numbers:
    """Weights from PRIOR and labelled examples. Each group has an equal say, however many examples it has."""
    groups = [group for group in groups if group]
    say = sum(map(len, groups)) / max(len(groups), 1)
    examples = [replace(example, weight=say / len(group)) for group in groups for example in group]
    pulls = [
        _HOLD if name.removesuffix(":peers") in _HELD else _PEERS_PULL if name.endswith(":peers") else _PULL
        for name in FEATURES
    ]
    values = fit(examples, PRIOR.values, np.array(pulls))
    # A softmax is blind to the bias. It is set so that a typical piece of evidence scores a half.
    answers = [example.features[example.gains > 0] for example in examples]
    if any(map(len, answers)):
        rows, biases = np.concatenate(answers), [FEATURES.index("bias"), FEATURES.index("bias:peers")]
        values[biases] -= np.linalg.lstsq(rows[:, biases], rows @ values, rcond=1e-3)[0]
    return values.round(3) + 0.0


def fit(examples: Sequence[RankingExample], prior: Numbers, pull: float | Numbers = 1.0) -> Numbers:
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
