"""The embedding worker: makes Qdrant equal to MongoDB, for the memories that each job names, and tells of them."""

from stillroom.bus.consumer import WorkerStep
from stillroom.bus.worker import Worker
from stillroom.providers.classifier import load_classifier
from stillroom.providers.embedders import load_embedder
from stillroom.service import run_service, when_available
from stillroom.settings import Settings
from stillroom.stores.database import Database
from stillroom.stores.index import open_index
from stillroom.stores.redis import RedisLink
from stillroom.stores.vectors import VectorStore
from stillroom_embedding.embed import Embedding
from stillroom_embedding.webhook import Webhook


async def serve(settings: Settings) -> None:
    bus, database, vectors = RedisLink(settings.redis_url, "bus"), Database(settings), VectorStore(settings)
    webhook = Webhook(database.changes, settings) if settings.webhook_url else None
    embedder = await when_available(load_embedder)
    await when_available(database.mongo.prepare)
    await when_available(lambda: open_index(vectors, database, embedder))
    embedding = Embedding(database, vectors, embedder, await load_classifier(embedder))
    # Two batches, so that the model works on one while the stores answer for the other.
    step = WorkerStep("embed", "embed", embedding.handle, batch=128, batches=2)
    await Worker("embedding", settings, bus, [step], [database.mongo.ping, vectors.ping]).run(
        [webhook.send_due] if webhook else []
    )


def main() -> None:
    run_service("embedding", serve)
