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
    linker: Network
    """Gives the chance that one statement revises another. It is fitted on the same histories."""

    def logits(self, candidates: Candidates) -> Numbers:
        if candidates.names != self.names:
            raise ValueError("the selector was fitted on other inputs; fit it again with `stillroom selector`")
        return self.network.logits(candidates.inputs)[:, 0].astype(np.float64)

    def dumps(self) -> bytes:
        file = io.BytesIO()
        arrays = self.network.arrays("selector") | self.linker.arrays("linker")
        np.savez_compressed(file, allow_pickle=False, names=np.array(self.names), **arrays)
        return file.getvalue()

    @classmethod
    def loads(cls, data: bytes) -> Self:
        arrays = dict(np.load(io.BytesIO(data)))
        names = tuple(arrays["names"].tolist())
        return cls(Network.from_arrays(arrays, "selector"), names, Network.from_arrays(arrays, "linker"))

    @staticmethod
    @cache
    def shipped() -> "Selector":
        return Selector.loads(files("stillroom.context").joinpath("selector.npz").read_bytes())
