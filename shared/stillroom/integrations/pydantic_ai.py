"""A capability for Pydantic AI: memories before each model call, and each run's turns recorded."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import AgentRunResult, RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelMessage, ModelRequest, TextPart, UserPromptPart
from pydantic_ai.models import ModelRequestContext

from stillroom.client.clients import AsyncStillroom
from stillroom.client.errors import BadArgument
from stillroom.client.outgoing import DEFAULT_SESSION
from stillroom.integrations.turns import expect_client, query_of
from stillroom.model.dialects import Raw


@dataclass
class StillroomMemory(AbstractCapability[Any]):
    """Pass it in an agent's `capabilities`. The session is the run's `conversation_id`."""

    client: AsyncStillroom
    user_id: str | Callable[[RunContext[Any]], str] | None = None
    """By default the client's. A function can take it from the run's `deps`."""
    agent_id: str | None = None
    project: str | None = None
    max_tokens: int = 1500
    spaces: Sequence[str] | None = None

    def __post_init__(self) -> None:
        expect_client(self.client, AsyncStillroom)

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        messages = list(request_context.messages)
        for at, message in reversed(list(enumerate(messages))):
            if isinstance(message, ModelRequest) and (
                asked := [p for p in message.parts if isinstance(p, UserPromptPart)]
            ):
                found = await self.client.context(
                    _words(asked[-1]), recent=0, max_tokens=self.max_tokens, spaces=self.spaces, **self._place(ctx)
                )
                if block := found.memory_prompt:
                    said = asked[-1].content
                    longer = replace(
                        asked[-1], content=f"{said}\n\n{block}" if isinstance(said, str) else [*said, block]
                    )
                    messages[at] = replace(message, parts=[longer if p is asked[-1] else p for p in message.parts])
                break
        return replace(request_context, messages=messages)

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        if said := [turn for message in result.new_messages() for turn in _spoken(message)]:
            await self.client.add(said, **self._place(ctx))
        return result

    def _place(self, ctx: RunContext[Any]) -> Raw:
        user_id = self.user_id(ctx) if callable(self.user_id) else self.user_id
        if callable(self.user_id) and not user_id:  # the client's user must not stand in
            raise BadArgument("The function given as user_id returned no id. Check that the run has its deps.")
        session_id = ctx.conversation_id or DEFAULT_SESSION
        return {"user_id": user_id, "session_id": session_id, "agent_id": self.agent_id, "project": self.project}


def _words(part: UserPromptPart) -> str | None:
    return query_of(part.content if isinstance(part.content, str) else list(part.content))


def _spoken(message: ModelMessage) -> Iterator[Raw]:
    for part in message.parts:
        if isinstance(part, UserPromptPart):
            texts = [part.content] if isinstance(part.content, str) else [p for p in part.content if isinstance(p, str)]
            yield {"role": "user", "content": "\n".join(texts)}
        elif isinstance(part, TextPart) and part.content:
            yield {"role": "assistant", "content": part.content}
