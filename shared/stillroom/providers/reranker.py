"""The opt-in cross-encoder, which reads the query together with each of the best memories."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from stillroom.assets import hub_file
from stillroom.errors import SetupError
from stillroom.recall.ranking import Hit
from stillroom.recall.settings import RankingSettings

_MOST_TOKENS = 256
_LONGEST_TEXT = 2000
_BATCH = 4
_SAY = 0.3
"""The weight of the cross-encoder's logit beside the ranker's, which knows of speakers, dates and neighbours."""


class Reranker:
    def __init__(self, session: Any, tokenizer: Any, depth: int) -> None:
        self._session, self._tokenizer, self.depth = session, tokenizer, depth
        self._inputs = [entry.name for entry in session.get_inputs()]

    @classmethod
    def load(cls, settings: RankingSettings | None = None) -> Self:
        """Blocks, and on first use downloads the model."""
        import onnxruntime
        from tokenizers import Tokenizer

        settings = settings or RankingSettings.load()
        model, words = (_file(settings.rerank_model, name) for name in (settings.rerank_file, "tokenizer.json"))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        try:
            session = onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(str(words))
        except Exception as error:  # neither library has an exception type of its own
            raise SetupError(
                f"The reranker {settings.rerank_model} does not load ({type(error).__name__}). "
                "Check STILLROOM_RERANK_MODEL and STILLROOM_RERANK_FILE."
            ) from error
        tokenizer.enable_truncation(_MOST_TOKENS)
        tokenizer.enable_padding()
        return cls(session, tokenizer, settings.rerank_depth)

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
        logits = [0.0] * len(texts)
        by_length = sorted(range(len(texts)), key=lambda at: len(texts[at]))
        for start in range(0, len(texts), _BATCH):
            batch = by_length[start : start + _BATCH]
            pairs = self._tokenizer.encode_batch([(query_text[:_LONGEST_TEXT], texts[at]) for at in batch])
            arrays = {
                "input_ids": [pair.ids for pair in pairs],
                "attention_mask": [pair.attention_mask for pair in pairs],
                "token_type_ids": [pair.type_ids for pair in pairs],
            }
            output = self._session.run(None, {name: np.array(arrays[name], np.int64) for name in self._inputs})[0]
            for at, logit in zip(batch, output[:, -1].tolist(), strict=True):
                logits[at] = logit
        return logits


def _passage(hit: Hit) -> str:
    record = hit.item.record
    text = record.text[:_LONGEST_TEXT]
    return f"{record.speaker}: {text}" if record.speaker else text


def _file(model: str, name: str) -> Path:
    return Path(model) / name if Path(model).is_dir() else hub_file(model, name)
