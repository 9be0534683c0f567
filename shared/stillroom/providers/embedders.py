"""Text in, unit vectors out: the protocol, and the choice among its implementations."""

from collections.abc import Sequence
from typing import Protocol

from stillroom.providers.embedder_settings import EmbedderSettings
from stillroom.recall.item import Vector
from stillroom.settings import EnvSettings


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Differs between two embedders whose vectors cannot be compared."""

    @property
    def dimension(self) -> int: ...

    async def embed(self, texts: Sequence[str]) -> Vector:
        """One row of unit length for each text, in order."""

    async def embed_query(self, text: str) -> Vector: ...

    async def close(self) -> None: ...


def _own(settings: EnvSettings | None) -> EmbedderSettings:
    return settings if isinstance(settings, EmbedderSettings) else EmbedderSettings.load()


async def load_embedder(settings: EnvSettings | None = None) -> Embedder:
    """The embedder that `EmbedderSettings` names; given any other settings, those are read from the environment.

    Raises `SetupError` for a fault in the settings, and `Unavailable` while a remote model cannot be reached.
    """
    chosen = _own(settings)
    if chosen.embedder == "local":
        from stillroom.providers.embedding.local import LocalEmbedder

        return await LocalEmbedder.load(chosen)

    from stillroom.providers.embedding.batched import BatchedEmbedder

    if chosen.embedder == "openai":
        from stillroom.providers.embedding.remote import OpenAISource

        return await BatchedEmbedder.load(OpenAISource(chosen), chosen)

    from stillroom.providers.embedding.function import FunctionSource

    return await BatchedEmbedder.load(FunctionSource(chosen), chosen)


def prefetch(settings: EnvSettings | None = None) -> None:
    """Download the local model, if one is chosen, without loading it."""
    from stillroom.providers.embedding.files import model_folder

    chosen = _own(settings)
    if chosen.embedder == "local":
        model_folder(chosen)
