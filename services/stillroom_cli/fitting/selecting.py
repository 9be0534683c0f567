"""Fits the selector to labelled conversations and the training scenes, and scores it on what a fit left out."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from stillroom.context.scoring import Models
from stillroom.context.selector import Selector
from stillroom.heads.model import Heads
from stillroom.heads.network import Matrix, Recipe, train
from stillroom.model.labelled import Conversation
from stillroom.recall.packing import Counter
from stillroom.recall.weights import Weights
from stillroom_cli.evaluation.judging import Verdict, judged
from stillroom_cli.fitting.cases import Case, cases_of
from stillroom_cli.fitting.remembering import Remembering
from stillroom_cli.fitting.scenes import among_other_chat, read_scenes, sessions_in, unanswerable

FOLDS = 3
SCENES = "training scenes"

_RECIPE = Recipe(hidden=32, epochs=8, batch=512, rate=0.01, decay=0.1, dropout=0.1, members=2)
_HISTORIES_A_SCENE = 2
_ALWAYS_ANSWERABLE = ("resume", "profile", "open")


@dataclass(frozen=True)
class Lesson:
    case: Case
    fold: int
    """A conversation's cases share one, so that a score is on conversations that the fit has not seen."""
    inputs: Matrix
    needed: Matrix
    names: tuple[str, ...]


async def cases_by_source(
    files: Sequence[tuple[str, Sequence[Conversation]]],
    skipped: Collection[str],
    memory: Remembering,
    progress: Callable[[str], None],
) -> dict[str, list[list[Case]]]:
    """For each file and for the scenes, the cases of each conversation."""
    cases: dict[str, list[list[Case]]] = {}
    pools = []
    for name, conversations in files:
        cases[name], sessions = [], []
        for number, conversation in enumerate(conversations, start=1):
            progress(f"Reading {name}, conversation {number} of {len(conversations)}")
            items = await memory.items(conversation.stored())
            questions = [question for question in conversation.questions if question.category not in skipped]
            cases[name].append(await cases_of(conversation, questions, items, memory))
            sessions += sessions_in(items)
        pools += [sessions] if len(sessions) >= 100 else []
    progress("Reading the training scenes")
    scenes = [(scene, await memory.items(scene.stored())) for scene in read_scenes()]
    pools.append(
        [s for _, items in scenes for s in sessions_in(items) if not str(s[0].record.session_id).endswith("/0")]
    )
    cases[SCENES] = []
    for scene, items in scenes:
        versions = [(scene, items)] * _HISTORIES_A_SCENE
        if scene.questions[0].category not in _ALWAYS_ANSWERABLE:
            versions.append(unanswerable(scene, items))
        cases[SCENES].append([await among_other_chat(*one, pools, seed, memory) for seed, one in enumerate(versions)])
    return cases


def lessons_of(conversations: Sequence[Sequence[Case]], heads: Heads) -> list[Lesson]:
    return [
        Lesson(case, number % FOLDS, *example)
        for number, cases in enumerate(conversations)
        for case in cases
        if (example := case.example(heads))
    ]


def fitted(sources: Mapping[str, Sequence[Lesson]], left_out: int | None = None) -> Selector:
    """A source's say grows with the root of its size, so that a small one is heard and not learnt by heart."""
    typical = np.mean([len(lessons) for lessons in sources.values()])
    used = [(one, (typical / len(ones)) ** 0.5) for ones in sources.values() for one in ones if one.fold != left_out]
    inputs = np.concatenate([lesson.inputs for lesson, _ in used])
    targets = np.concatenate([lesson.needed for lesson, _ in used])[:, None]
    weights = np.concatenate([np.full(len(lesson.needed), say, np.float32) for lesson, say in used])[:, None]
    return Selector(train(inputs, (), targets, weights, 0, _RECIPE), used[0][0].names)


def verdicts(lessons: Sequence[Lesson], by_fold: Sequence[Selector], heads: Heads, counter: Counter) -> list[Verdict]:
    found = []
    for lesson in lessons:
        packed = lesson.case.packed(Models(heads, by_fold[lesson.fold], Weights.shipped()), counter)
        found.append(judged(lesson.case.question, packed.memories, packed.prompt, packed.tokens))
    return found
