"""The opt-in cross-encoder, which reads the query together with each of the best memories."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from stillroom.assets import hub_file
from stillroom.errors import SetupError
from stillroom.providers.cross_encoder import CrossEncoder
from stillroom.recall.ranking import Hit
from stillroom.recall.settings import RankingSettings

_FILES = ("config.json", "model.safetensors", "tokenizer.json")
_MOST_TOKENS = 192
_LONGEST_TEXT = 2000
_BATCH = 4
_SAY = 0.2
"""The weight of the cross-encoder's logit beside the ranker's, which knows of speakers, dates and neighbours."""


class Reranker:
    def __init__(self, model: CrossEncoder, tokenizer: Any, depth: int) -> None:
        self._model, self._tokenizer, self.depth = model, tokenizer, depth

    @classmethod
    def load(cls, settings: RankingSettings | None = None) -> Self:
        """Blocks, and on first use downloads the model."""
        from tokenizers import Tokenizer

        settings = settings or RankingSettings.load()
        config, weights, words = (_file(settings.rerank_model, name) for name in _FILES)
        try:
            tokenizer = Tokenizer.from_file(str(words))
            tokenizer.enable_truncation(_MOST_TOKENS)
            tokenizer.no_padding()
            reranker = cls(CrossEncoder(config, weights), tokenizer, settings.rerank_depth)
            reranker.logits("probe", ["probe"])
        except Exception as error:  # the tokenizer has no exception type of its own
            raise SetupError(
                f"The reranker {settings.rerank_model} does not load ({type(error).__name__}). "
                f"STILLROOM_RERANK_MODEL must name a BERT cross-encoder that has {', '.join(_FILES)}."
            ) from error
        return reranker

    async def rerank(self, query_text: str, hits: Sequence[Hit]) -> list[Hit]:
        """Reorder the first `depth` hits. The scores keep their places, so they still fall down the list."""
        head = hits[: self.depth]
        if len(head) < 2:
            return list(hits)
        read = await asyncio.to_thread(self.logits, query_text, [_passage(hit) for hit in head])
        scores = np.clip([hit.score for hit in head], 1e-9, 1 - 1e-9)
        order = np.argsort(-(np.log(scores / (1 - scores)) + _SAY * np.array(read)), kind="stable").tolist()
        return [*(head[at]._replace(score=hit.score) for at, hit in zip(order, head, strict=True)), *hits[self.depth :]]

    def logits(self, query_text: str, texts: Sequence[str]) -> list[float]:
        pairs = [self._tokenizer.encode(query_text[:_LONGEST_TEXT], text) for text in texts]
        tokens = [(pair.ids, pair.type_ids) for pair in pairs]
        return [logit for at in range(0, len(tokens), _BATCH) for logit in self._model.logits(tokens[at : at + _BATCH])]


def _passage(hit: Hit) -> str:
    record = hit.item.record
    text = record.text[:_LONGEST_TEXT]
    return f"{record.speaker}: {text}" if record.speaker else text


def _file(model: str, name: str) -> Path:
    return Path(model) / name if Path(model).is_dir() else hub_file(model, name)
