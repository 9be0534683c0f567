"""The user's own function: a list of texts in, one vector for each out."""

import asyncio
import inspect
import pkgutil
from concurrent.futures import ThreadPoolExecutor

from stillroom.errors import Retryable, SetupError, StillroomError, Unavailable
from stillroom.logs import describe
from stillroom.providers.embedder_settings import EmbedderSettings


class FunctionSource:
    def __init__(self, settings: EmbedderSettings) -> None:
        self.name = " ".join(filter(None, (settings.embedder, settings.embedding_model)))
        try:
            self._function = pkgutil.resolve_name(settings.embedder)
        except Exception as error:  # noqa: BLE001 - importing runs the user's code
            cause = str(error) if isinstance(error, ImportError | AttributeError) else describe(error)
            raise SetupError(
                f"STILLROOM_EMBEDDER names {settings.embedder}, which cannot be imported: {cause}. "
                "Install the module, or put its folder on PYTHONPATH."
            ) from None
        if not callable(self._function):
            raise SetupError(f"STILLROOM_EMBEDDER names {settings.embedder}, which is not a function. Correct it.")
        # One thread, so that a plain function need not be thread-safe.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="embedder")

    async def vectors(self, texts: list[str]) -> object:
        try:
            answer = await asyncio.get_running_loop().run_in_executor(self._thread, self._call, texts)
            return await answer if inspect.isawaitable(answer) else answer
        except StillroomError:
            raise
        except (ConnectionError, TimeoutError) as error:
            raise Unavailable("embedder", f"{self.name} raised {describe(error)}") from None
        except Exception as error:  # noqa: BLE001 - the user's code may raise anything, and may quote the text
            raise Retryable(f"The embedder {self.name} raised {describe(error)}. Repair the function.") from None

    async def close(self) -> None:
        self._thread.shutdown(wait=False)

    def _call(self, texts: list[str]) -> object:
        answer = self._function(texts)
        return list(answer) if inspect.isgenerator(answer) else answer
