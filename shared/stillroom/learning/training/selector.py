"""Fits the selector to labelled conversations and the training scenes, and scores it on what a fit left out."""

import random
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

import numpy as np

from stillroom.context.scoring import Models
from stillroom.context.selector import Selector
from stillroom.heads.model import Heads
from stillroom.heads.network import Matrix, Recipe, train
from stillroom.learning.training.cases import ContextCase, cases_of
from stillroom.learning.training.judging import ContextScore, judged, means_of
from stillroom.learning.training.linker import History, LabelledPairs, fitted_linker, link_scores, marked
from stillroom.learning.training.lives import read_lives
from stillroom.learning.training.remembering import Remembering
from stillroom.learning.training.reshaping import reshaped
from stillroom.learning.training.scenes import (
    Pools,
    among_other_chat,
    lone_turn,
    read_scenes,
    sessions_in,
    unanswerable,
    with_other_chat,
)
from stillroom.model.labelled import Conversation
from stillroom.recall.item import Item
from stillroom.recall.packing import Counter
from stillroom.recall.weights import Weights

FOLDS = 3
SCENES, LIVES, PROMPTS = "training scenes", "training lives", "prompts"

Marks = list[tuple[int, LabelledPairs]]
"""Each with its fold."""

_RECIPE = Recipe(hidden=32, epochs=8, batch=512, rate=0.01, decay=0.1, dropout=0.1, members=2)
_HISTORIES_A_SCENE = 2
_RESHAPED, _RESHAPED_OF_A_FILE = 0.5, 0.15
_ALWAYS_ANSWERABLE = ("resume", "profile", "open")


@dataclass(frozen=True)
class SelectorExample:
    case: ContextCase
    fold: int
    """A conversation's cases share one, so that a score is on conversations that the fit has not seen."""
    inputs: Matrix
    needed: Matrix
    names: tuple[str, ...]


class TrainingSet(NamedTuple):
    """By source, and then by conversation."""

    cases: dict[str, list[list[ContextCase]]]
    histories: dict[str, list[list[History]]]


async def material_of(
    files: Sequence[tuple[str, Sequence[Conversation]]],
    prompts: Sequence[str],
    skipped: Collection[str],
    memory: Remembering,
    progress: Callable[[str], None],
) -> TrainingSet:
    """From each file, the training scenes and the training lives. `prompts` are tasks that need no memory."""
    (cases, histories), pools = TrainingSet(defaultdict(list), defaultdict(list)), []
    for name, conversations in files:
        sessions = []
        for number, conversation in enumerate(conversations, start=1):
            progress(f"Reading {name}, conversation {number} of {len(conversations)}")
            items = await memory.items(conversation.stored())
            questions = [question for question in conversation.questions if question.category not in skipped]
            cases[name].append(await cases_of(conversation, questions, items, memory))
            histories[name].append([History(items, questions)])
            sessions += sessions_in(items)
        pools += [sessions] if len(sessions) >= 100 else []
    progress("Reading the training scenes and lives")
    scenes = [(scene, await memory.items(scene.stored())) for scene in read_scenes()]
    lives = [(life, await memory.items(life.stored())) for life in read_lives()]
    pools.append(
        [s for _, items in scenes for s in sessions_in(items) if not str(s[0].record.session_id).endswith("/0")]
    )
    # Two lives in one history would revise each other, but any life can stand around a scene.
    with_lives = [*pools, [session for _, items in lives for session in sessions_in(items)]]
    for scene, items in scenes:
        versions = [(scene, items)] * _HISTORIES_A_SCENE
        if scene.questions[0].category not in _ALWAYS_ANSWERABLE:
            versions.append(unanswerable(scene, items))
        cases[SCENES].append([await among_other_chat(*one, with_lives, at, memory) for at, one in enumerate(versions)])
        if scene.questions[0].outdated:
            histories[SCENES].append(_among_others(scene, items, pools, complete=False))
    histories[LIVES] += (_among_others(life, items, pools, complete=True) for life, items in lives)
    for number, (prompt, (_, items)) in enumerate(zip(prompts, cycle(lives))):
        cases[PROMPTS].append([await among_other_chat(lone_turn(f"{number}", prompt), items, with_lives, 0, memory)])
    return TrainingSet(cases | _other_shapes(cases), histories)


def _other_shapes(cases: Mapping[str, Sequence[Sequence[ContextCase]]]) -> dict[str, list[list[ContextCase]]]:
    """Each keeps its conversation's fold."""
    shapes: dict[str, list[list[ContextCase]]] = defaultdict(lambda: [[] for _ in range(FOLDS)])
    for name, conversations in cases.items():
        chance, share = random.Random(name), _RESHAPED if name in (SCENES, PROMPTS) else _RESHAPED_OF_A_FILE
        for number, own in enumerate(conversations):
            for shape, case in reshaped(own, share, chance):
                shapes[shape][number % FOLDS].append(case)
    return shapes


def _among_others(told: Conversation, items: Sequence[Item], pools: Pools, *, complete: bool) -> list[History]:
    chance = random.Random(told.user_id)
    versions = (with_other_chat(items, pools, chance, 0) for _ in range(_HISTORIES_A_SCENE))
    return [History(version, told.questions, complete) for version in versions]


def fit(material: TrainingSet, heads: Heads, counter: Counter) -> tuple[Selector, dict[str, dict[str, float | None]]]:
    """A selector that has seen everything, and for each source the scores of selectors that had not seen it all."""
    sources = {name: found for name, cases in material.cases.items() if (found := lessons_of(cases, heads))}
    marks = {name: marks_of(histories, heads) for name, histories in material.histories.items()}
    by_fold = [fitted(sources, marks, left_out=fold) for fold in range(FOLDS)]
    scores = {name: means_of(verdicts(lessons, by_fold, heads, counter)) for name, lessons in sources.items()}
    scores[LIVES] = dict(link_scores((one, by_fold[fold].linker) for fold, one in marks[LIVES]))
    return fitted(sources, marks), scores


def marks_of(conversations: Sequence[Sequence[History]], heads: Heads) -> Marks:
    return [
        (number % FOLDS, one)
        for number, histories in enumerate(conversations)
        for history in histories
        if (one := marked(history, heads))
    ]


def lessons_of(conversations: Sequence[Sequence[ContextCase]], heads: Heads) -> list[SelectorExample]:
    return [
        SelectorExample(case, number % FOLDS, *example)
        for number, cases in enumerate(conversations)
        for case in cases
        if (example := case.example(heads))
    ]


def fitted(
    sources: Mapping[str, Sequence[SelectorExample]], marks: Mapping[str, Marks], left_out: int | None = None
) -> Selector:
    """A source's say grows with the root of its size, so that a small one is heard and not learnt by heart."""
    typical = np.mean([len(lessons) for lessons in sources.values()])
    used = [(one, (typical / len(ones)) ** 0.5) for ones in sources.values() for one in ones if one.fold != left_out]
    inputs = np.concatenate([lesson.inputs for lesson, _ in used])
    targets = np.concatenate([lesson.needed for lesson, _ in used])[:, None]
    weights = np.concatenate([np.full(len(lesson.needed), say, np.float32) for lesson, say in used])[:, None]
    linker = fitted_linker([one for ones in marks.values() for fold, one in ones if fold != left_out])
    return Selector(train(inputs, (), targets, weights, 0, _RECIPE), used[0][0].names, linker)


def verdicts(
    lessons: Sequence[SelectorExample], by_fold: Sequence[Selector], heads: Heads, counter: Counter
) -> list[ContextScore]:
    found = []
    for lesson in lessons:
        packed = lesson.case.packed(Models(heads, by_fold[lesson.fold], Weights.shipped()), counter)
        found.append(judged(lesson.case.question, packed.memories, packed.prompt, packed.tokens))
    return found
