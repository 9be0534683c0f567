"""Traces wait in a bounded buffer, and are written in batches behind the replies."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from stillroom import metrics
from stillroom.bus.tombstones import Scope, Tombstones
from stillroom.errors import Unavailable
from stillroom.learn import candidates
from stillroom.logs import describe, log
from stillroom.model.owner import Owner
from stillroom.remember.secrets import secret_spans
from stillroom.stores.mongo import Document, owned
from stillroom.stores.traces import Traces
from stillroom_gateway.reads.observing import Read

_WRITE_EVERY_SECONDS = 0.25
_MOST_BUFFERED = 1000
_BATCH = 100
_QUERY_CHARACTERS = 1000
_SECRET_MARGIN = 200


def _queries_of(tenant: str, user_id: str) -> Scope:
    """A scope that no real session can have. Its tombstone says when anything of the user's was last erased."""
    return Scope(tenant, user_id, "", "queries")


class Tracer:
    def __init__(self, traces: Traces, tombstones: Tombstones, lifetime: timedelta) -> None:
        self._traces, self._tombstones, self._lifetime = traces, tombstones, lifetime
        self._buffer: dict[str, Document] = {}
        self._writing = asyncio.Lock()
        self._work = asyncio.Event()

    def saw(self, read: Read) -> None:
        if len(self._buffer) < _MOST_BUFFERED:
            asyncio.get_running_loop().call_soon(self._keep, read)  # by then the reply has gone out
        else:
            metrics.TRACES.labels("dropped").inc()

    def _keep(self, read: Read) -> None:
        owner, result, created_at = read.owner, read.result, datetime.fromtimestamp(read.started_at, UTC)
        has_secret = secret_spans(read.query[: _QUERY_CHARACTERS + _SECRET_MARGIN])
        self._buffer[result.trace_id] = owned(
            owner,
            _id=result.trace_id,
            user_id=owner.user_id,
            session=owner.session_key(read.session_id) if read.session_id else None,
            session_id=read.session_id,
            agent_id=read.request.agent_id,
            call=read.call,
            created_at=created_at,
            expires_at=created_at + self._lifetime,
            query=None if has_secret else read.query[:_QUERY_CHARACTERS].encode(errors="replace").decode(),
            route=result.route,
            reason=result.reason,
            policy_version=read.policy.version,
            returned=[memory.id for memory in result.memories],
            milliseconds={name: round(value, 3) for name, value in read.milliseconds.items()},
            candidates=candidates.pack(read.ranking) if read.ranking else None,
        )
        self._work.set()

    def holds(self, trace_id: str) -> bool:
        return trace_id in self._buffer

    async def run(self) -> None:
        while True:
            await self._work.wait()
            await asyncio.sleep(_WRITE_EVERY_SECONDS)
            self._work.clear()
            try:
                await self.flush()
            except Unavailable:
                self._work.set()
            except Exception as error:  # noqa: BLE001 - the edge of a background task
                log.error("traces lost", error=describe(error))
                metrics.TRACES.labels("dropped").inc(len(self._buffer))
                self._buffer.clear()

    async def flush(self) -> None:
        """Write what is buffered now. In an outage it stays buffered."""
        async with self._writing:
            waiting = list(self._buffer.values())
            for start in range(0, len(waiting), _BATCH):
                await self._write(waiting[start : start + _BATCH])

    async def close(self) -> None:
        with suppress(Unavailable, TimeoutError):
            await asyncio.wait_for(self.flush(), 3)

    async def _write(self, batch: Sequence[Document]) -> None:
        """Tombstones are checked on both sides, since an erase at another replica cannot see this buffer."""
        erased, blanked = await self._overtaken(batch)
        kept = [
            each | {"query": None} if each["_id"] in blanked else each for each in batch if each["_id"] not in erased
        ]
        await self._traces.add(kept)
        erased, blanked = await self._overtaken(batch)
        if erased:
            await self._traces.remove(list(erased))
        if blanked:
            await self._traces.blank(list(blanked))
        metrics.TRACES.labels("written").inc(len(kept))
        for each in batch:
            self._buffer.pop(each["_id"], None)

    async def _overtaken(self, batch: Sequence[Document]) -> tuple[set[str], set[str]]:
        """The traces whose user or session was erased since their call began, and those that may quote erased text."""
        pairs = [
            (Scope(each["tenant"], each["user_id"], each["session_id"]), _queries_of(each["tenant"], each["user_id"]))
            for each in batch
        ]
        scopes = list({scope for pair in pairs for scope in pair})
        stones = dict(zip(scopes, await self._tombstones.over(scopes), strict=True))
        erased, blanked = set(), set()
        for each, (own, queries) in zip(batch, pairs, strict=True):
            if any(stone.in_progress or stone.at >= each["created_at"] for stone in stones[own]):
                erased.add(each["_id"])
            elif any(stone.at >= each["created_at"] for stone in stones[queries]):
                blanked.add(each["_id"])
        return erased, blanked

    async def forget_queries(self, owner: Owner) -> None:
        """Any of a user's queries may quote what is being erased, whichever session it belongs to, if any."""
        await self._tombstones.lay(_queries_of(owner.tenant, owner.user_id))
        async with self._writing:
            await self._traces.blank_all(owner)
