"""A network with one hidden layer, and how it is trained. Its first outputs are one choice, and the rest are flags."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Bags = Sequence[Sequence[int]]
"""For each row, the places of its words in the vocabulary."""


@dataclass(frozen=True)
class Recipe:
    hidden: int
    epochs: int
    vocabulary: int = 0
    batch: int = 64
    rate: float = 0.003
    decay: float = 0.05
    dropout: float = 0.0
    wordless: float = 0.0
    """The share of rows shown without their words, so that the vector alone will do in another language."""
    members: int = 1
    """How many networks are trained and averaged, which evens out the luck of each."""


@dataclass(frozen=True)
class Network:
    dense: Matrix
    """Inputs by hidden units, with the biases as the last row."""
    words: Matrix
    """The vocabulary by hidden units."""
    output: Matrix
    """Hidden units by outputs, with the biases as the last row."""
    choices: int

    def logits(self, inputs: Matrix, bags: Bags = ()) -> Matrix:
        hidden = inputs @ self.dense[:-1] + self.dense[-1]
        for row, bag in enumerate(bags):
            if bag:
                hidden[row] += self.words[bag].sum(axis=0) / len(bag) ** 0.5
        logits: Matrix = np.maximum(hidden, 0) @ self.output[:-1] + self.output[-1]
        return logits

    def chances(self, inputs: Matrix, bags: Bags = ()) -> Matrix:
        return _chances(self.logits(inputs, bags), self.choices)

    def arrays(self, name: str) -> dict[str, NDArray[np.generic]]:
        """The words' weights are most of a file, and one byte each is enough."""
        step = np.abs(self.words).max(initial=1e-6) / 127
        words = np.rint(self.words / step).astype(np.int8)
        parts = {"dense": self.dense, "words": words, "step": step, "output": self.output, "choices": self.choices}
        return {f"{name}.{part}": np.asarray(array) for part, array in parts.items()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[np.generic]], name: str) -> Self:
        dense, words, output = (arrays[f"{name}.{part}"].astype(np.float32) for part in ("dense", "words", "output"))
        return cls(dense, words * float(arrays[f"{name}.step"]), output, int(arrays[f"{name}.choices"]))


def _chances(logits: Matrix, choices: int) -> Matrix:
    chances = (0.5 + 0.5 * np.tanh(logits / 2)).astype(np.float32, copy=False)
    if choices:
        odds = np.exp(logits[:, :choices] - logits[:, :choices].max(axis=1, keepdims=True))
        chances[:, :choices] = odds / odds.sum(axis=1, keepdims=True)
    return chances


def train(inputs: Matrix, bags: Bags, targets: Matrix, weights: Matrix, choices: int, recipe: Recipe) -> Network:
    """`weights` has the shape of `targets`, and is 0 where a row has no label."""
    members = [_trained(inputs, bags, targets, weights, choices, recipe, seed) for seed in range(recipe.members)]
    # Side by side they are one wider network, whose logits are their mean.
    output = np.vstack([*(one.output[:-1] for one in members), sum(one.output[-1:] for one in members)])
    dense, words = np.hstack([one.dense for one in members]), np.hstack([one.words for one in members])
    return Network(dense, words, output / np.float32(len(members)), choices)


def _trained(
    inputs: Matrix, bags: Bags, targets: Matrix, weights: Matrix, choices: int, recipe: Recipe, seed: int
) -> Network:
    """AdamW on the cross-entropy."""
    chance = np.random.default_rng(seed)
    # The inputs are standardised for training, and that is folded into the first layer afterwards.
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + np.float32(1e-3)
    standard = np.column_stack([(inputs - mean) / spread, np.ones(len(inputs), np.float32)])
    dense = chance.normal(0, 0.5 / standard.shape[1] ** 0.5, (standard.shape[1], recipe.hidden)).astype(np.float32)
    output = chance.normal(0, recipe.hidden**-0.5, (recipe.hidden + 1, targets.shape[1])).astype(np.float32)
    words = np.zeros((recipe.vocabulary, recipe.hidden), np.float32)
    optimisers = _Adam(dense, recipe.decay), _Adam(output, recipe.decay), _Adam(words, recipe.decay)
    batches = [
        batch
        for _ in range(recipe.epochs)
        for batch in np.array_split(chance.permutation(len(inputs)), max(len(inputs) // recipe.batch, 1))
    ]
    for step, batch in enumerate(batches):
        rows = standard[batch] * _kept(chance, (len(batch), standard.shape[1]), recipe.dropout)
        used, counts = _bag_matrix([bags[at] for at in batch] if bags else [()] * len(batch))
        counts *= _kept(chance, counts.shape, recipe.dropout) * (chance.random((len(batch), 1)) >= recipe.wordless)
        sums = rows @ dense + counts @ words[used]
        active = (sums > 0) * _kept(chance, sums.shape, recipe.dropout)
        hidden = np.column_stack([sums * active, np.ones(len(batch), np.float32)])
        error = (_chances(hidden @ output, choices) - targets[batch]) * weights[batch] / len(batch)
        back = ((error @ output[:-1].T) * active).astype(np.float32)
        rate = recipe.rate * (1 - step / len(batches))
        optimisers[0].step(rows.T @ back, rate)
        optimisers[1].step(hidden.T @ error, rate)
        optimisers[2].step(counts.T @ back, 5 * rate, used)
    dense[:-1] /= spread[:, None]
    dense[-1] -= mean @ dense[:-1]
    return Network(dense, words, output, choices)


def _kept(chance: np.random.Generator, shape: tuple[int, ...], dropout: float) -> Matrix:
    return (chance.random(shape, np.float32) >= dropout).astype(np.float32) / np.float32(1 - dropout)


def _bag_matrix(bags: Bags) -> tuple[NDArray[np.intp], Matrix]:
    """The words that a batch uses, and each row's share of each."""
    sizes = np.array([len(bag) for bag in bags])
    used, columns = np.unique(np.array([word for bag in bags for word in bag], np.intp), return_inverse=True)
    counts = np.zeros((len(bags), len(used)), np.float32)
    counts[np.arange(len(bags)).repeat(sizes), columns] = sizes.repeat(sizes) ** -0.5
    return used, counts


class _Adam:
    def __init__(self, values: Matrix, decay: float) -> None:
        self._values, self._decay, self._steps = values, decay, 0
        self._mean, self._square = np.zeros_like(values), np.zeros_like(values)

    def step(self, gradient: Matrix, rate: float, rows: NDArray[np.intp] | slice = slice(None)) -> None:
        self._steps += 1
        self._mean[rows] = mean = 0.9 * self._mean[rows] + 0.1 * gradient
        self._square[rows] = square = 0.999 * self._square[rows] + 0.001 * gradient**2
        unbiased = (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        self._values[rows] -= rate * (unbiased * mean / (np.sqrt(square) + 1e-8) + self._decay * self._values[rows])
