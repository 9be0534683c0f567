"""Anthropic's Messages API."""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

import anthropic
import httpx2

from stillroom.errors import SetupError
from stillroom.providers.chat import failures
from stillroom.providers.chat.base import Completion, Prompt
from stillroom.providers.chat.settings import ChatSettings
from stillroom.providers.chat.usage import count_tokens

_CONNECT_SECONDS = 10
_OVERLOADED = 529
_CUT_OFF = ("max_tokens", "model_context_window_exceeded")


class AnthropicChat:
    def __init__(self, model: str, settings: ChatSettings) -> None:
        self.name = f"anthropic:{model}"
        self._model = model
        # The key in the environment belongs to the address in the environment, not to one set only for Stillroom.
        ambient = None if settings.llm_anthropic_url else os.environ.get("ANTHROPIC_API_KEY")
        key = settings.llm_anthropic_api_key or ambient
        url = settings.llm_anthropic_url or os.environ.get("ANTHROPIC_BASE_URL") or None
        if not key and not url:
            raise SetupError(
                "The provider anthropic needs a key. Set ANTHROPIC_API_KEY or STILLROOM_LLM_ANTHROPIC_API_KEY."
            )
        self._client = anthropic.AsyncAnthropic(
            api_key=key or "unused",
            base_url=url,
            timeout=anthropic.Timeout(settings.llm_timeout_seconds, connect=_CONNECT_SECONDS),
            max_retries=0,
        )
        self._takes_schema = True

    async def complete(self, prompt: Prompt) -> Completion:
        with self._translated():
            reply = await self._create(prompt, stream=False)
        if not isinstance(getattr(reply, "content", None), list):
            raise failures.unreadable(self.name)
        self._count(reply.usage)
        if reply.stop_reason == "refusal":
            raise failures.declined(self.name)
        text = "".join(block.text or "" for block in reply.content if block.type == "text")
        return Completion(text, reply.stop_reason in _CUT_OFF)

    async def stream(self, prompt: Prompt) -> AsyncIterator[str]:
        with self._translated():
            async with await self._create(prompt, stream=True) as events:
                async for event in events:
                    if event.type == "message_start":
                        count_tokens(self.name, getattr(event.message.usage, "input_tokens", None), None)
                    elif event.type == "message_delta":
                        count_tokens(self.name, None, getattr(event.usage, "output_tokens", None))
                    elif event.type == "content_block_delta" and event.delta.type == "text_delta":
                        yield event.delta.text

    async def aclose(self) -> None:
        await self._client.close()

    async def _create(self, prompt: Prompt, stream: bool) -> Any:
        options: dict[str, Any] = {
            "model": self._model,
            "max_tokens": prompt.max_tokens,
            "messages": [{"role": turn.role, "content": turn.content} for turn in prompt.turns],
            "stream": stream,
        }
        if prompt.system:
            options["system"] = prompt.system
        if prompt.schema and self._takes_schema:
            try:
                shape: Any = {"format": {"type": "json_schema", "schema": prompt.unbounded_schema()}}
                return await self._client.messages.create(**options, output_config=shape)
            except anthropic.BadRequestError as error:
                # Older models have no structured output, and go by the prompt's description of the shape.
                if not any(name in str(error.body) for name in ("output_config", "output format", "output_format")):
                    raise
                self._takes_schema = False
        return await self._client.messages.create(**options)

    def _count(self, usage: object) -> None:
        count_tokens(self.name, getattr(usage, "input_tokens", None), getattr(usage, "output_tokens", None))

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except anthropic.APIStatusError as error:
            # An error event inside a stream carries the stream's own status, 200.
            status = _OVERLOADED if error.status_code == 200 else error.status_code
            raise failures.refused(self.name, status, error.response.headers, error.body) from None
        except (anthropic.APIConnectionError, httpx2.TransportError) as error:
            slow = isinstance(error, httpx2.ReadTimeout) or isinstance(error.__cause__, httpx2.ReadTimeout)
            raise (failures.timed_out if slow else failures.unreachable)(self.name) from None
        except (anthropic.AnthropicError, ValueError):
            raise failures.unreadable(self.name) from None
