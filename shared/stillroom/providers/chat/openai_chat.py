"""OpenAI's Chat Completions, and the servers that copy it."""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
import openai

from stillroom.errors import SetupError
from stillroom.providers.chat import failures
from stillroom.providers.chat.base import Completion, Prompt
from stillroom.providers.chat.settings import ChatSettings
from stillroom.providers.chat.usage import count_tokens

_CONNECT_SECONDS = 10


class OpenAIChat:
    def __init__(self, model: str, settings: ChatSettings) -> None:
        self.name = f"openai:{model}"
        self._model = model
        # The key in the environment belongs to the address in the environment, not to one set only for Stillroom.
        key = settings.llm_openai_api_key or (None if settings.llm_openai_url else os.environ.get("OPENAI_API_KEY"))
        url = settings.llm_openai_url or os.environ.get("OPENAI_BASE_URL") or None
        if not key and not url:
            raise SetupError("The provider openai needs a key. Set OPENAI_API_KEY or STILLROOM_LLM_OPENAI_API_KEY.")
        self._client = openai.AsyncOpenAI(
            api_key=key or "unused",
            base_url=url,
            timeout=openai.Timeout(settings.llm_timeout_seconds, connect=_CONNECT_SECONDS),
            max_retries=0,
        )
        # OpenAI's reasoning models refuse `max_tokens`, and several compatible servers ignore its successor.
        self._limit_field = "max_tokens" if url else "max_completion_tokens"
        self._refused: set[str] = set()

    async def complete(self, prompt: Prompt) -> Completion:
        with self._translated():
            reply = await self._create(prompt, stream=False)
        if not getattr(reply, "choices", None) or getattr(reply.choices[0], "message", None) is None:
            raise failures.unreadable(self.name)
        self._count(reply.usage)
        choice = reply.choices[0]
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise failures.declined(self.name)
        if not isinstance(choice.message.content, str | None):
            raise failures.unreadable(self.name)
        return Completion(choice.message.content or "", choice.finish_reason == "length")

    async def stream(self, prompt: Prompt) -> AsyncIterator[str]:
        with self._translated():
            async with await self._create(prompt, stream=True) as chunks:
                async for chunk in chunks:
                    self._count(chunk.usage)
                    if chunk.choices and chunk.choices[0].delta and chunk.choices[0].delta.content:
                        yield chunk.choices[0].delta.content

    async def aclose(self) -> None:
        await self._client.close()

    async def _create(self, prompt: Prompt, stream: bool) -> Any:
        """Compatible servers differ in which options they take: one that is refused by name is not sent again."""
        while True:
            options = self._options(prompt, stream)
            try:
                return await self._client.chat.completions.create(model=self._model, **options)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                said = str(error.body)
                form = options.get("response_format", {}).get("type")
                if "max_tokens" in options and error.param == "max_tokens" and "max_completion_tokens" in said:
                    self._limit_field = "max_completion_tokens"
                elif form and ("response_format" in said or form in said):
                    self._refused.add(form)
                elif "stream_options" in options and "stream_options" in said:
                    self._refused.add("stream_options")
                else:
                    raise

    def _options(self, prompt: Prompt, stream: bool) -> dict[str, Any]:
        options: dict[str, Any] = {"messages": prompt.messages(), self._limit_field: prompt.max_tokens}
        if prompt.schema and "json_schema" not in self._refused:
            schema = {"name": "reply", "schema": prompt.unbounded_schema(), "strict": True}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif prompt.schema and "json_object" not in self._refused:
            options["response_format"] = {"type": "json_object"}
        if stream:
            options["stream"] = True
            if "stream_options" not in self._refused:
                options["stream_options"] = {"include_usage": True}
        return options

    def _count(self, usage: object) -> None:
        count_tokens(self.name, getattr(usage, "prompt_tokens", None), getattr(usage, "completion_tokens", None))

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except openai.APIStatusError as error:
            raise failures.refused(self.name, error.status_code, error.response.headers, error.body) from None
        except (openai.APIConnectionError, httpx2.TransportError) as error:
            slow = isinstance(error, httpx2.ReadTimeout) or isinstance(error.__cause__, httpx2.ReadTimeout)
            raise (failures.timed_out if slow else failures.unreachable)(self.name) from None
        except (openai.OpenAIError, ValueError):
            raise failures.unreadable(self.name) from None
