"""Memories as text for people."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from stillroom.client.describing import incomplete, label
from stillroom_cli.common import note, one_line, table

if TYPE_CHECKING:
    from stillroom import Memory
    from stillroom.model.api import SearchResult

_LINE = 160


def day(memory: "Memory") -> str:
    """An undated memory carries the time of its import, which is not when it was said."""
    return "undated" if memory.undated else str(memory.valid_from.date())


def memory_table(memories: Sequence["Memory"]) -> str:
    rows = [[memory.id, day(memory), label(memory), one_line(memory.text, _LINE)] for memory in memories]
    if any(memory.score is not None for memory in memories):
        scores = [f"{memory.score or 0:.2f}" for memory in memories]
        return table(["SCORE", "ID", "DATE", "TYPE", "TEXT"], [[s, *row] for s, row in zip(scores, rows, strict=True)])
    return table(["ID", "DATE", "TYPE", "TEXT"], rows)


def memory_sheet(memory: "Memory") -> str:
    start = day(memory) if memory.undated else f"from {day(memory)}"
    facts = {
        "id": memory.id,
        "type": label(memory),
        "valid": start + (f" to {memory.valid_to.date()}" if memory.valid_to else ""),
        "importance": memory.importance,
        "project": memory.project,
        "agent": memory.agent_id and f"{memory.agent_id} ({memory.visibility})",
        "key": memory.key,
        "metadata": memory.metadata or None,
    }
    rows = [(name, value) for name, value in facts.items() if value is not None]
    rows += [("quote", f'"{source.quote}" in session {source.session_id}') for source in memory.sources]
    for past in memory.history or []:
        since = day(memory) if past.valid_from == memory.valid_from else past.valid_from.date()
        rows.append(("history", f"{since} {past.status}: {past.text}"))
    return "\n".join([memory.text, *(f"  {name:<11}{one_line(value, 2 * _LINE)}" for name, value in rows)])


def warn_if_incomplete(result: "SearchResult") -> None:
    for warning in result.warnings:
        note(warning)
    if result.degraded:
        note(f"{incomplete(result)} See `stillroom status`.")
