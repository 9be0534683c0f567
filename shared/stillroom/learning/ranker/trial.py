"""Training a challenger for the ranker from feedback, and replaying both."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stillroom.learning.fit import RankingExample, fit
from stillroom.learning.ranker.marks import PERSONAL, Judged
from stillroom.learning.splits import folds, influence
from stillroom.learning.trial import Replay, Trial, benchmark_loss, mean_over_users, milliseconds_a_call
from stillroom.recall.corpus import Numbers
from stillroom.recall.features import FEATURES, Features
from stillroom.recall.weights import Weights

_TOP = 10
_DISCOUNTS = 1 / np.log2(np.arange(_TOP) + 2)
_BENCHMARK_TOP = 3
"""Benchmark conversations are short, so nearly any ranker would find the evidence within ten."""
_PULL = 3.0
_FREE = 0.01
_REACH = 0.8
"""How far a challenger may move the scores within a call: the standard deviation of the change in logits."""
_SHORTER_STEPS = (1.0, 0.7, 0.5, 0.35)
_MOST_USEFULNESS = 2.0


@dataclass(frozen=True)
class BenchmarkQuestion:
    """One question of the fixed benchmark."""

    features: Features
    messages: list[str]
    """The message that each candidate comes from."""
    evidence: frozenset[str]


Benchmark = Sequence[Sequence[BenchmarkQuestion]]
"""File by file."""


def trial_of(
    calls: Sequence[Judged], active: Weights, first: Weights, benchmark: Benchmark, allowed_loss: float
) -> Trial:
    """`calls` come oldest first. Each is replayed by a challenger that was trained without it and its fold.

    The challenger that would serve is then trained in the same way on all of them.
    """
    every_call, calls = calls, _once_each(calls)
    baseline, change = active.values, _change(calls, active.values)
    floors = _recalls(benchmark, baseline), _recalls(benchmark, first.values)
    # Held-out evidence has no say in the step, so it stays a fair judge.
    for step in _SHORTER_STEPS:
        challenger = baseline + step * change
        if benchmark_loss(_recalls(benchmark, challenger), *floors) <= allowed_loss:
            break
    challenger[PERSONAL] = 0
    challenger[np.array(FEATURES) == "usefulness"] = _usefulness_weight(every_call, challenger, active)

    split, parts = folds([call.user for call in calls])
    held_out: list[Judged] = []
    trained: list[Numbers] = []
    for part in parts:
        held_out += [calls[at] for at in part.held_out]
        trained += [baseline + step * _change([calls[at] for at in part.train], baseline)] * len(part.held_out)
    before = _replay(held_out, [baseline] * len(held_out), baseline, benchmark)
    return Trial(before, _replay(held_out, trained, challenger, benchmark), _users(held_out), split, floors[1])


def comparison(calls: Sequence[Judged], baseline: Weights, other: Weights, benchmark: Benchmark) -> Trial:
    """Two versions as they are, with no training."""
    before, after = (_replay(calls, [each.values] * len(calls), each.values, benchmark) for each in (baseline, other))
    return Trial(before, after, _users(calls), "none", before.benchmark)


def _once_each(calls: Sequence[Judged]) -> list[Judged]:
    """The same marks on the same results are no more evidence the second time, and would be replayed after training."""
    return list({(call.user, hash(call.features.tobytes()), call.grades.tobytes()): call for call in calls}.values())


def _change(calls: Sequence[Judged], active: Numbers) -> Numbers:
    """What the marks say beyond the order in which memories were shown.

    People mark what they see first. So the place and the score get weights of their own, which are then thrown
    away: feedback that only follows the order, or only reverses it, teaches nothing.
    """
    if not calls:
        return np.zeros(len(active))
    columns = [np.column_stack([call.features, _position(call, active)]) for call in calls]
    pulls = np.full(columns[0].shape[1], _FREE)
    pulls[: len(active)] = _PULL
    change = fit(_examples(calls, columns), np.zeros(len(pulls)), pulls)[: len(active)]
    reach = mean_over_users([float((call.features @ change).std()) for call in calls], _users(calls))
    return change * min(1.0, _REACH / max(reach, 1e-9))


def _usefulness_weight(calls: Sequence[Judged], challenger: Numbers, active: Weights) -> float:
    """Fitted last and alone, so that it takes no credit from the weights that serve users with no feedback."""
    columns = [np.column_stack([call.usefulness, _position(call, challenger)]) for call in calls]
    prior = np.array([active.by_name.get("usefulness", 0.0), 0, 0])
    fitted = fit(_examples(calls, columns), prior, np.array([_PULL, _FREE, _FREE]))
    return float(np.clip(fitted[0], 0, _MOST_USEFULNESS))


def _position(call: Judged, weights: Numbers) -> Numbers:
    return np.column_stack([call.features @ weights, np.log(np.arange(len(call.grades)) + 1)])


def _examples(calls: Sequence[Judged], columns: Sequence[Features]) -> list[RankingExample]:
    """The useful should come first; and with the scores turned round, the useless should."""
    examples = []
    for call, features, weight in zip(calls, columns, influence(_users(calls)).tolist(), strict=True):
        for sign in (1, -1):
            if (marked := call.grades == sign).any():
                examples.append(
                    RankingExample(sign * features, marked / marked.sum(), weight * (1 - float(marked.mean())))
                )
    return examples


def _replay(calls: Sequence[Judged], each: Sequence[Numbers], serving: Numbers, benchmark: Benchmark) -> Replay:
    orders = [call.grades[_order(call.features, weights)] for call, weights in zip(calls, each, strict=True)]
    return Replay(
        weights=Weights(serving).by_name,
        quality=np.array([_quality(grades) for grades in orders]),
        errors=mean_over_users([float(grades[0] < 0) for grades in orders], _users(calls)),
        benchmark=_recalls(benchmark, serving),
        latency_ms=milliseconds_a_call(lambda probe: _order(probe.features, serving), benchmark[0]),
    )


def _order(features: Features, weights: Numbers) -> list[int]:
    order: list[int] = np.argsort(-(features @ weights), kind="stable").tolist()
    return order


def _quality(grades: Numbers) -> float:
    """nDCG@10, scaled from 0 for the worst order of these memories to 1 for the best."""
    rising = np.sort(grades)
    worst, found, best = (order[:_TOP] @ _DISCOUNTS[: len(order)] for order in (rising, grades, rising[::-1]))
    return float((found - worst) / (best - worst))


def _recalls(benchmark: Benchmark, weights: Numbers) -> Numbers:
    def recall(probe: BenchmarkQuestion) -> float:
        best = list(dict.fromkeys(probe.messages[row] for row in _order(probe.features, weights)))[:_BENCHMARK_TOP]
        return len(probe.evidence.intersection(best)) / len(probe.evidence)

    return np.array([np.mean([recall(probe) for probe in probes]) for probes in benchmark])


def _users(calls: Sequence[Judged]) -> list[str]:
    return [call.user for call in calls]
