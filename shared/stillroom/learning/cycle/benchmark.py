"""The fixed benchmark: our own cases and the operator's."""

import asyncio
import pickle
import subprocess
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from stillroom.errors import SetupError
from stillroom.learning.ranker.trial import BenchmarkQuestion
from stillroom.learning.router.model import Lesson
from stillroom.learning.settings import LearningSettings
from stillroom.model.learning import Model

File = tuple[str, bytes]

_EMBED = (sys.executable, "-P", "-m", "stillroom.learning.cycle.embed_cases")


class Benchmark:
    """Files are read at each cycle, and embedded again only when they have changed."""

    def __init__(self, settings: LearningSettings) -> None:
        self._settings = settings
        self._made: dict[Model, tuple[list[File], tuple[str, list[Any]]]] = {}

    async def ranker(self) -> list[list[BenchmarkQuestion]]:
        return (await self._cases("ranker", "ranker.jsonl", self._settings.learn_ranker_cases))[1]

    async def router(self) -> tuple[str, list[list[Lesson]]]:
        """With the embedder's name."""
        return await self._cases("router", "router.json", self._settings.learn_router_cases)

    async def _cases(self, model: Model, own: str, added: Sequence[str]) -> tuple[str, list[Any]]:
        read = [(own, files("stillroom.learning.cycle").joinpath("cases", own).read_bytes()), *map(_read, added)]
        if model not in self._made or self._made[model][0] != read:
            child = await asyncio.create_subprocess_exec(*_EMBED, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            try:
                output, _ = await child.communicate(pickle.dumps((model, read)))
            finally:
                if child.returncode is None:
                    child.kill()
            if child.returncode:
                raise SetupError("The fixed benchmark could not be embedded. See the learning worker's log.")
            if isinstance(made := pickle.loads(output), str):
                raise SetupError(made)
            self._made[model] = read, made
        return self._made[model][1]


def _read(path: str) -> File:
    try:
        return path, Path(path).expanduser().read_bytes()
    except OSError as error:
        remedy = "Correct STILLROOM_LEARN_RANKER_CASES or STILLROOM_LEARN_ROUTER_CASES for the learning worker."
        raise SetupError(f"Cannot read the benchmark file {path}: {error.strerror}. {remedy}") from None
