"""The index that the running system would make of a conversation, made in this process with no store."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from stillroom.learning.training.kept_vectors import KeptVectors
from stillroom.model.claims import Extractor
from stillroom.model.messages import StoredMessage
from stillroom.providers.classifier import Classifier, load_classifier
from stillroom.providers.embedders import Embedder, load_embedder
from stillroom.providers.indexing import items_of
from stillroom.recall.item import Item
from stillroom.remember.pipeline import remember

LoadReader = Callable[[Classifier], Extractor]


@dataclass(frozen=True)
class Remembering:
    embedder: Embedder
    classifier: Classifier
    extractor: Extractor | None

    async def items(self, messages: Iterable[StoredMessage]) -> list[Item]:
        """Packed and unpacked, which rounds the vectors as the stores do."""
        records = [record for record in await remember(messages, self.extractor, self.classifier) if record.indexed]
        return [Item.unpack(item.pack()) for item in await items_of(records, self.embedder, self.classifier)]


@asynccontextmanager
async def remembering(cache: Path | None, load_reader: LoadReader | None) -> AsyncIterator[Remembering]:
    """`cache` is a file that keeps embeddings for the next run. With no reader there are only episodes."""
    model = await load_embedder()
    embedder, classifier = KeptVectors(model, cache), await load_classifier(model)
    if classifier.embedder is model:
        classifier.embedder = embedder
    try:
        yield Remembering(embedder, classifier, load_reader(classifier) if load_reader else None)
    finally:
        await embedder.close()
