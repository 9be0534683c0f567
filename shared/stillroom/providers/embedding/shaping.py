"""What every embedder does to its input and its output."""

import numpy as np

from stillroom.providers.embedder_settings import EmbedderSettings
from stillroom.recall.item import Vector


def cut(text: str, max_bytes: int) -> str:
    """The start of a text, as valid Unicode. A megabyte costs no more than a paragraph."""
    return text[:max_bytes].encode(errors="replace")[:max_bytes].decode(errors="ignore")


def unit(rows: Vector) -> Vector:
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    scaled: Vector = rows / np.maximum(lengths, np.float32(1e-12))
    return scaled


def full_name(model: str, settings: EmbedderSettings, *variants: str) -> str:
    """A model's name, with whatever else changes the vectors that are stored."""
    if settings.embedding_text_prefix:
        variants = (*variants, f"prefix {settings.embedding_text_prefix!r}")
    return f"{model} ({', '.join(variants)})" if variants else model
