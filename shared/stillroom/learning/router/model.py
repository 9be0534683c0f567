"""The router: which of an agent's options fits a task, by their descriptions and by past cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stillroom.learning.splits import influence
from stillroom.model.routing import Action, Capabilities, Step
from stillroom.recall.corpus import Numbers
from stillroom.recall.features import Features
from stillroom.recall.item import Vector

ROUTER_FEATURES = ("description", "nearest_case", "typical_case", "has_cases", "failed_case")
BY_DESCRIPTION = np.array([14.0, 0, 0, 0, 0])
"""The weights of `router-0`."""

_ANSWER_FLOOR = 0.17
"""A task that resembles no description more than this is best answered directly."""
_FAILURE_REACH = 0.5
"""A failure says nothing of a task that is less similar than this."""
_BUILT_IN: dict[Action, tuple[str, ...]] = {
    "answer": (
        "Answer a general knowledge question, or explain what something means.",
        "Hello, thanks, goodbye and other small talk.",
    ),
    "recall": (
        "Remember what I told you earlier, in a past conversation.",
        "What did we discuss or decide last time?",
        "What do you know about me, my family, my preferences and my favourite things?",
    ),
}


class Option(NamedTuple):
    action: Action
    name: str | None
    texts: tuple[str, ...]
    """What is embedded. The best match among them counts."""

    @property
    def key(self) -> str:
        return key_of(self)


def key_of(choice: Option | Step) -> str:
    return choice.action if choice.name is None else f"{choice.action}:{choice.name}"


def options_of(declared: Capabilities, taken: Sequence[Step] = ()) -> list[Option]:
    """Answer, recall, and what was declared. Where a decision names something else, its name describes it."""
    described: dict[tuple[Action, str], str] = {("skill", each.name): each.description for each in declared.skills}
    described |= {("tool", each.name): each.description for each in declared.tools}
    for step in taken:
        if step.name is not None:
            described.setdefault((step.action, step.name), "")
    return [Option(action, None, texts) for action, texts in _BUILT_IN.items()] + [
        Option(action, name, (f"{name.replace('_', ' ').replace('-', ' ')}: {description}",))
        for (action, name), description in described.items()
    ]


@dataclass(frozen=True)
class RoutingTask:
    """A task, and the options that were open."""

    vector: Vector
    keys: list[str]
    described: Numbers
    """For each option, the cosine of the task and its description."""


def question_of(vector: Vector, options: Sequence[Option], embedded: Mapping[str, Vector]) -> RoutingTask:
    described = [max(float(embedded[text] @ vector) for text in option.texts) for option in options]
    return RoutingTask(vector, [option.key for option in options], np.array(described))


@dataclass(frozen=True)
class Lesson:
    """What one trajectory teaches."""

    user: str
    question: RoutingTask
    right: str | None
    wrong: list[str]
    reward: float


class CaseIndex:
    """For each option, the tasks in which it proved right and those in which it proved wrong."""

    def __init__(self, lessons: Sequence[Lesson]) -> None:
        self._vectors = np.array([lesson.question.vector for lesson in lessons], np.float32)
        right: dict[str, list[int]] = {}
        wrong: dict[str, list[int]] = {}
        for row, lesson in enumerate(lessons):
            if lesson.right:
                right.setdefault(lesson.right, []).append(row)
            for key in lesson.wrong:
                wrong.setdefault(key, []).append(row)
        self._right = {key: np.array(rows) for key, rows in right.items()}
        self._wrong = {key: np.array(rows) for key, rows in wrong.items()}
        weights = influence([lesson.user for lesson in lessons])
        sums = {key: (weights[rows] @ self._vectors[rows]).astype(np.float32) for key, rows in self._right.items()}
        self._centres = {key: total / max(float(np.linalg.norm(total)), 1e-6) for key, total in sums.items()}

    @property
    def nbytes(self) -> int:
        return self._vectors.nbytes

    def features(self, question: RoutingTask, hidden: frozenset[str] = frozenset()) -> Features:
        """One row for each option. For one with no cases, or `hidden` ones, its description stands in for them."""
        comparable = self._vectors.shape[1:] == question.vector.shape
        alike = self._vectors @ question.vector if comparable else None
        rows = []
        for key, described in zip(question.keys, question.described.tolist(), strict=True):
            described = max(described, _ANSWER_FLOOR) if key == "answer" else described
            nearest, typical, has_cases, failed = described, described, False, 0.0
            if alike is not None and key not in hidden:
                if has_cases := key in self._right:
                    nearest, typical = alike[self._right[key]].max(), float(self._centres[key] @ question.vector)
                if key in self._wrong:
                    failed = max(alike[self._wrong[key]].max() - _FAILURE_REACH, 0.0)
            rows.append((described, nearest, typical, has_cases, failed))
        return np.array(rows, np.float32)


@dataclass(frozen=True)
class Router:
    weights: Numbers
    cases: CaseIndex

    @classmethod
    def named(cls, weights: Mapping[str, float], lessons: Sequence[Lesson] = ()) -> "Router":
        """A weight that is left out is that of `router-0`."""
        values = [weights.get(name, first) for name, first in zip(ROUTER_FEATURES, BY_DESCRIPTION, strict=True)]
        return cls(np.array(values, np.float64), CaseIndex(lessons))

    @property
    def by_name(self) -> dict[str, float]:
        return dict(zip(ROUTER_FEATURES, self.weights.tolist(), strict=True))

    def chances(self, question: RoutingTask) -> Numbers:
        logits = self.cases.features(question) @ self.weights
        odds: Numbers = np.exp(logits - logits.max())
        return odds / float(odds.sum())

    def choose(self, question: RoutingTask) -> str:
        return question.keys[int(self.chances(question).argmax())]

    def reason(self, question: RoutingTask, option: int) -> str:
        features = dict(zip(ROUTER_FEATURES, self.cases.features(question)[option].tolist(), strict=True))
        if features["has_cases"]:
            return f"it proved right for similar tasks (similarity {features['typical_case']:.2f})"
        if question.keys[option] == "answer" and question.described[option] < _ANSWER_FLOOR:
            return "no description matches the task"
        return f"its description matches the task best (similarity {features['description']:.2f})"
