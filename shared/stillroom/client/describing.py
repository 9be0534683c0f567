"""Replies in a few words, for the command line and the MCP tools."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stillroom.model.api import SearchResult
    from stillroom.model.memories import Memory


def label(memory: "Memory") -> str:
    name = memory.type if memory.kind == "fact" else "episode"
    state = "outdated" if memory.outdated else memory.status
    where = f" in {memory.space}{f' from {memory.user_id}' * bool(memory.user_id)}" if memory.space else ""
    return (name if state == "active" else f"{name} ({state})") + where


def incomplete(result: "SearchResult") -> str:
    """Empty unless a store was out of reach: a failure must not pass for "no memories"."""
    return f"This may be incomplete: {', '.join(result.degraded)} could not be reached." if result.degraded else ""
