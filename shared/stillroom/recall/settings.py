"""Settings of ranking."""

from pathlib import Path

from pydantic import Field

from stillroom.recall.weights import Weights
from stillroom.settings import EnvSettings


class RankingSettings(EnvSettings):
    """Ranking."""

    weights: Path | None = None
    """A weights file made by `stillroom fit`, to serve in place of the shipped weights."""
    rerank_model: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    """The BERT cross-encoder behind `rerank: true`: a Hugging Face repository, or a folder."""
    rerank_depth: int = Field(30, ge=2, le=200)
    """How many of the best memories the cross-encoder reads."""

    def load_weights(self) -> Weights:
        return Weights.load(self.weights) if self.weights else Weights.shipped()
