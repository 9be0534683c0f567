"""An embedder over a model that is not ours to run: its limits are kept, and its answers are checked."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Protocol, Self

import numpy as np

from stillroom.errors import Retryable, SetupError, Unavailable, Unprocessable
from stillroom.providers.embedder_settings import EmbedderSettings
from stillroom.providers.embedding.shaping import cut, full_name, unit
from stillroom.recall.item import Vector

# OpenAI's limits. A token is at least one byte, so counting bytes keeps them with no tokenizer.
_TEXT_TOKENS = 8192
_CALL_TOKENS = 300_000
_SPECIAL_TOKENS = 2


class VectorSource(Protocol):
    name: str

    async def vectors(self, texts: list[str]) -> object:
        """Anything that reads as one row of numbers for each text."""

    async def close(self) -> None: ...


class BatchedEmbedder:
    def __init__(self, source: VectorSource, settings: EmbedderSettings) -> None:
        self._source = source
        self._settings = settings
        self._max_bytes = (settings.embedding_max_tokens or _TEXT_TOKENS) - _SPECIAL_TOKENS
        self.name = full_name(source.name, settings)
        self.dimension = 0

    @classmethod
    async def load(cls, source: VectorSource, settings: EmbedderSettings) -> Self:
        """One call shows that the model works, and tells its dimension."""
        embedder = cls(source, settings)
        try:
            embedder.dimension = (await embedder.embed(["probe"])).shape[1]
        except (Retryable, Unprocessable) as error:
            raise SetupError(str(error)) from None
        finally:
            if not embedder.dimension:
                await source.close()
        return embedder

    async def embed(self, texts: Sequence[str]) -> Vector:
        if not texts:
            return np.empty((0, self.dimension), np.float32)
        shaped = [self._shaped(self._settings.embedding_text_prefix, text) for text in texts]
        timeout = self._settings.embedding_timeout_seconds
        return np.concatenate([await self._call(batch, timeout) for batch in self._batches(shaped)])

    async def embed_query(self, text: str) -> Vector:
        shaped = self._shaped(self._settings.embedding_query_prefix, text)
        vector: Vector = (await self._call([shaped], self._settings.embedding_query_timeout_seconds))[0]
        return vector

    async def close(self) -> None:
        await self._source.close()

    def _shaped(self, prefix: str, text: str) -> str:
        # An empty string is refused, and would take its batch with it.
        return cut(prefix + text[: self._max_bytes], self._max_bytes).strip() or "."

    def _batches(self, texts: list[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        tokens = 0
        for text in texts:
            size = len(text.encode()) + _SPECIAL_TOKENS
            if batch and (len(batch) == self._settings.embedding_batch or tokens + size > _CALL_TOKENS):
                yield batch
                batch, tokens = [], 0
            batch.append(text)
            tokens += size
        yield batch

    async def _call(self, texts: list[str], timeout: float) -> Vector:
        try:
            async with asyncio.timeout(timeout):
                answer = await self._source.vectors(texts)
        except TimeoutError:
            raise Unavailable("embedder", f"{self.name} gave no answer in {timeout:g} s") from None
        try:
            rows = np.asarray(answer, np.float32)
        except (TypeError, ValueError):
            rows = np.empty(0, np.float32)
        if rows.ndim != 2 or len(rows) != len(texts) or not rows.size or not np.isfinite(rows).all():
            raise Unprocessable(
                f"The embedder {self.name} did not give one row of finite numbers for each of {len(texts)} texts. "
                "Repair it, or correct STILLROOM_EMBEDDER."
            )
        if self.dimension not in (0, rows.shape[1]):
            raise Unprocessable(
                f"The embedder {self.name} now gives {rows.shape[1]} dimensions, not {self.dimension}. "
                "Put the earlier model back, or run `stillroom reindex` and restart."
            )
        return unit(rows)
