"""Several models, tried in order. Also the one place that times and counts calls and honours `Retry-After`."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator, Sequence

from stillroom.errors import Retryable, StillroomError, Unavailable, Unprocessable
from stillroom.logs import describe, log
from stillroom.providers.chat import failures
from stillroom.providers.chat.base import Chat, Completion, Prompt, TooLong
from stillroom.providers.chat.usage import CALLS, SECONDS

_OUTCOMES = ((Unavailable, "unavailable"), (Unprocessable, "refused"), (StillroomError, "failed"))


class Fallbacks:
    def __init__(self, chats: Sequence[Chat], timeout: float) -> None:
        self.name = ",".join(chat.name for chat in chats)
        self._chats = chats
        self._timeout = timeout
        self._resting_until: dict[str, float] = {}

    async def complete(self, prompt: Prompt) -> Completion:
        errors: list[StillroomError] = []
        for chat in self._willing(errors):
            try:
                with SECONDS.labels(chat.name).time():
                    completion = await asyncio.wait_for(chat.complete(prompt), self._timeout)
            except TimeoutError:
                errors.append(self._noted(chat, failures.timed_out(chat.name)))
            except StillroomError as error:
                errors.append(self._noted(chat, error))
            else:
                CALLS.labels(chat.name, "ok").inc()
                return completion
        raise _most_hopeful(errors)

    async def stream(self, prompt: Prompt) -> AsyncIterator[str]:
        errors: list[StillroomError] = []
        for chat in self._willing(errors):
            begun = False
            try:
                async for piece in chat.stream(prompt):
                    begun = True
                    yield piece
            except StillroomError as error:
                errors.append(self._noted(chat, error))
                if begun:  # another model cannot finish this one's sentence
                    raise
            else:
                CALLS.labels(chat.name, "ok").inc()
                return
        raise _most_hopeful(errors)

    async def aclose(self) -> None:
        for chat in self._chats:
            await chat.aclose()

    def _willing(self, errors: list[StillroomError]) -> Iterator[Chat]:
        for chat in self._chats:
            rest = self._resting_until.get(chat.name, 0) - time.monotonic()
            if rest > 0:
                errors.append(Unavailable(f"the LLM {chat.name}", "it asked for a pause", rest))
            else:
                yield chat

    def _noted(self, chat: Chat, error: StillroomError) -> StillroomError:
        CALLS.labels(chat.name, next(outcome for kind, outcome in _OUTCOMES if isinstance(error, kind))).inc()
        if isinstance(error, Unavailable) and error.retry_after:
            self._resting_until[chat.name] = time.monotonic() + error.retry_after
        if len(self._chats) > 1:  # a later model's success would hide it
            log.warning("llm_failed", model=chat.name, error=describe(error))
        return error


def _most_hopeful(errors: Sequence[StillroomError]) -> StillroomError:
    """Work is given up only when no model could do it later or in smaller parts."""
    outages = [error for error in errors if isinstance(error, Unavailable)]
    if outages:
        return min(outages, key=lambda error: error.retry_after or 0)
    return next((error for error in errors if isinstance(error, Retryable | TooLong)), errors[0])
