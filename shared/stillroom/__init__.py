"""Stillroom: memory for LLM applications.

The names below load on first use, so that importing the package costs a service or a command nothing.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stillroom.client.clients import AsyncStillroom as AsyncStillroom
    from stillroom.client.clients import Stillroom as Stillroom
    from stillroom.client.context import Context as Context
    from stillroom.client.errors import APIError as APIError
    from stillroom.client.errors import BadArgument as BadArgument
    from stillroom.client.errors import Conflict as Conflict
    from stillroom.client.errors import ConnectionFailed as ConnectionFailed
    from stillroom.client.errors import Forbidden as Forbidden
    from stillroom.client.errors import InvalidRequest as InvalidRequest
    from stillroom.client.errors import NotFound as NotFound
    from stillroom.client.errors import RateLimited as RateLimited
    from stillroom.client.errors import ServerError as ServerError
    from stillroom.client.errors import TimedOut as TimedOut
    from stillroom.client.errors import Unauthorized as Unauthorized
    from stillroom.client.publishers import AsyncPublisher as AsyncPublisher
    from stillroom.client.publishers import Publisher as Publisher
    from stillroom.client.search import SearchResult as SearchResult
    from stillroom.errors import StillroomError as StillroomError
    from stillroom.model.api import Published as Published
    from stillroom.model.api import Receipt as Receipt
    from stillroom.model.api import Session as Session
    from stillroom.model.api import Turn as Turn
    from stillroom.model.memories import Memory as Memory
    from stillroom.model.messages import Message as Message

    __version__: str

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
    __all__ = sorted(" ".join(_HOMES.values()).split())
    if not find_spec("redis"):  # the light client, without its extra
        __all__ = [name for name in __all__ if not name.endswith("Publisher")]

    def __getattr__(name: str) -> object:
        if name == "__version__":
            metadata = import_module("importlib.metadata")
            try:
                return metadata.version("stillroom")
            except metadata.PackageNotFoundError:
                return metadata.version("stillroom-client")
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"stillroom.{home}"), name)
        raise AttributeError(f"module 'stillroom' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
