"""What a search and a context have in common: the warm set, the query's vector, the route taken and the trace."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeVar

import numpy as np

from stillroom import metrics
from stillroom.bus.publishing import Producer, SessionState
from stillroom.learning.ranker.tracing import AnsweredRead, Tracer
from stillroom.learning.serving import Policy, Serving
from stillroom.model.api import ReadRequest, Route, SearchResult
from stillroom.model.filters import warnings_about
from stillroom.model.learning import new_trace_id
from stillroom.model.owner import Owner
from stillroom.model.view import View
from stillroom.providers.embedders import Embedder
from stillroom.recall.corpus import Corpus
from stillroom.recall.item import Vector
from stillroom.recall.query import embed_text_of
from stillroom.recall.ranking import Ranking
from stillroom.stores.memories import Memories
from stillroom_gateway.health import Health
from stillroom_gateway.reads import cold
from stillroom_gateway.reads.attempts import Attempts
from stillroom_gateway.reads.copies import Copies, Copy
from stillroom_gateway.reads.warming import WarmRequests

T = TypeVar("T")


@dataclass(frozen=True)
class ReadSources:
    """What every read may ask."""

    embedder: Embedder
    producer: Producer
    copies: Copies
    warm_requests: WarmRequests
    serving: Serving
    tracer: Tracer
    health: Health
    memories: Memories


class Read:
    def __init__(self, sources: ReadSources, request: ReadRequest, view: View, session_id: str | None = None) -> None:
        self._sources, self.request, self.view, self.session_id = sources, request, view, session_id
        self.owner, self.attempts = view.owners[0], Attempts(sources.health)
        self.trace_id = new_trace_id()
        self.copy: Copy | None = None
        self.spaces: dict[Owner, Copy | None] = {Owner(self.owner.tenant, "", name): None for name in request.spaces}
        self.route: Route = "session"
        self.reason = ""
        self._required: dict[Owner, tuple[str, int] | None] = {}
        self._ranking: Ranking | None = None
        self._policy: Policy | None = None
        self._embedding: dict[str, asyncio.Task[Vector | None]] = {}
        self._began, self._clock = time.time(), time.perf_counter()
        self._milliseconds: dict[str, float] = {}

    def _embed(self, text: str) -> "asyncio.Task[Vector | None]":
        if text not in self._embedding:
            attempt = self.attempts.at("embedder", lambda: self._sources.embedder.embed_query(text))
            self._embedding[text] = asyncio.create_task(attempt)
        return self._embedding[text]

    async def start_embedding(self, text: str) -> None:
        """The model is the slowest part of a read, so it works while the stores answer."""
        copy = self._sources.copies.peek(self.owner)
        self._embed(embed_text_of(text, copy.corpus.stats if copy else None))
        await asyncio.sleep(0)

    @property
    def seats(self) -> list[Owner]:
        """The reader on their own, and as a member of each space. Their session may be in any of these."""
        return [replace(owner, user_id=self.owner.user_id) for owner in (self.owner, *self.spaces)]

    async def session_state(self, pending: int) -> SessionState:
        """Learn which warm sets may be used, and how the session stands."""
        seats = self.seats
        states = await self.attempts.at(
            "bus", lambda: self._sources.producer.session_states(seats, self.session_id, pending)
        )
        self._required = {seat.whole: state.required for seat, state in zip(seats, states or (), strict=False)}
        return SessionState(None, [entry for state in states or () for entry in state.pending])

    async def load_copy(self) -> None:
        if self.owner.user_id:
            self.copy = await self._copy_of(self.owner, self.session_id)
        for space in self.spaces:
            self.spaces[space] = await self._copy_of(space, None)

    async def _copy_of(self, owner: Owner, session_id: str | None) -> Copy | None:
        copies, required = self._sources.copies, self._required.get(owner)
        held = copies.peek(owner)
        if required is None or (held and held.serves(*required)):
            copy = await copies.current(owner, required)
        else:
            copy = await self.attempts.at("cache", lambda: copies.current(owner, required))
        if copy is None and not self.attempts.degraded & {"bus", "cache", "qdrant"}:
            self._sources.warm_requests.want(owner, session_id, self.trace_id)
        return copy

    async def at_qdrant(self, view: View, ask: Callable[[View], Awaitable[T]]) -> T | None:
        """If MongoDB is down, a filter that needs it is applied only to what Qdrant finds without."""
        if view.needs_stored_metadata:
            view = await self.attempts.at("mongo", partial(self._sources.memories.with_stored_metadata, view)) or view
        return await self.attempts.at("qdrant", partial(ask, view))

    async def policy(self) -> Policy:
        self._policy = self._policy or await self._sources.serving.policy(self.owner)
        self._lap("stores")
        return self._policy

    async def embed(self, text: str) -> Vector:
        """All zeros if the embedder cannot be reached."""
        embedded = await self._embed(text)
        self._lap("embedding")
        return np.zeros(self._sources.embedder.dimension, np.float32) if embedded is None else embedded

    def ranked(self, ranking: Ranking | None) -> None:
        """Keep the candidates for the trace."""
        self._ranking = ranking
        self._lap("ranking")

    async def without_qdrant(self) -> Corpus | None:
        """What is left to answer from, if anything is."""
        if self.copy:
            self.route, self.reason = "warm", cold.WARM_ALONE
            return self.copy.corpus
        self.route, self.reason = "recall", cold.BY_WORDS
        return await self.from_mongo(self.view)

    async def from_mongo(self, view: View) -> Corpus | None:
        memories, dimension = self._sources.memories, self._sources.embedder.dimension
        return await self.attempts.at("mongo", lambda: cold.newest_without_vectors(memories, view, dimension))

    def why_not_warm(self) -> str:
        if self.request.route == "recall":
            return "the request asked for Qdrant"
        if self.copy is None:
            down = self.attempts.degraded & {"bus", "cache"}
            return (
                f"the {min(down)} cannot be reached" if down else "there is no current warm set, so one is being made"
            )
        if not self.copy.state.complete and self.view.is_narrow:
            return "the warm set is partial, and the request filters"
        return ""

    def _lap(self, name: str) -> None:
        since = 1000 * (time.perf_counter() - self._clock) - sum(self._milliseconds.values())
        self._milliseconds[name] = self._milliseconds.get(name, 0) + since

    def header(self) -> dict[str, object]:
        """The fields that context and search results share."""
        degraded = sorted(self.attempts.degraded)
        reason = f"{self.reason} (degraded: without {' and '.join(degraded)})" if degraded else self.reason
        empty = [space.space for space, copy in self.spaces.items() if copy and not len(copy.corpus)]
        warnings = [f"The space {name!r} holds no memory. Check its id, in which case counts." for name in empty]
        notes = {"degraded": degraded, "warnings": [*warnings_about(self.request.metadata), *warnings]}
        return {"route": self.route, "reason": reason, "trace_id": self.trace_id, **notes}

    async def finish(self, call: Literal["context", "search"], text: str, result: SearchResult) -> None:
        metrics.READS.labels(call, self.route).inc()
        for part in result.degraded:
            metrics.DEGRADED_READS.labels(part).inc()
        policy = self._policy or await self._sources.serving.policy(self.owner)
        times = self._milliseconds | {"total": 1000 * (time.perf_counter() - self._clock)}
        read = AnsweredRead(
            call, self.owner, self.session_id, self.request, text, result, self._ranking, policy, times, self._began
        )
        self._sources.tracer.saw(read)
