"""For LangGraph: a store, and a chat model that is given its context and has its turns recorded."""

from stillroom.integrations.langgraph.model import with_memory
from stillroom.integrations.langgraph.store import StillroomStore

__all__ = ["StillroomStore", "with_memory"]
