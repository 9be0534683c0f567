"""What replaying a baseline and a challenger gives, and whether that is enough to promote."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np

from stillroom.learning.settings import LearningSettings
from stillroom.learning.splits import influence, lower_bound, without_best_user
from stillroom.model.learning import Check, Differences, Scores
from stillroom.recall.corpus import Numbers

T = TypeVar("T")

FEWEST_REPLAYED = 12
_TIMED_CALLS = 50
_CHANGES_SHOWN = 8


@dataclass(frozen=True)
class Replay:
    """How one version did."""

    weights: dict[str, float]
    quality: Numbers
    """For each held-out example, from 0 to 1."""
    errors: float
    benchmark: Numbers
    """For each file of the fixed benchmark."""
    latency_ms: float


@dataclass(frozen=True)
class Trial:
    baseline: Replay
    challenger: Replay
    users: list[str]
    """For each held-out example."""
    split: Literal["user", "time", "none"]
    first_benchmark: Numbers
    """Version 0's, so that small losses cannot add up from one version to the next."""

    def scores(self, replay: Replay, version: str) -> Scores:
        return Scores(
            version=version,
            quality=round(self._mean(replay.quality), 4),
            errors=round(replay.errors, 4),
            benchmark=round(float(replay.benchmark.mean()), 4),
            latency_ms=round(replay.latency_ms, 4),
        )

    def differences(self, settings: LearningSettings) -> Differences:
        before, after = self.baseline, self.challenger
        gains = after.quality - before.quality
        low = lower_bound(gains, influence(self.users), settings.learn_confidence) if self.users else 0.0
        changes = {name: round(weight - before.weights[name], 4) for name, weight in after.weights.items()}
        largest = sorted(filter(changes.get, changes), key=lambda name: -abs(changes[name]))[:_CHANGES_SHOWN]
        return Differences(
            quality=round(self._mean(gains), 4),
            quality_low=round(low, 4),
            errors=round(after.errors - before.errors, 4),
            benchmark=round(float((after.benchmark - before.benchmark).mean()), 4),
            latency_ms=round(after.latency_ms - before.latency_ms, 4),
            weights={name: changes[name] for name in largest},
        )

    def checks(self, settings: LearningSettings) -> list[Check]:
        change, count = self.differences(settings), len(self.users)
        gains = self.challenger.quality - self.baseline.quality
        spread = without_best_user(gains, influence(self.users), self.users) if self.users else 0.0
        loss = benchmark_loss(self.challenger.benchmark, self.baseline.benchmark, self.first_benchmark)
        least, sure = settings.learn_min_gain, settings.learn_confidence
        return [
            _at_least("replayed", "Held-out examples", count, FEWEST_REPLAYED),
            _at_least("gain", "Gain on held-out evidence", change.quality, least),
            Check(
                name="not_noise",
                passed=change.quality_low > 0,
                reason=f"Gain that {sure:.1%} of bootstrap samples reach: {change.quality_low:g} (must be above 0).",
            ),
            _at_least("many_users", "Gain without the user who helps it most", spread, least / 2),
            _at_most("errors", "Rise in errors", change.errors, settings.learn_max_error_rise),
            _at_most("benchmark", "Loss on the fixed benchmark", loss, settings.learn_max_benchmark_loss),
            _at_most("latency", "Rise in latency, in ms", change.latency_ms, settings.learn_max_latency_rise_ms),
        ]

    def _mean(self, values: Numbers) -> float:
        return mean_over_users(values, self.users)


def enough_new(count: int, needed: int) -> Check:
    return _at_least("new_examples", "New examples", count, needed)


def mean_over_users(values: Numbers | Sequence[float], users: Sequence[str]) -> float:
    return float(np.average(values, weights=influence(users))) if users else 0.0


def benchmark_loss(challenger: Numbers, baseline: Numbers, first: Numbers) -> float:
    """The worst over the files, so that a few cases of the operator's are not drowned by ours."""
    return max(float((np.maximum(baseline, first) - challenger).max()), 0.0)


def milliseconds_a_call(score: Callable[[T], object], calls: Sequence[T]) -> float:
    """This thread's processor time, which other work on the machine does not sway."""
    calls, started = calls[:_TIMED_CALLS], time.thread_time()
    for call in calls:
        score(call)
    return 1000 * (time.thread_time() - started) / max(len(calls), 1)


def _at_least(name: str, what: str, value: float, least: float) -> Check:
    return Check(name=name, passed=value >= least, reason=f"{what}: {round(value, 4):g} (at least {least:g} needed).")


def _at_most(name: str, what: str, value: float, most: float) -> Check:
    return Check(name=name, passed=value <= most, reason=f"{what}: {round(value, 4):g} (at most {most:g} allowed).")
