"""The opt-in cross-encoder, which reads the query together with each of the best memories."""

import asyncio
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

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
    """The model is loaded, and on first use downloaded, when a request first asks for it."""

    def __init__(self, settings: RankingSettings) -> None:
        self._name, self.depth = settings.rerank_model, settings.rerank_depth

    @cached_property
    def _loaded(self) -> tuple[CrossEncoder, Any]:
        from tokenizers import Tokenizer

        config, weights, words = (_file(self._name, name) for name in _FILES)
        try:
            tokenizer, model = Tokenizer.from_file(str(words)), CrossEncoder(config, weights)
            tokenizer.enable_truncation(_MOST_TOKENS)
            tokenizer.no_padding()
            probe = tokenizer.encode("probe", "probe")
            model.logits([(probe.ids, probe.type_ids)])
        except Exception as error:  # the tokenizer has no exception type of its own
            raise SetupError(
                f"The reranker {self._name} does not load ({type(error).__name__}). "
                f"STILLROOM_RERANK_MODEL must name a BERT cross-encoder that has {', '.join(_FILES)}."
            ) from error
        return model, tokenizer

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
        model, tokenizer = self._loaded
        pairs = [tokenizer.encode(query_text[:_LONGEST_TEXT], text) for text in texts]
        tokens = [(pair.ids, pair.type_ids) for pair in pairs]
        return [logit for at in range(0, len(tokens), _BATCH) for logit in model.logits(tokens[at : at + _BATCH])]


def _passage(hit: Hit) -> str:
    record = hit.item.record
    text = record.text[:_LONGEST_TEXT]
    return f"{record.speaker}: {text}" if record.speaker else text


def _file(model: str, name: str) -> Path:
    return Path(model) / name if Path(model).is_dir() else hub_file(model, name)
