"""An ONNX model in this process, on one thread."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

from stillroom.errors import SetupError
from stillroom.logs import describe
from stillroom.long_work import ModelThread
from stillroom.providers.embedder_settings import EmbedderSettings
from stillroom.providers.embedding.files import DEFAULT_MODEL, model_folder
from stillroom.providers.embedding.shaping import cut, full_name, unit
from stillroom.recall.item import Vector

_DEFAULT_MAX_TOKENS = 256
_BYTES_A_TOKEN = 16
"""More than any real text has, so that the tokenizer makes the cut that counts."""
_BATCH_TOKENS = 256
"""Padding included. It bounds how long a live call waits for the thread, and how far ONNX's arena grows."""
_TOKENS_A_RUN = 12
"""Starting one more run of the model costs about as much as this many tokens."""
_TOKENISED_AT_ONCE = 64

_REGISTERED: set[str] = set()


def _open(settings: EmbedderSettings) -> Any:
    folder = model_folder(settings)
    # fastembed's register is global, and may know the repository already with another file.
    key = f"stillroom/{settings.embedding_file}".lower()
    if key not in _REGISTERED:
        source = ModelSource(hf=DEFAULT_MODEL)
        TextEmbedding.add_custom_model(key, PoolingType.MEAN, True, source, dim=0, model_file=settings.embedding_file)
        _REGISTERED.add(key)
    return TextEmbedding(
        key,
        cache_dir=str(folder),
        specific_model_path=str(folder),
        threads=1,
        providers=["CPUExecutionProvider"],
        enable_cpu_mem_arena=False,
    ).model


def _batches(rows: Sequence[list[int]]) -> Iterator[list[int]]:
    """Indexes of rows of like length, so that little is spent on padding."""
    batch: list[int] = []
    for index in sorted(range(len(rows)), key=lambda index: len(rows[index])):
        more_padding = len(batch) * (len(rows[index]) - len(rows[batch[-1]])) if batch else 0
        if batch and ((len(batch) + 1) * len(rows[index]) > _BATCH_TOKENS or more_padding > _TOKENS_A_RUN):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


class LocalEmbedder:
    """fastembed loads the model. Its session is then run directly, since the batches must be ours to interleave."""

    def __init__(self, settings: EmbedderSettings) -> None:
        model = _open(settings)
        self._settings = settings
        self._session = model.model
        self._inputs = {node.name for node in self._session.get_inputs()}
        self._outputs = [self._session.get_outputs()[0].name]
        self._tokenizer = model.tokenizer
        self._pad_id = self._tokenizer.padding["pad_id"]
        max_tokens = min(settings.embedding_max_tokens or _DEFAULT_MAX_TOKENS, self._tokenizer.truncation["max_length"])
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)
        self._max_bytes = max_tokens * _BYTES_A_TOKEN
        self._thread = ModelThread("embedder")
        variants = (settings.embedding_file, f"{settings.embedding_pooling} pooling")
        self.name = full_name(settings.embedding_model or DEFAULT_MODEL, settings, *variants)
        self.dimension = len(self._query("probe"))

    @classmethod
    async def load(cls, settings: EmbedderSettings) -> Self:
        try:
            return await asyncio.to_thread(cls, settings)
        except SetupError:
            raise
        except Exception as error:  # noqa: BLE001 - ONNX Runtime's and the tokenizer's errors share no root
            raise SetupError(
                f"{settings.embedding_file} in {model_folder(settings)} cannot be run as a text embedder "
                f"({describe(error)}). Delete a damaged download, or correct STILLROOM_EMBEDDING_MODEL."
            ) from None

    async def embed(self, texts: Sequence[str]) -> Vector:
        """Each step queues for the thread anew, so that another call gets its turn between any two."""
        rows: list[list[int]] = []
        for start in range(0, len(texts), _TOKENISED_AT_ONCE):
            rows += await self._thread.run(self._tokenise, texts[start : start + _TOKENISED_AT_ONCE])
        vectors = np.empty((len(texts), self.dimension), np.float32)
        for batch in _batches(rows):
            vectors[batch] = await self._thread.run(self._run, [rows[index] for index in batch])
        return vectors

    async def embed_query(self, text: str) -> Vector:
        return await self._thread.run(self._query, text)

    async def close(self) -> None:
        self._thread.close()

    def _tokens(self, prefix: str, text: str) -> list[int]:
        return self._tokenizer.encode(prefix + cut(text, self._max_bytes)).ids or [self._pad_id]

    def _tokenise(self, texts: Sequence[str]) -> list[list[int]]:
        return [self._tokens(self._settings.embedding_text_prefix, text) for text in texts]

    def _query(self, text: str) -> Vector:
        vector: Vector = self._run([self._tokens(self._settings.embedding_query_prefix, text)])[0]
        return vector

    def _run(self, rows: Sequence[list[int]]) -> Vector:
        ids = np.full((len(rows), max(map(len, rows))), self._pad_id, np.int64)
        mask = np.zeros(ids.shape, np.int64)
        for index, row in enumerate(rows):
            ids[index, : len(row)] = row
            mask[index, : len(row)] = 1
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros(ids.shape, np.int64)}
        output = self._session.run(self._outputs, {name: feed[name] for name in self._inputs})[0]
        if output.ndim == 3 and self._settings.embedding_pooling == "cls":
            output = output[:, 0]
        elif output.ndim == 3:
            # A sum points the same way as a mean.
            output = (mask[:, None].astype(np.float32) @ output)[:, 0]
        return unit(output.astype(np.float32, copy=False))
