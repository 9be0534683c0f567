"""Traces wait in a bounded buffer, and are written in batches behind the replies."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from stillroom import metrics
from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.tombstones import Scope
from stillroom.errors import Unavailable
from stillroom.learning.ranker import candidates
from stillroom.learning.ranker.traces import Traces
from stillroom.learning.serving import Policy
from stillroom.logs import describe, log
from stillroom.model.api import ReadRequest, SearchResult
from stillroom.model.owner import Owner
from stillroom.recall.ranking import Ranking
from stillroom.remember.secrets import secret_spans
from stillroom.stores.mongo import Document, owned

_WRITE_EVERY_SECONDS = 0.25
_MOST_BUFFERED = 1000
_BATCH = 100
_QUERY_CHARACTERS = 1000
_SECRET_MARGIN = 200


@dataclass(frozen=True, slots=True)
class AnsweredRead:
    call: Literal["context", "search"]
    owner: Owner
    session_id: str | None
    request: ReadRequest
    query: str
    result: SearchResult
    ranking: Ranking | None
    """None if no memory was needed, or the fitted ranker was not the one that answered."""
    policy: Policy
    milliseconds: Mapping[str, float]
    started_at: float
    """Epoch seconds, to compare with the time of an erase."""


class Tracer:
    def __init__(self, traces: Traces, guard: EraseGuard, lifetime: timedelta, *, enabled: bool = True) -> None:
        self._traces, self._guard, self._lifetime, self.enabled = traces, guard, lifetime, enabled
        self._buffer: dict[str, Document] = {}
        self._writing = asyncio.Lock()
        self._work = asyncio.Event()

    def saw(self, read: AnsweredRead) -> None:
        if not (self.enabled and read.owner.user_id):
            return
        if len(self._buffer) < _MOST_BUFFERED:
            asyncio.get_running_loop().call_soon(self._keep, read)  # by then the reply has gone out
        else:
            metrics.TRACES.labels("dropped").inc()

    def _keep(self, read: AnsweredRead) -> None:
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
        """A trace goes with its user or session, and loses its query when anything else of the user's does."""
        async with (
            self._guard.since(batch, _origin, self._traces.remove) as traces,
            self._guard.since(traces.spared, _origin_of_query, self._traces.blank) as queries,
        ):
            await self._traces.add([*queries.spared, *(each | {"query": None} for each in queries.erased)])
        metrics.TRACES.labels("written").inc(len(traces.spared))
        for each in batch:
            self._buffer.pop(each["_id"], None)


def _origin(trace: Document) -> tuple[Scope, datetime]:
    return Scope(trace["tenant"], trace["user_id"], trace["session_id"]), trace["created_at"]


def _origin_of_query(trace: Document) -> tuple[Scope, datetime]:
    return Scope.of_queries(Owner(trace["tenant"], trace["user_id"])), trace["created_at"]
