"""What an evaluation found, and its table."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from statistics import mean

from pydantic import BaseModel, ConfigDict

from stillroom.model.labelled import Question
from stillroom_cli.common import count, table


@dataclass(frozen=True)
class Answer:
    """What one strategy would have shown the model for one question."""

    question: Question
    messages: frozenset[str]
    """The ids of the messages behind it."""
    unmarked: frozenset[str]
    """Those of them that were not marked outdated."""
    tokens: int
    milliseconds: float
    called_vector_store: bool


class Figures(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    evidence_recall: float | None
    """The share of a question's evidence in the context, averaged over the questions that have any."""
    recall_by_category: dict[str, float]
    stale_unmarked: float | None
    """Of the questions whose answer changed, the share that were shown the old one with no mark."""
    vector_store_calls: int
    """Questions for which the vector store was asked."""
    warmups: int
    """Sessions opened beforehand. Each may read the vector store, off the path of any question."""
    context_tokens: float
    unanswerable_tokens: float | None
    """The mean tokens for questions that the conversation does not answer, where less is better."""
    latency_p50_ms: float
    latency_p95_ms: float


class EvaluationReport(BaseModel):
    source: str
    conversations: int
    messages: int
    questions: int
    top_k: int
    max_tokens: int
    strategies: dict[str, Figures]


def figures_of(answers: Sequence[Answer], warmups: int = 0) -> Figures:
    recalls: dict[str, list[float]] = defaultdict(list)
    for answer in answers:
        if evidence := set(answer.question.evidence):
            recalls[answer.question.category].append(len(evidence & answer.messages) / len(evidence))
    stale = [not answer.unmarked.isdisjoint(answer.question.stale) for answer in answers if answer.question.stale]
    unanswerable = [answer.tokens for answer in answers if not answer.question.evidence]
    times = sorted(answer.milliseconds for answer in answers)
    return Figures(
        evidence_recall=mean(value for values in recalls.values() for value in values) if recalls else None,
        recall_by_category={category: mean(values) for category, values in sorted(recalls.items())},
        stale_unmarked=mean(stale) if stale else None,
        vector_store_calls=sum(answer.called_vector_store for answer in answers),
        warmups=warmups,
        context_tokens=mean(answer.tokens for answer in answers),
        unanswerable_tokens=mean(unanswerable) if unanswerable else None,
        latency_p50_ms=times[ceil(0.5 * len(times)) - 1],
        latency_p95_ms=times[ceil(0.95 * len(times)) - 1],
    )


def heading(report: EvaluationReport) -> str:
    sizes = (count(report.conversations, "conversation"), count(report.messages, "message"))
    return f"{report.source}: {', '.join(sizes)}, {count(report.questions, 'question')}"


def as_text(report: EvaluationReport) -> str:
    columns = list(report.strategies.values())

    def row(label: str, field: str, style: str) -> list[str | None]:
        values = [getattr(figures, field) for figures in columns]
        return [label, *(None if value is None else format(value, style) for value in values)]

    def category_row(category: str) -> list[str | None]:
        return [f"· {category}", *(f"{figures.recall_by_category[category]:.3f}" for figures in columns)]

    rows = [
        row("Evidence recall", "evidence_recall", ".3f"),
        *map(category_row, columns[0].recall_by_category),
        row("Stale answers unmarked", "stale_unmarked", ".0%"),
        row("Vector-store calls", "vector_store_calls", ","),
        row("Warm-ups beforehand", "warmups", ","),
        row("Context tokens, mean", "context_tokens", ",.0f"),
        row("· where nothing answers", "unanswerable_tokens", ",.0f"),
        row("Latency p50, ms", "latency_p50_ms", ".1f"),
        row("Latency p95, ms", "latency_p95_ms", ".1f"),
    ]
    return f"{heading(report)}\n\n{table(['', *report.strategies], [cells for cells in rows if cells[1]])}"
