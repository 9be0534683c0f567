"""Training a challenger for the router from trajectories, and replaying both."""

import random
import zlib
from collections.abc import Sequence

import numpy as np

from stillroom.learning.fit import RankingExample, fit
from stillroom.learning.router.model import CaseIndex, Lesson, Router
from stillroom.learning.splits import folds, influence
from stillroom.learning.trial import Replay, Trial, mean_over_users, milliseconds_a_call
from stillroom.recall.corpus import Numbers

_PULL = 0.02
_PARTS = 5
_HIDDEN_SHARE = 0.5
_BUILT_IN = ("answer", "recall")

Benchmark = Sequence[Sequence[Lesson]]
"""File by file."""


def trial_of(new: Sequence[Lesson], earlier: Sequence[Lesson], active: Router, benchmark: Benchmark) -> Trial:
    """`new` comes oldest first. `earlier` are the active version's cases that the challenger keeps."""
    distinct = list({(each.user, _task(each), each.right, *each.wrong): each for each in new}.values())
    split, parts = folds([lesson.user for lesson in distinct])
    held_out: list[Lesson] = []
    trained: list[Router] = []
    for part in parts:
        held_out += [distinct[at] for at in part.held_out]
        trained += [train([*earlier, *(distinct[at] for at in part.train)], active)] * len(part.held_out)
    before = _replay(held_out, [active] * len(held_out), active, benchmark)
    after = _replay(held_out, trained, train([*earlier, *new], active), benchmark)
    return Trial(before, after, _teachers(held_out), split, _accuracies(benchmark, Router.named({})))


def comparison(lessons: Sequence[Lesson], baseline: Router, other: Router, benchmark: Benchmark) -> Trial:
    """Two versions as they are, with no training."""
    before, after = (_replay(lessons, [each] * len(lessons), each, benchmark) for each in (baseline, other))
    return Trial(before, after, _teachers(lessons), "none", before.benchmark)


def train(lessons: Sequence[Lesson], active: Router) -> Router:
    """Each task is described by cases other than itself, as a new task will be.

    It is seen a second time with the cases of some options hidden, so that a tool declared tomorrow can still win.
    """
    chance, examples = random.Random(0), []
    weights = influence([lesson.user for lesson in lessons]).tolist()
    for part in range(_PARTS):
        others = CaseIndex([lesson for lesson in lessons if _task(lesson) % _PARTS != part])
        for lesson, weight in zip(lessons, weights, strict=True):
            if lesson.right and _task(lesson) % _PARTS == part:
                keys = lesson.question.keys
                gains = (np.array(keys) == lesson.right) * lesson.reward
                hidden = frozenset(key for key in keys if key not in _BUILT_IN and chance.random() < _HIDDEN_SHARE)
                examples.append(RankingExample(others.features(lesson.question), gains, weight))
                examples.append(RankingExample(others.features(lesson.question, hidden), gains, weight / 2))
    return Router(fit(examples, active.weights, _PULL), CaseIndex(lessons))


def _task(lesson: Lesson) -> int:
    return zlib.crc32(lesson.question.vector.tobytes())


def _replay(lessons: Sequence[Lesson], each: Sequence[Router], serving: Router, benchmark: Benchmark) -> Replay:
    chosen = [(lesson, router.choose(lesson.question)) for lesson, router in zip(lessons, each, strict=True)]
    return Replay(
        weights=serving.by_name,
        quality=np.array([float(key == lesson.right) for lesson, key in chosen if lesson.right]),
        errors=mean_over_users([float(key in lesson.wrong) for lesson, key in chosen], [one.user for one in lessons]),
        benchmark=_accuracies(benchmark, serving),
        latency_ms=milliseconds_a_call(serving.choose, [lesson.question for lesson in lessons]),
    )


def _accuracies(benchmark: Benchmark, router: Router) -> Numbers:
    return np.array([np.mean([router.choose(each.question) == each.right for each in cases]) for cases in benchmark])


def _teachers(lessons: Sequence[Lesson]) -> list[str]:
    return [lesson.user for lesson in lessons if lesson.right]
