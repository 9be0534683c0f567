"""One read's way to ranked memories: the warm set, then Qdrant, then whatever is left."""

import asyncio
import time
from collections.abc import Sequence
from typing import Literal

import numpy as np

from stillroom import metrics
from stillroom.bus.publishing import Glance
from stillroom.errors import Unavailable
from stillroom.model.api import ReadRequest, Route, SearchResult
from stillroom.model.fields import now
from stillroom.model.learning import new_trace_id
from stillroom.model.memories import Memory, View
from stillroom.model.owner import Owner
from stillroom.recall.corpus import Corpus
from stillroom.recall.gate import warm_is_enough
from stillroom.recall.item import Vector
from stillroom.recall.query import embed_text_of, parse_query
from stillroom.recall.ranking import Hit, Ranking, rank
from stillroom_gateway.parts import Parts
from stillroom_gateway.reads import cold
from stillroom_gateway.reads.attempts import Attempts
from stillroom_gateway.reads.copies import Copy
from stillroom_gateway.reads.observing import Policy, Read
from stillroom_gateway.reads.reranking import Reranking
from stillroom_gateway.reads.warming import WarmRequests


class Reading:
    def __init__(self, parts: Parts, owner: Owner, request: ReadRequest, view: View, session_id: str | None) -> None:
        self.parts, self.owner, self.request, self.view, self.session_id = parts, owner, request, view, session_id
        self.attempts = Attempts(parts.health)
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
            attempt = self.attempts.at("embedder", lambda: self.parts.embedder.embed_query(text))
            self._embedding[text] = asyncio.create_task(attempt)
        return self._embedding[text]

    async def start_embedding(self, text: str) -> None:
        """The model is the slowest part of a read, so it works while the stores answer."""
        copy = self.parts.copies.peek(self.owner)
        self._embed(embed_text_of(text, copy.corpus.stats if copy else None))
        await asyncio.sleep(0)

    async def glance(self, pending: int) -> Glance:
        """Learn which warm set may be used, and how the session stands."""
        seen = await self.attempts.at("bus", lambda: self.parts.publisher.glance(self.owner, self.session_id, pending))
        self._required = seen.required if seen else None
        return seen or Glance()

    async def load_copy(self) -> None:
        copies, required = self.parts.copies, self._required
        held = copies.peek(self.owner)
        if required is None or (held and held.serves(*required)):
            self.copy = await copies.current(self.owner, required)
        else:
            self.copy = await self.attempts.at("cache", lambda: copies.current(self.owner, required))
        if self.copy is None and not self.attempts.degraded & {"bus", "cache", "qdrant"}:
            self.parts.get(WarmRequests).want(self.owner, self.session_id, self.trace_id)

    async def policy(self) -> Policy:
        self._policy = self._policy or await self.parts.observer.policy(self.owner)
        self._lap("stores")
        return self._policy

    async def embed(self, text: str) -> Vector:
        """All zeros if the embedder cannot be reached."""
        embedded = await self._embed(text)
        self._lap("embedding")
        return np.zeros(self.parts.embedder.dimension, np.float32) if embedded is None else embedded

    def ranked(self, ranking: Ranking | None) -> None:
        """Keep the candidates for the trace."""
        self._ranking = ranking
        self._lap("ranking")

    async def find(self, text: str, limit: int) -> list[Hit]:
        """The best memories for a search."""
        stats = self.copy.corpus.stats if self.copy else None
        query = parse_query(text, stats, self.view.as_of or now())
        policy = await self.policy()
        vector = await self.embed(query.embed_text)
        depth = max(limit, self.parts.get(Reranking).depth) if self.request.rerank else limit

        def ranked(corpus: Corpus) -> Ranking:
            return rank(corpus, query, vector, self.view, policy.weights, depth, policy.usefulness)

        warm, self.reason = None, self.why_not_warm()
        if self.copy and not self.reason:
            warm = ranked(self.copy.corpus)
            enough, self.reason = _gate(self.copy, warm)
            if enough:
                return await self._found("warm", warm, text, limit)
        pool = await self.attempts.at(
            "qdrant", lambda: cold.pool(self.parts.vectors, self.owner, self.view, query, vector, stats, depth)
        )
        if pool is not None:
            corpus = Corpus(pool, stats)
            query = query if stats else parse_query(text, corpus.stats, self.view.as_of or now())
            hits = await self._found("recall", ranked(corpus), text, limit)
            if warm and self.copy:
                finds = [
                    hit.item.record.id for hit in hits if hit.relevant and hit.item.record.id not in self.copy.corpus
                ]
                self.parts.get(WarmRequests).join(self.owner, finds, self.trace_id)
            return hits
        if self.copy:
            self.reason = cold.WARM_ALONE
            return await self._found("warm", warm or ranked(self.copy.corpus), text, limit)
        newest = await self.attempts.at("mongo", lambda: cold.newest_without_vectors(self.parts, self.owner, self.view))
        if newest is None:
            raise Unavailable("qdrant", cold.NOTHING_LEFT)
        self.reason = cold.BY_WORDS
        return await self._found("recall", ranked(newest), text, limit)

    def why_not_warm(self) -> str:
        view = self.view
        if self.request.route == "recall":
            return "the request asked for Qdrant"
        if self.copy is None:
            down = self.attempts.degraded & {"bus", "cache"}
            return (
                f"the {min(down)} cannot be reached" if down else "there is no current warm set, so one is being made"
            )
        if not self.copy.state.complete and (view.as_of or view.kind or view.types or view.metadata or view.entity):
            return "the warm set is partial, and the request filters"
        return ""

    async def _found(self, route: Route, ranking: Ranking, text: str, limit: int) -> list[Hit]:
        self.route, hits = route, ranking.hits
        if self.request.rerank:
            hits = await self.parts.get(Reranking).rerank(text, hits)
        self.ranked(ranking)
        return hits[:limit]

    def shown(self, hits: Sequence[Hit]) -> list[Memory]:
        ranking, as_of = self._ranking if self.request.explain else None, self.view.as_of
        return [
            hit.item.record.public(as_of, score=hit.score, explanation=ranking.explain(hit) if ranking else None)
            for hit in hits
        ]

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
        policy = self._policy or await self.parts.observer.policy(self.owner)
        times = self._milliseconds | {"total": 1000 * (time.perf_counter() - self._clock)}
        read = Read(
            call, self.owner, self.session_id, self.request, text, result, self._ranking, policy, times, self._began
        )
        self.parts.observer.saw(read)


def _gate(copy: Copy, ranking: Ranking) -> tuple[bool, str]:
    if copy.state.complete:
        return True, "the warm set holds all of this user's memories"
    return warm_is_enough(ranking)
