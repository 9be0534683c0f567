"""What the proxy must know of a model API."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from stillroom.model.dialects import Raw

BROKE_OFF = "The upstream's stream broke off. Send the request again."

# Answers are walked without checks, since a server that sends other shapes must still be passed through.
MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class Splice(NamedTuple):
    """A new value for one place in a request. The empty path is the whole request."""

    path: tuple[str | int, ...]
    value: object


class Earlier(NamedTuple):
    """What a request names of the history that the upstream holds."""

    follows: object = None
    """The id of the answer that it continues."""
    conversation: object = None
    items: Sequence[object] = ()
    """The ids of parts of earlier answers."""


class StreamReader(ABC):
    """Puts an answer together from server-sent events, however the network has cut them."""

    def __init__(self) -> None:
        self.done = False
        """The stream's last event has come."""
        self.ids: list[object] = []
        """Those of the answer and its parts so far, which a later request may name."""
        self.broken, self._unread = False, b""

    def feed(self, data: bytes) -> None:
        *lines, self._unread = (self._unread + data).replace(b"\r", b"\n").split(b"\n")
        for event in (line[5:].strip() for line in lines if line.startswith(b"data:")):
            if event == b"[DONE]":
                self.done = True
            elif event:
                try:
                    fields = json.loads(event)
                    self.broken |= bool(fields.get("error"))
                    self.take(fields)
                except MISSHAPEN:
                    self.broken = True

    @abstractmethod
    def take(self, event: Raw) -> None: ...

    @abstractmethod
    def answer(self) -> Raw | None:
        """As it would have been sent in one piece. None unless all of it came."""


class Dialect(ABC):
    path: ClassVar[str]
    """Under the upstream's base URL."""
    history: ClassVar[str] = "messages"
    """The request's list of turns."""
    text_part: ClassVar[str] = "text"
    stream: ClassVar[type[StreamReader]]
    broke_off: ClassVar[str]
    """The event on which this API's clients raise. Ending quietly would pass half an answer off as whole."""

    def user_fields(self, chat: Raw) -> Mapping[str, object]:
        """Those that may name the user, the first to count first."""
        return {name: chat.get(name) for name in ("user", "safety_identifier")}

    def items(self, chat: Raw) -> list[Any]:
        return items if isinstance(items := chat.get(self.history), list) else []

    def keeps_answer(self, chat: Raw) -> bool:
        """Whether the upstream keeps the answer to this request, for a later one to name."""
        return False

    def ids_in(self, answer: Raw) -> list[object]:
        return [answer.get("id")]

    def earlier(self, chat: Raw) -> Earlier:
        return Earlier()

    def takes_system(self, chat: Raw) -> bool:
        return True

    @abstractmethod
    def messages(self, item: Raw) -> list[Raw]:
        """The chat messages that one item of the history stands for."""

    @abstractmethod
    def reply(self, answer: Raw) -> list[Raw]:
        """The items that a whole answer adds to the history."""

    @abstractmethod
    def in_system(self, chat: Raw, block: str) -> Splice: ...

    def in_turn(self, chat: Raw, place: int, block: str) -> Splice:
        """After the user's words, so that a provider's cache reaches to their end."""
        return Splice((self.history, place, "content"), self.followed(chat[self.history][place]["content"], block))

    def followed(self, content: object, block: str) -> object:
        if isinstance(content, list):
            return [*content, {"type": self.text_part, "text": block}]
        return f"{content}\n\n{block}" if content else block
