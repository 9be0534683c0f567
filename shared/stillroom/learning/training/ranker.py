"""A whole fit: files in, weights and their recall out."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from pydantic import BaseModel, ConfigDict

from stillroom.errors import StillroomError
from stillroom.learning.fit import RankingExample, fit_afresh
from stillroom.learning.training.ranker_examples import RankerCase, lessons_of, recalls
from stillroom.learning.training.remembering import LoadReader, remembering
from stillroom.model.labelled import Conversation, Question
from stillroom.recall.weights import Weights


class FileResult(BaseModel):
    """Recall@10 on one file."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    file: str
    conversations: int
    questions: int
    served: float
    """By the weights that the settings name now."""
    fitted: float
    left_out: float | None
    """Each conversation by weights that were fitted without it. None if there is only one."""


@dataclass(frozen=True)
class ConversationCases:
    """One conversation's questions."""

    file: int
    lessons: list[RankerCase]
    examples: list[RankingExample]


async def fit_files(
    files: Sequence[tuple[str, Sequence[Conversation]]],
    served: Weights,
    *,
    skipped: Collection[str],
    folds: int,
    load_reader: LoadReader | None,
    cache: Path | None,
    progress: Callable[[str], None],
) -> tuple[Weights, list[FileResult]]:
    for name, conversations in files:
        if not any(_asked(conversation, skipped) for conversation in conversations):
            raise StillroomError(f"{name} has no question with evidence to fit on. Add some, or leave the file out.")
    courses = []
    async with remembering(cache, load_reader) as memory:
        for file, (name, conversations) in enumerate(files):
            for number, conversation in enumerate(conversations, start=1):
                if questions := _asked(conversation, skipped):
                    progress(f"Reading {name}, conversation {number} of {len(conversations)}")
                    lessons = await lessons_of(await memory.items(conversation.stored()), questions, memory.embedder)
                    courses.append(ConversationCases(file, lessons, [lesson.example(served) for lesson in lessons]))
    if not any(example.gains.any() for course in courses for example in course.examples):
        raise StillroomError("No question's evidence became a memory. Cite user or assistant turns that say something.")
    weights, results = judged(courses, [name for name, _ in files], served, folds)
    fitted_on = {
        "embedder": memory.embedder.name,
        "facts": load_reader is not None,
        "skipped_categories": sorted(skipped),
        "files": [result.model_dump(exclude={"served"}) for result in results],
    }
    return Weights(weights.values, fitted_on), results


def judged(
    courses: Sequence[ConversationCases], names: Sequence[str], served: Weights, folds: int
) -> tuple[Weights, list[FileResult]]:
    """Conversations are dealt into folds in turn, and each fold is left out once."""
    weights, folds = _fitted(courses), min(folds, len(courses))
    without = [_fitted([c for at, c in enumerate(courses) if at % folds != fold]) for fold in range(folds)]

    def recall(file: int, by_fold: Sequence[Weights]) -> float:
        mine = [(at, course) for at, course in enumerate(courses) if course.file == file]
        return round(fmean(r for at, course in mine for r in recalls(course.lessons, by_fold[at % len(by_fold)])), 3)

    return weights, [
        FileResult(
            file=name,
            conversations=sum(course.file == file for course in courses),
            questions=sum(len(course.lessons) for course in courses if course.file == file),
            served=recall(file, [served]),
            fitted=recall(file, [weights]),
            left_out=recall(file, without) if folds > 1 else None,
        )
        for file, name in enumerate(names)
    ]


def _fitted(courses: Sequence[ConversationCases]) -> Weights:
    groups: dict[int, list[RankingExample]] = {}
    for course in courses:
        groups.setdefault(course.file, []).extend(course.examples)
    return Weights(fit_afresh(list(groups.values())))


def _asked(conversation: Conversation, skipped: Collection[str]) -> list[Question]:
    return [question for question in conversation.questions if question.evidence and question.category not in skipped]
