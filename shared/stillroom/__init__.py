"""Stillroom: memory for LLM applications.

The names below load on first use, so that importing the package costs a service or a command nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stillroom.client.clients import AsyncStillroom, Stillroom
    from stillroom.client.context import Context
    from stillroom.client.errors import (
        APIError,
        BadArgument,
        Conflict,
        ConnectionFailed,
        Forbidden,
        InvalidRequest,
        NotFound,
        RateLimited,
        ServerError,
        TimedOut,
        Unauthorized,
    )
    from stillroom.client.publishers import AsyncPublisher, Publisher
    from stillroom.client.search import SearchResult
    from stillroom.errors import StillroomError
    from stillroom.model.api import Published, Receipt, Session, Turn
    from stillroom.model.memories import Memory
    from stillroom.model.messages import Message

    __version__: str

__all__ = [
    "APIError",
    "AsyncPublisher",
    "AsyncStillroom",
    "BadArgument",
    "Conflict",
    "ConnectionFailed",
    "Context",
    "Forbidden",
    "InvalidRequest",
    "Memory",
    "Message",
    "NotFound",
    "Published",
    "Publisher",
    "RateLimited",
    "Receipt",
    "SearchResult",
    "ServerError",
    "Session",
    "Stillroom",
    "StillroomError",
    "TimedOut",
    "Turn",
    "Unauthorized",
]

_HOMES = {
    "client.clients": "AsyncStillroom Stillroom",
    "client.context": "Context",
    "client.errors": "APIError BadArgument Conflict ConnectionFailed Forbidden InvalidRequest NotFound RateLimited "
    "ServerError TimedOut Unauthorized",
    "client.publishers": "AsyncPublisher Publisher",
    "client.search": "SearchResult",
    "errors": "StillroomError",
    "model.api": "Published Receipt Session Turn",
    "model.memories": "Memory",
    "model.messages": "Message",
}

if not TYPE_CHECKING:  # hidden from type checkers, which would otherwise accept any misspelt name

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version("stillroom")
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"stillroom.{home}"), name)
        raise AttributeError(f"module 'stillroom' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
