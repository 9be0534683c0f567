"""Makes memories ready for the index."""

from collections.abc import Sequence

from stillroom.model.memories import MemoryRecord
from stillroom.providers.classifier import Classifier
from stillroom.providers.embedders import Embedder
from stillroom.recall.item import Item
from stillroom.recall.labelling import packed_labels
from stillroom.recall.terms import index_text, terms_of


async def items_of(records: Sequence[MemoryRecord], embedder: Embedder, classifier: Classifier) -> list[Item]:
    """Each with its vector, its terms and its labels. A fact that is its whole turn shares the episode's embedding."""
    if not records:
        return []
    texts = list(dict.fromkeys(map(index_text, records)))
    vectors = await embedder.embed(texts)
    read = dict(zip(texts, zip(vectors, await classifier.label(texts, vectors), strict=True), strict=True))
    return [
        Item(record, vector, terms_of(record), packed_labels(record, labels))
        for record in records
        for vector, labels in [read[index_text(record)]]
    ]
