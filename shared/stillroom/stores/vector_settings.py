"""How a Qdrant collection is laid out and reached, beyond its address."""

from pydantic import Field

from stillroom.settings import EnvSettings


class VectorSettings(EnvSettings):
    """Qdrant."""

    qdrant_read_timeout_seconds: float = Field(3, gt=0)
    """How long a read waits for Qdrant before context answers without it."""
    qdrant_shards: int | None = Field(None, ge=1)
    """Shards of a new collection. Unset: the server's default. `stillroom reindex` applies a change."""
    qdrant_replicas: int | None = Field(None, ge=1)
    """Copies of each shard of a new collection; a write waits for a majority. Unset: the server's default."""
