"""One reindex at a time: a lease in MongoDB, which also remembers the collection that an unfinished run was filling."""

import asyncio
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from stillroom.errors import SetupError, Unavailable
from stillroom.stores.mongo import Mongo

_ID = "reindex"
_RIVAL = "Another `stillroom reindex` is running on these stores. Wait for it, or stop it and run this again."


class ReindexLock:
    LEASE_SECONDS = 12.0

    def __init__(self, mongo: Mongo, on_wait: Callable[[], None]) -> None:
        self._meta = mongo.collection("meta")
        self._on_wait = on_wait
        self._mine = {"_id": _ID, "holder": uuid.uuid4().hex}
        self.target = ""

    async def __aenter__(self) -> Self:
        """Waits out the lease of a run that was killed."""
        await self._meta.insert_new([{"_id": _ID, "until": 0, "target": None}])
        give_up = time.monotonic() + self.LEASE_SECONDS * 1.25
        while not await self._meta.update(
            {"_id": _ID, "until": {"$lt": time.time()}},
            {"$set": {"holder": self._mine["holder"], "until": time.time() + self.LEASE_SECONDS}},
        ):
            if time.monotonic() > give_up:
                raise SetupError(_RIVAL)
            self._on_wait()
            await asyncio.sleep(self.LEASE_SECONDS / 24)
        self.target = (await self._meta.find_one(self._mine) or {}).get("target") or ""
        self._renewing = asyncio.create_task(self._keep())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._renewing.cancel()
        with suppress(Unavailable):
            await self._meta.update(self._mine, {"$set": {"until": 0, "holder": None}})

    async def confirm(self) -> None:
        """Before a step that would harm another run: this one may have been suspended for longer than its lease."""
        if not await self._renew():
            raise SetupError(_RIVAL)

    async def aim_at(self, target: str | None) -> None:
        await self._meta.update(self._mine, {"$set": {"target": target}})

    async def _renew(self) -> int:
        return await self._meta.update(self._mine, {"$set": {"until": time.time() + self.LEASE_SECONDS}})

    async def _keep(self) -> None:
        while True:
            await asyncio.sleep(self.LEASE_SECONDS / 4)
            with suppress(Unavailable):
                await self._renew()
