"""Ollama's own API, which unlike its OpenAI-compatible one lets a request set the context length."""

import json
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from stillroom.providers.chat import failures
from stillroom.providers.chat.base import Completion, Prompt
from stillroom.providers.chat.settings import ChatSettings
from stillroom.providers.chat.usage import count_tokens

_CONNECT_SECONDS = 10


class OllamaChat:
    def __init__(self, model: str, settings: ChatSettings) -> None:
        self.name = f"ollama:{model}"
        self._model = model
        self._context = settings.llm_ollama_context
        self._client = httpx.AsyncClient(
            base_url=settings.llm_ollama_url.rstrip("/").removesuffix("/v1"),
            timeout=httpx.Timeout(settings.llm_timeout_seconds, connect=_CONNECT_SECONDS),
        )

    async def complete(self, prompt: Prompt) -> Completion:
        with self._translated():
            response = await self._client.post("/api/chat", json=self._body(prompt, stream=False))
            await self._check(response)
            return self._read(response.text)

    async def stream(self, prompt: Prompt) -> AsyncIterator[str]:
        with self._translated():
            async with self._client.stream("POST", "/api/chat", json=self._body(prompt, stream=True)) as response:
                await self._check(response)
                async for line in response.aiter_lines():
                    if line.strip() and (text := self._read(line).text):
                        yield text

    async def aclose(self) -> None:
        await self._client.aclose()

    def _body(self, prompt: Prompt, stream: bool) -> dict[str, Any]:
        options = {"num_predict": prompt.max_tokens, "num_ctx": self._context}
        body = {"model": self._model, "messages": prompt.messages(), "stream": stream, "options": options}
        if prompt.schema:
            body |= {"format": prompt.schema, "think": False, "options": options | {"temperature": 0}}
        return body

    async def _check(self, response: httpx.Response) -> None:
        if not response.is_success:
            await response.aread()
            raise failures.refused(self.name, response.status_code, response.headers, response.text)

    def _read(self, line: str) -> Completion:
        reply = json.loads(line)
        message = reply.get("message") if isinstance(reply, dict) else None
        if not isinstance(message, dict) or not isinstance(message.get("content"), str):
            raise failures.unreadable(self.name)
        count_tokens(self.name, reply.get("prompt_eval_count"), reply.get("eval_count"))
        return Completion(message["content"], reply.get("done_reason") == "length")

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except httpx.ReadTimeout:
            raise failures.timed_out(self.name) from None
        except httpx.TransportError:
            raise failures.unreachable(self.name) from None
        except (httpx.HTTPError, ValueError):
            raise failures.unreadable(self.name) from None
