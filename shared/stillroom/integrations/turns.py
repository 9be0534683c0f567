"""What the adapters do alike."""

from typing import Any

from stillroom.client.errors import BadArgument
from stillroom.model.dialects import objects_in
from stillroom.model.messages import text_of

_QUERY_CHARACTERS = 4000


def query_of(content: object) -> str | None:
    """Its words. Of a long turn, the start and the end, where the request stands as a rule."""
    parts = (
        [{"type": "text", "text": p} if isinstance(p, str) else p for p in content] if isinstance(content, list) else []
    )
    text, half = content if isinstance(content, str) else text_of(objects_in(parts)), _QUERY_CHARACTERS // 2
    return (text if len(text) <= _QUERY_CHARACTERS else f"{text[:half]} … {text[-half:]}") or None


def with_block(content: Any, block: str, text_part: str = "text") -> Any:
    """The memories follow the user's words, so that all before them stays in a provider's prompt cache."""
    if not block:
        return content
    return f"{content}\n\n{block}" if isinstance(content, str) else [*content, {"type": text_part, "text": block}]


def expect_client(client: object, kind: type) -> None:
    if not isinstance(client, kind):
        raise BadArgument(f"This adapter takes a client of the class {kind.__name__}, not {type(client).__name__}.")
