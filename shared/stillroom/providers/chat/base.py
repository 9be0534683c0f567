"""What every chat provider takes and gives."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from stillroom.errors import Unprocessable


@dataclass(frozen=True)
class ChatTurn:
    role: Literal["user", "assistant"]
    content: str


@dataclass(frozen=True)
class Prompt:
    system: str
    turns: Sequence[ChatTurn]
    max_tokens: int = 1024
    schema: dict[str, Any] | None = None
    """A JSON Schema for the reply. Not every server enforces it, so `system` should describe the shape too."""

    @classmethod
    def of(cls, system: str, text: str, max_tokens: int = 1024, schema: dict[str, Any] | None = None) -> "Prompt":
        return cls(system, [ChatTurn("user", text)], max_tokens, schema)

    def unbounded_schema(self) -> Any:
        """The schema without limits on length, which hosted APIs refuse."""
        return _unbounded(self.schema)

    def messages(self) -> list[dict[str, str]]:
        """The form that OpenAI and Ollama share."""
        system = [{"role": "system", "content": self.system}] if self.system else []
        return system + [{"role": turn.role, "content": turn.content} for turn in self.turns]


def _unbounded(schema: Any) -> Any:
    if isinstance(schema, dict):
        return {key: _unbounded(value) for key, value in schema.items() if key not in ("maxItems", "maxLength")}
    return [_unbounded(item) for item in schema] if isinstance(schema, list) else schema


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool = False
    """The model stopped at a length limit."""


class TooLong(Unprocessable):
    """The prompt does not fit the model. A shorter one may."""


class Declined(Unprocessable):
    """The model or its content filter will not answer this prompt. It may answer a part of it."""


class Chat(Protocol):
    """Both calls raise `Unavailable` for an outage, `Unprocessable` for a refusal and `Retryable` for a bad reply."""

    name: str
    """Provider and model, such as `ollama:llama3.2`."""

    async def complete(self, prompt: Prompt) -> Completion: ...

    def stream(self, prompt: Prompt) -> AsyncIterator[str]:
        """The reply's text, piece by piece."""
        ...

    async def aclose(self) -> None: ...
