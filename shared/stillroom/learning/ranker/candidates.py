"""A ranking's candidates as a trace keeps them: ids, scores and features, and no text."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from stillroom.recall.corpus import Numbers
from stillroom.recall.features import FEATURES, Features
from stillroom.recall.ranking import Ranking

_NAMES = " ".join(FEATURES)


def pack(ranking: Ranking) -> dict[str, Any]:
    """Half precision, without the columns that are all zero. The names come too, since a release may change them."""
    columns = ranking.features.T
    kept = columns.any(axis=1)
    return {
        "ids": " ".join(ranking.candidate_ids),
        "logits": (ranking.features @ ranking.weights.values).astype("<f4").tobytes(),
        "names": _NAMES,
        "kept": kept.tobytes(),
        "columns": columns[kept].astype("<f2").tobytes(),
    }


@dataclass(frozen=True)
class TracedCandidates:
    ids: list[str]
    logits: Numbers
    """By the weights that served the call."""
    features: Features
    """By today's FEATURES. One that the call did not know is 0."""

    @classmethod
    def unpack(cls, packed: dict[str, Any]) -> Self:
        ids = packed["ids"].split()
        places = _places(packed["names"])[np.frombuffer(packed["kept"], bool)]
        columns = np.frombuffer(packed["columns"], "<f2").reshape(len(places), len(ids))
        features = np.zeros((len(ids), len(FEATURES)), np.float32)
        features[:, places[places >= 0]] = columns[places >= 0].T
        return cls(ids, np.frombuffer(packed["logits"], "<f4").astype(np.float64), features)


@lru_cache(maxsize=8)
def _places(names: str) -> np.ndarray[Any, np.dtype[np.intp]]:
    return np.array([FEATURES.index(name) if name in FEATURES else -1 for name in names.split()], np.intp)
