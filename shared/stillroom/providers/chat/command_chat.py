"""A local command that reads the prompt on standard input and prints the reply."""

import asyncio
import codecs
import os
import shlex
import shutil
import signal
from collections.abc import AsyncIterator
from contextlib import suppress

from stillroom.errors import Retryable, SetupError, Unavailable, Unprocessable
from stillroom.providers.chat import failures
from stillroom.providers.chat.base import Completion, Prompt
from stillroom.providers.chat.settings import ChatSettings

_MAX_REPLY_BYTES = 1 << 20


class CommandChat:
    name = "command"

    def __init__(self, settings: ChatSettings) -> None:
        try:
            self._arguments = shlex.split(settings.llm_command or "")
        except ValueError:
            raise SetupError("STILLROOM_LLM_COMMAND has an unclosed quote. Correct it.") from None
        if not self._arguments or not shutil.which(self._arguments[0]):
            raise SetupError("The provider command found no program to run. Name one in STILLROOM_LLM_COMMAND.")
        self._timeout = settings.llm_timeout_seconds

    async def complete(self, prompt: Prompt) -> Completion:
        return Completion("".join([piece async for piece in self.stream(prompt)]))

    async def stream(self, prompt: Prompt) -> AsyncIterator[str]:
        process = await self._start()
        assert process.stdin and process.stdout
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        size = 0
        try:
            # The pipe's transport buffers, so a command that prints before it has read everything cannot deadlock.
            process.stdin.write(_as_text(prompt).encode(errors="replace"))
            process.stdin.close()
            while data := await asyncio.wait_for(process.stdout.read(4096), self._timeout):
                if (size := size + len(data)) > _MAX_REPLY_BYTES:
                    raise Retryable("The LLM command printed more than 1 MiB. Give it a length limit.")
                yield decoder.decode(data)
            status = await asyncio.wait_for(process.wait(), self._timeout)
        except TimeoutError:
            raise failures.timed_out(self.name) from None
        finally:
            # The whole group, since such commands are often scripts that start the real program.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.communicate()
        if status == os.EX_TEMPFAIL:
            raise Unavailable("the LLM command", f"it exited with status {status}")
        if status:
            raise Retryable(
                f"The LLM command exited with status {status}. Run STILLROOM_LLM_COMMAND by hand to see why."
            )

    async def aclose(self) -> None:
        """Each call ends its own process."""

    async def _start(self) -> asyncio.subprocess.Process:
        pipe = asyncio.subprocess.PIPE
        try:
            return await asyncio.create_subprocess_exec(
                *self._arguments, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL, start_new_session=True
            )
        except OSError as error:
            raise Unprocessable(
                f"The LLM command cannot be started ({error.strerror}). Correct STILLROOM_LLM_COMMAND, then retry."
            ) from None


def _as_text(prompt: Prompt) -> str:
    if len(prompt.turns) == 1:
        turns = [prompt.turns[0].content]
    else:
        turns = [f"{turn.role.capitalize()}: {turn.content}" for turn in prompt.turns] + ["Assistant:"]
    return "\n\n".join(part for part in (prompt.system, *turns) if part) + "\n"
