"""The ranker's weights, and the file that holds them."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

import numpy as np

from stillroom.errors import SetupError
from stillroom.model.fields import digest
from stillroom.recall.corpus import Numbers
from stillroom.recall.features import FEATURES

FILE_FORMAT = 1


@dataclass(frozen=True, eq=False)
class Weights:
    values: Numbers
    """One for each of FEATURES, in that order."""
    fitted_on: Mapping[str, Any] = field(default_factory=dict)
    """Names and counts only, never text from the data."""

    @cached_property
    def version(self) -> str:
        """Changes whenever a weight does."""
        return digest(json.dumps(self.by_name))[:12]

    @property
    def by_name(self) -> dict[str, float]:
        return dict(zip(FEATURES, map(float, self.values), strict=True))

    @classmethod
    def named(cls, weights: Mapping[str, float], fitted_on: Mapping[str, Any] | None = None) -> Self:
        """A feature that is left out weighs nothing."""
        if unknown := sorted(set(weights) - set(FEATURES)):
            raise ValueError(f"it weighs features that this version does not have ({', '.join(unknown[:5])})")
        if not weights or not all(type(value) in (int, float) and math.isfinite(value) for value in weights.values()):
            raise ValueError("its weights must be finite numbers")
        return cls(np.array([weights.get(name, 0.0) for name in FEATURES], np.float64), fitted_on or {})

    @classmethod
    def loads(cls, text: str) -> Self:
        document = json.loads(text)
        if not isinstance(document, dict) or not isinstance(document.get("weights"), dict):
            raise ValueError('it has no "weights" object')
        if document.get("format") != FILE_FORMAT:
            raise ValueError(f"its format is not {FILE_FORMAT}")
        return cls.named(document["weights"], document.get("fitted_on"))

    def dumps(self) -> str:
        document = {"format": FILE_FORMAT, "version": self.version, "fitted_on": self.fitted_on}
        return json.dumps(document | {"weights": self.by_name}, indent=2) + "\n"

    @classmethod
    def load(cls, path: Path | str) -> Self:
        try:
            return cls.loads(Path(path).read_text(encoding="utf-8"))
        except (OSError, ValueError, OverflowError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise SetupError(f"Cannot use the weights file {path}: {cause}. Make one with `stillroom fit`.") from None

    @staticmethod
    @cache
    def shipped() -> "Weights":
        return Weights.loads(files("stillroom.recall").joinpath("weights.json").read_text(encoding="utf-8"))
