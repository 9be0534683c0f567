"""The fitted model that gives each candidate its chance of being needed, and the file that holds it."""

import io
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Self

import numpy as np

from stillroom.context.candidates import Candidates
from stillroom.heads.network import Network
from stillroom.recall.corpus import Numbers


@dataclass(frozen=True)
class Selector:
    network: Network
    names: tuple[str, ...]
    """Its inputs, in order."""

    def logits(self, candidates: Candidates) -> Numbers:
        if candidates.names != self.names:
            raise ValueError("the selector was fitted on other inputs; fit it again with `stillroom selector`")
        return self.network.logits(candidates.inputs)[:, 0].astype(np.float64)

    def dumps(self) -> bytes:
        file = io.BytesIO()
        np.savez_compressed(file, allow_pickle=False, names=np.array(self.names), **self.network.arrays("selector"))
        return file.getvalue()

    @classmethod
    def loads(cls, data: bytes) -> Self:
        arrays = dict(np.load(io.BytesIO(data)))
        return cls(Network.from_arrays(arrays, "selector"), tuple(arrays["names"].tolist()))

    @staticmethod
    @cache
    def shipped() -> "Selector":
        return Selector.loads(files("stillroom.context").joinpath("selector.npz").read_bytes())
