"""How good one context is for a labelled question."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from stillroom.model.labelled import Question
from stillroom.model.memories import Memory


class ContextScore(NamedTuple):
    found: float | None
    """The share of the evidence that the context holds. None if the question has none."""
    misleading: bool | None
    """Whether it shows a stale statement as current, without what ended it. None if nothing is stale."""
    tokens: int


def judged(question: Question, memories: Sequence[Memory], prompt: str, tokens: int) -> ContextScore:
    """Where something is stale, only a memory that is shown as current counts as found."""
    shown, current = _cited(memories), _cited(m for m in memories if m.status == "active" and not m.outdated)
    counted, prompt = current if question.outdated else shown, prompt.casefold()
    found = [not counted.isdisjoint(item.ids) and item.text.casefold() in prompt for item in question.needed]
    stale = [not current.isdisjoint(item.ids) and shown.isdisjoint(item.ended_by) for item in question.outdated]
    return ContextScore(fmean(found) if found else None, any(stale) if stale else None, tokens)


def means_of(verdicts: Sequence[ContextScore]) -> dict[str, float | None]:
    columns = {
        name: [v for verdict in verdicts if (v := getattr(verdict, name)) is not None] for name in ContextScore._fields
    }
    return {name: round(fmean(values), 3) if values else None for name, values in columns.items()}


def _cited(memories: Iterable[Memory]) -> set[str]:
    """A fact that was said many times is one line, which cannot stand for more than its first few sources."""
    return {source.message_id for memory in memories for source in memory.sources[:3]}
