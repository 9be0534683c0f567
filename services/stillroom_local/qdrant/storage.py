"""The data folder: `catalogue.json` names the collections and aliases, and `shards/` holds their points.

Replacing the catalogue is the one atomic step. A shard that it does not name is a leftover, and is deleted at start.
"""

import asyncio
import json
import os
import time
from dataclasses import asdict
from pathlib import Path
from shutil import rmtree

from stillroom_local.qdrant.collection import CatalogueEntry, EdgeCollection, Shard
from stillroom_local.qdrant.shapes import Json, Unsupported
from stillroom_local.qdrant.system import release, sync

_REPLACED_SECONDS = 86_400
_TICK_SECONDS = 0.5


class Storage:
    def __init__(self, folder: Path, purge_seconds: float) -> None:
        self._file = folder / "catalogue.json"
        self._shards = folder / "shards"
        self._purge_seconds = purge_seconds
        self._behind = False
        self._retired: list[Shard] = []
        self._shards.mkdir(exist_ok=True)
        saved = json.loads(self._file.read_text()) if self._file.exists() else {"aliases": {}, "collections": {}}
        self.aliases: dict[str, str] = saved["aliases"]
        self.collections = {
            name: EdgeCollection(self._shards, CatalogueEntry(**entry)) for name, entry in saved["collections"].items()
        }
        for path in set(self._shards.iterdir()) - {each.shard.path for each in self.collections.values()}:
            rmtree(path, ignore_errors=True)

    def save(self) -> None:
        self._behind = True
        entries = {name: asdict(each.entry) for name, each in self.collections.items()}
        draft = self._file.with_suffix(".draft")
        with draft.open("w") as file:
            json.dump({"aliases": self.aliases, "collections": entries}, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._file)
        sync(self._file.parent)
        self._behind = False

    def save_if_behind(self) -> None:
        """After a save has failed, as on a full disk, a write might go to a shard that a restart would delete."""
        if self._behind:
            self.save()

    def get(self, name: str) -> EdgeCollection:
        collection = self.collections.get(self.aliases.get(name, name))
        if collection is None:
            raise Unsupported(404, f"Not found: Collection `{name}` doesn't exist!")
        return collection

    def create(self, name: str, config: Json) -> None:
        if name in self.collections or name in self.aliases:
            raise Unsupported(409, f"Wrong input: Collection `{name}` already exists!")
        self.collections[name] = EdgeCollection(self._shards, CatalogueEntry(config))
        self.save()

    def drop(self, name: str) -> bool:
        collection = self.collections.pop(name, None)
        if collection is None:
            return False
        self.aliases = {alias: target for alias, target in self.aliases.items() if target != name}
        self.save()
        collection.drop_copy()
        collection.shard.destroy()
        return True

    def before_delete(self, collection: EdgeCollection) -> None:
        if collection.purge_by(time.time() + self._purge_seconds):
            self.save()

    def before_replace(self, collection: EdgeCollection) -> None:
        """Points are replaced all day, so this is in less of a hurry."""
        if collection.purge_by(time.time() + max(self._purge_seconds, _REPLACED_SECONDS)):
            self.save()

    async def keep_up(self) -> None:
        """Flush and purge, for ever. A purge rests twice as long as it works, and requests pass between its steps."""
        while True:
            started = time.monotonic()
            self.save_if_behind()
            for collection in self.collections.values():
                collection.shard.flush_if_due()
                due = collection.entry.purge_at
                if due is not None and due <= time.time() and (old := collection.copy_some()):
                    self._retired.append(old)
                    self.save()
            while self._retired:
                old = self._retired.pop()
                old.edge.close()
                await asyncio.to_thread(rmtree, old.path)
                release(old.path)
            purging = any(collection.copy for collection in self.collections.values())
            await asyncio.sleep(2 * (time.monotonic() - started) if purging else _TICK_SECONDS)

    def close(self) -> None:
        for collection in self.collections.values():
            collection.drop_copy()
            collection.shard.flush()
            collection.shard.edge.close()
