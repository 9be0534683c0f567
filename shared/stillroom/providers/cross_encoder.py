"""A BERT classifier in NumPy, so that a cross-encoder's published weights run with no deep-learning library."""

import json
import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Tensor = NDArray[np.float32]

_TYPES = {"F32": "<f4", "F16": "<f2"}
_GELU = math.sqrt(2 / math.pi)


def read_tensors(path: Path) -> dict[str, Tensor]:
    """A safetensors file is the length of a JSON header, the header, and the raw numbers. They stay on the disk."""
    data = np.memmap(path, np.uint8, "r").view(np.ndarray)
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    tensors = {}
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if kind := _TYPES.get(entry.get("dtype")):
            first, last = entry["data_offsets"]
            numbers = data[start + first : start + last].view(kind).reshape(entry["shape"])
            tensors[name.removeprefix("bert.")] = np.require(numbers, np.float32, "A")
    return tensors


class CrossEncoder:
    def __init__(self, config_file: Path, weights_file: Path) -> None:
        config = json.loads(config_file.read_text(encoding="utf-8"))
        if (config["model_type"], config["hidden_act"]) != ("bert", "gelu"):
            raise ValueError("not a BERT model")
        self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self._epsilon = config["layer_norm_eps"]
        self._tensors = read_tensors(weights_file)

    def logits(self, pairs: Sequence[tuple[list[int], list[int]]]) -> list[float]:
        """Each pair is its tokens' ids and their segments. The pairs are laid end to end, which needs no padding."""
        spans = list(pairwise([0, *accumulate(len(ids) for ids, _ in pairs)]))
        table = {
            "word": [token for ids, _ in pairs for token in ids],
            "token_type": [segment for _, segments in pairs for segment in segments],
            "position": [place for ids, _ in pairs for place in range(len(ids))],
        }
        parts = [self._tensors[f"embeddings.{name}_embeddings.weight"][rows] for name, rows in table.items()]
        states = self._norm("embeddings", parts[0] + parts[1] + parts[2])
        for layer in range(self._layers):
            states = self._layer(f"encoder.layer.{layer}", states, spans, last=layer == self._layers - 1)
        logits: list[float] = self._dense("classifier", np.tanh(self._dense("pooler.dense", states)))[:, -1].tolist()
        return logits

    def _layer(self, name: str, states: Tensor, spans: list[tuple[int, int]], last: bool) -> Tensor:
        # Only each pair's first token is read after the last layer.
        asking = states[[start for start, _ in spans]] if last else states
        queries, keys, values = (
            self._dense(f"{name}.attention.self.{part}", rows).reshape(len(rows), self._heads, -1).swapaxes(0, 1)
            for part, rows in (("query", asking), ("key", states), ("value", states))
        )
        mixed = []
        for at, (start, end) in enumerate(spans):
            own = queries[:, at : at + 1] if last else queries[:, start:end]
            scores = own / math.sqrt(keys.shape[2]) @ keys[:, start:end].swapaxes(1, 2)
            scores = np.exp(scores - scores.max(axis=2, keepdims=True))
            mixed.append((scores @ values[:, start:end] / scores.sum(axis=2, keepdims=True)).swapaxes(0, 1))
        attended = self._dense(f"{name}.attention.output.dense", np.concatenate(mixed).reshape(asking.shape))
        states = self._norm(f"{name}.attention.output", asking + attended)
        wide = self._dense(f"{name}.intermediate.dense", states)
        wide *= 0.5 + 0.5 * np.tanh(wide * (_GELU + 0.044715 * _GELU * wide * wide))
        return self._norm(f"{name}.output", states + self._dense(f"{name}.output.dense", wide))

    def _dense(self, name: str, rows: Tensor) -> Tensor:
        result: Tensor = rows @ self._tensors[f"{name}.weight"].T + self._tensors[f"{name}.bias"]
        return result

    def _norm(self, name: str, rows: Tensor) -> Tensor:
        normed: Tensor = rows - rows.mean(axis=1, keepdims=True)
        normed /= np.sqrt((normed * normed).mean(axis=1, keepdims=True) + self._epsilon)
        normed *= self._tensors[f"{name}.LayerNorm.weight"]
        normed += self._tensors[f"{name}.LayerNorm.bias"]
        return normed
