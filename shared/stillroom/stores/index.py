"""What MongoDB knows of the index, by which a lost Qdrant is told from a new one."""

from stillroom.errors import SetupError
from stillroom.providers.embedders import Embedder
from stillroom.stores.database import Database
from stillroom.stores.vectors import VectorStore

_CREATED = {"_id": "index"}


async def open_index(vectors: VectorStore, database: Database, embedder: Embedder) -> None:
    """`VectorStore.prepare`, but never with an empty index in place of one that held memories.

    Memories alone are no sign of a loss: extraction may store some before any index has been created.
    """
    # The mark is read first and written last, so a replica that races this one cannot look like a loss.
    had_index = await database.mongo.collection("meta").find_one(_CREATED)
    if had_index and await vectors.catalogue.current() is None and await _has_memories(database):
        raise SetupError(
            f"Qdrant has no index `{vectors.catalogue.alias}`, but MongoDB holds memories that were in it. "
            "Check STILLROOM_QDRANT_URL and STILLROOM_QDRANT_COLLECTION, or run `stillroom reindex` to rebuild it."
        )
    await vectors.prepare(embedder.name, embedder.dimension)
    if not had_index:
        await note_index(database)


async def note_index(database: Database) -> None:
    await database.mongo.collection("meta").insert_new([dict(_CREATED)])


async def _has_memories(database: Database) -> bool:
    return await anext(database.memories.everyone(size=1), None) is not None
