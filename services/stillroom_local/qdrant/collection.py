"""One collection: an Edge shard, and the upkeep that a Qdrant server would do on threads of its own.

Edge's `optimize()` is never called. It holds the GIL for as long as it runs, which is most of a minute when it builds
graphs for 20,000 points, and an exact search of one user's points is as quick. Its other job, getting rid of deleted
points, is done by copying the rest to a new shard, a few at a time between requests.
"""

import time
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from shutil import rmtree
from typing import Any

import qdrant_edge as edge

from stillroom_local.qdrant.shapes import Json, config_of, index_of
from stillroom_local.qdrant.system import release

_QUIET_SECONDS = 2
_MOST_UNFLUSHED = 2000
_COPIED_AT_ONCE = 32


@dataclass
class CatalogueEntry:
    """What the catalogue file holds of a collection."""

    config: Json
    folder: str = ""
    indexes: dict[str, Json] = field(default_factory=dict)
    purge_at: float | None = None
    """When to rewrite the shard, in epoch seconds. Set while its files hold bytes of deleted or replaced points."""


class Shard:
    """An update is in Edge's log, which outlives this process, when it returns. A flush bounds that log."""

    def __init__(self, path: Path, entry: CatalogueEntry | None = None) -> None:
        self.path = path
        self._unflushed = 0
        self._written_at = 0.0
        if entry is None:
            self.edge = edge.EdgeShard.load(str(path))
            self.flush()
            return
        config = config_of(entry.config)
        path.mkdir()
        self.edge = edge.EdgeShard.create(str(path), config)
        for name, schema in entry.indexes.items():
            self.edge.update(edge.UpdateOperation.create_field_index(name, index_of(schema)))
        self.flush()

    def update(self, operation: edge.UpdateOperation, points: int) -> None:
        self.edge.update(operation)
        self._unflushed += max(points, 1)
        self._written_at = time.monotonic()

    def flush(self) -> None:
        self.edge.flush()
        self._unflushed = 0
        release(self.path)

    def flush_if_due(self) -> None:
        quiet = time.monotonic() - self._written_at > _QUIET_SECONDS
        if self._unflushed >= (1 if quiet else _MOST_UNFLUSHED):
            self.flush()

    def destroy(self) -> None:
        self.edge.close()
        rmtree(self.path)


class EdgeCollection:
    def __init__(self, shards: Path, entry: CatalogueEntry) -> None:
        self.entry = entry
        self._shards = shards
        self.shard = Shard(shards / entry.folder) if entry.folder else self._new_shard()
        entry.folder = self.shard.path.name
        self.copy: Shard | None = None
        self.copy_purge_at: float | None = None
        self._next: Any = None

    def _new_shard(self) -> Shard:
        return Shard(self._shards / uuid.uuid4().hex, self.entry)

    def update(self, operation: edge.UpdateOperation, points: int) -> None:
        self.shard.update(operation, points)
        if self.copy:
            self.copy.update(operation, points)

    def purge_by(self, deadline: float) -> bool:
        """Note that bytes are about to go stale. True if the entry changed."""
        if self.copy:
            self.copy_purge_at = min(deadline, self.copy_purge_at or deadline)
        if self.entry.purge_at is not None and self.entry.purge_at <= deadline:
            return False
        self.entry.purge_at = deadline
        return True

    def copy_some(self) -> Shard | None:
        """One step of a purge. After the last the copy is the shard, and the old one is returned."""
        if self.copy is None:
            self.copy, self.copy_purge_at, self._next = self._new_shard(), None, None
        request = edge.ScrollRequest(offset=self._next, limit=_COPIED_AT_ONCE, with_payload=True, with_vector=True)
        records, self._next = self.shard.edge.scroll(request)
        points = [edge.Point(record.id, record.vector or {}, record.payload) for record in records]
        self.copy.update(edge.UpdateOperation.upsert_points(points), len(points))
        self.copy.flush_if_due()
        if self._next is not None:
            return None
        self.copy.flush()
        old, self.shard, self.copy = self.shard, self.copy, None
        self.entry.folder, self.entry.purge_at = self.shard.path.name, self.copy_purge_at
        return old

    def drop_copy(self) -> None:
        copy, self.copy = self.copy, None
        if copy:
            copy.destroy()
