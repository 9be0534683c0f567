"""The versions that this gateway serves. Reads take them from memory, and a poll keeps that current."""

import asyncio
import time
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from cachetools import LRUCache

from stillroom.erasure.tombstones import Scope
from stillroom.errors import Unavailable
from stillroom.learning.ranker.marks import usefulness_of
from stillroom.learning.stores import LearningStores
from stillroom.learning.versions import Head
from stillroom.logs import describe, log
from stillroom.model.owner import Owner
from stillroom.recall.weights import Weights

POLL_SECONDS = 0.5
FRESH_SECONDS = 60
"""How long what derives from users is served from memory: how late this replica can be to hear of an erase."""

_IDLE_SECONDS = 3600
_PATIENCE = 2.0
_MOST_MEMORIES = 100_000
_A_USER_IN_MEMORIES = 5


@dataclass(frozen=True, slots=True)
class Policy:
    """What one user's reads are ranked by."""

    version: str
    weights: Weights
    usefulness: Mapping[str, float] = field(default_factory=dict)
    """By memory id, from -1 to 1."""


@dataclass
class _Served:
    head: Head
    policy: Policy
    used_at: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class _Personal:
    key: str
    policy: Policy
    loaded_at: float


class Serving:
    def __init__(self, stores: LearningStores, first: Weights, down: Container[str]) -> None:
        """`down` holds the names of the stores that do not answer just now."""
        self._stores, self.first, self._down = stores, first, down
        self._tenants: dict[str, _Served] = {}
        self._users: LRUCache[Owner, _Personal] = LRUCache(
            _MOST_MEMORIES, lambda user: min(len(user.policy.usefulness) + _A_USER_IN_MEMORIES, _MOST_MEMORIES)
        )
        self._refreshing = asyncio.Lock()

    async def head(self, tenant: str) -> Head:
        return (await self._served(tenant)).head

    async def policy(self, owner: Owner) -> Policy:
        """With MongoDB down, the best that is at hand."""
        served = await self._served(owner.tenant)
        if (key := served.head.key("ranker")) is None:
            return served.policy
        known = self._users.get(owner)
        if known and known.key == key and time.monotonic() - known.loaded_at < FRESH_SECONDS:
            return known.policy
        policy = known.policy if known and known.key == key else served.policy
        if "mongo" not in self._down:
            with suppress(Unavailable, TimeoutError):
                tally = await asyncio.wait_for(self._stores.policies.tally(owner, key), _PATIENCE)
                policy = replace(policy, usefulness=usefulness_of(tally))
                self._users[owner] = _Personal(key, policy, time.monotonic())
        return policy

    async def _served(self, tenant: str) -> _Served:
        if tenant not in self._tenants and "mongo" not in self._down:
            with suppress(Unavailable, TimeoutError):
                await asyncio.wait_for(self.refresh(tenant), _PATIENCE)
        if (served := self._tenants.get(tenant)) is None:  # until the poll finds out better
            served = self._tenants[tenant] = _Served(Head(tenant), Policy(Head(tenant).name("ranker"), self.first))
        served.used_at = time.monotonic()
        return served

    async def refresh(self, *tenants: str) -> None:
        async with self._refreshing:  # or a slow poll could put an older head back
            for tenant, head in (await self._stores.policies.heads(tenants)).items():
                served = self._tenants.get(tenant)
                if served is None or served.head != head:
                    weights = await self._stores.ranker(tenant, head.key("ranker"), self.first)
                    self._tenants[tenant] = _Served(head, Policy(head.name("ranker"), weights))

    async def poll(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            idle = time.monotonic() - _IDLE_SECONDS
            self._tenants = {tenant: served for tenant, served in self._tenants.items() if served.used_at > idle}
            try:
                if self._tenants:
                    await self.refresh(*self._tenants)
            except Exception as error:  # noqa: BLE001 - the edge of a background task
                write = log.debug if isinstance(error, Unavailable) else log.error
                write("versions not refreshed", error=describe(error))

    async def on_erase(self, scope: Scope) -> None:
        if scope.user_id is None:
            await self.refresh(scope.tenant)
        else:
            self._users.pop(scope.owner, None)
