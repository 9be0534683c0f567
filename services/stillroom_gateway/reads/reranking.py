"""The cross-encoder, loaded when a request first asks for it."""

import asyncio
from collections.abc import Sequence

from stillroom.providers.reranker import Reranker
from stillroom.recall.ranking import Hit
from stillroom.recall.settings import RankingSettings


class Reranking:
    def __init__(self) -> None:
        self._settings = RankingSettings.load()
        self.depth = self._settings.rerank_depth
        self._reranker: Reranker | None = None
        self._loading = asyncio.Lock()

    async def rerank(self, text: str, hits: Sequence[Hit]) -> list[Hit]:
        async with self._loading:
            self._reranker = self._reranker or await asyncio.to_thread(Reranker.load, self._settings)
        return await self._reranker.rerank(text, hits)
