"""Embedding takes most of a fit's time, so its results can be kept in a file between runs."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stillroom.errors import StillroomError
from stillroom.model.fields import digest
from stillroom.providers.embedders import Embedder
from stillroom.recall.item import Vector

_SAVED_AT_ONCE = 128


class KeptVectors:
    """An embedder that asks another for each text once. The file holds vectors under hashes, and no text."""

    def __init__(self, embedder: Embedder, path: Path | None) -> None:
        self._embedder, self.name, self.dimension = embedder, embedder.name, embedder.dimension
        try:
            self._kept = sqlite3.connect(path or ":memory:", timeout=60)
            self._kept.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
        except sqlite3.Error as error:
            raise StillroomError(f"{path} cannot hold embeddings ({error}). Give --cache another file.") from None

    async def embed(self, texts: Sequence[str]) -> Vector:
        missing = [text for text in dict.fromkeys(texts) if self._find("text", text) is None]
        for start in range(0, len(missing), _SAVED_AT_ONCE):
            batch = missing[start : start + _SAVED_AT_ONCE]
            self._keep("text", batch, await self._embedder.embed(batch))
        return np.array([self._find("text", text) for text in texts], np.float32).reshape(-1, self.dimension)

    async def embed_query(self, text: str) -> Vector:
        if (vector := self._find("query", text)) is None:
            vector = await self._embedder.embed_query(text)
            self._keep("query", [text], vector[None])
        return vector

    async def close(self) -> None:
        self._kept.close()
        await self._embedder.close()

    def _find(self, use: str, text: str) -> Vector | None:
        key = digest(self._embedder.name, use, text)
        row = self._kept.execute("SELECT vector FROM vectors WHERE key = ?", [key]).fetchone()
        return np.frombuffer(row[0], "<f4") if row else None

    def _keep(self, use: str, texts: Sequence[str], vectors: Vector) -> None:
        keys = [digest(self._embedder.name, use, text) for text in texts]
        with self._kept:
            rows = zip(keys, (vector.astype("<f4").tobytes() for vector in vectors), strict=True)
            self._kept.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
