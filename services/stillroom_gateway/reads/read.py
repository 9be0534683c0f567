"""What a search and a context have in common: the warm set, the query's vector, the route taken and the trace."""

import asyncio
import time
from dataclasses import dataclass
from typing import Literal

import numpy as np

from stillroom import metrics
from stillroom.bus.publishing import Producer, SessionState
from stillroom.learning.ranker.tracing import AnsweredRead, Tracer
from stillroom.learning.serving import Policy, Serving
from stillroom.model.api import ReadRequest, Route, SearchResult
from stillroom.model.learning import new_trace_id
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


class Read:
    def __init__(self, sources: ReadSources, request: ReadRequest, view: View, session_id: str | None = None) -> None:
        self._sources, self.request, self.view, self.session_id = sources, request, view, session_id
        self.owner, self.attempts = view.owners[0], Attempts(sources.health)
        self.trace_id = new_trace_id()
        self.copy: Copy | None = None
        self.route: Route = "session"
        self.reason = ""
        self._required: tuple[str, int] | None = None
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

    async def session_state(self, pending: int) -> SessionState:
        """Learn which warm set may be used, and how the session stands."""
        seen = await self.attempts.at(
            "bus", lambda: self._sources.producer.session_state(self.owner, self.session_id, pending)
        )
        self._required = seen.required if seen else None
        return seen or SessionState()

    async def load_copy(self) -> None:
        copies, required = self._sources.copies, self._required
        held = copies.peek(self.owner)
        if required is None or (held and held.serves(*required)):
            self.copy = await copies.current(self.owner, required)
        else:
            self.copy = await self.attempts.at("cache", lambda: copies.current(self.owner, required))
        if self.copy is None and not self.attempts.degraded & {"bus", "cache", "qdrant"}:
            self._sources.warm_requests.want(self.owner, self.session_id, self.trace_id)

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

    async def without_qdrant(self, memories: Memories) -> Corpus | None:
        """What is left to answer from, if anything is."""
        if self.copy:
            self.route, self.reason = "warm", cold.WARM_ALONE
            return self.copy.corpus
        self.route, self.reason, dimension = "recall", cold.BY_WORDS, self._sources.embedder.dimension
        return await self.attempts.at("mongo", lambda: cold.newest_without_vectors(memories, self.view, dimension))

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
        return {"route": self.route, "reason": reason, "trace_id": self.trace_id, "degraded": degraded}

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
