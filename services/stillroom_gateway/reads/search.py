"""A search's way to ranked memories: the warm set, then Qdrant, then whatever is left."""

from dataclasses import dataclass, replace

from stillroom import metrics
from stillroom.errors import Unavailable
from stillroom.model.api import Route, SearchRequest, SearchResult
from stillroom.model.fields import now
from stillroom.model.memories import Memory
from stillroom.model.owner import Owner
from stillroom.model.view import View
from stillroom.providers.reranker import Reranker
from stillroom.recall.corpus import Corpus
from stillroom.recall.gate import warm_is_enough
from stillroom.recall.query import parse_query
from stillroom.recall.ranking import Ranking, rank
from stillroom.stores.vectors import VectorStore
from stillroom_gateway.reads import cold
from stillroom_gateway.reads.joint import JointPool
from stillroom_gateway.reads.read import Read, ReadSources


@dataclass(frozen=True)
class Searcher:
    sources: ReadSources
    vectors: VectorStore
    reranker: Reranker

    async def search(self, owner: Owner, request: SearchRequest) -> SearchResult:
        view = View.recall(owner, **request.narrowing)
        read = Read(self.sources, request, view)
        memories = await (self._nearest if request.ranker == "dense" else self._ranked)(read, request)
        result = SearchResult.model_validate(read.header() | {"memories": memories})
        await read.finish("search", request.query, result)
        return result

    async def _ranked(self, read: Read, request: SearchRequest) -> list[Memory]:
        await read.start_embedding(request.query)
        await read.session_state(0)
        await read.load_copy()
        depth = max(request.limit, self.reranker.depth) if request.rerank else request.limit
        read.route, ranking = await (self._jointly if request.spaces else self._ranking)(read, request.query, depth)
        hits = await self.reranker.rerank(request.query, ranking.hits) if request.rerank else ranking.hits
        read.ranked(ranking)
        return [
            hit.item.record.public(
                request.as_of, score=hit.score, explanation=ranking.explain(hit) if request.explain else None
            )
            for hit in hits[: request.limit]
        ]

    async def _ranking(self, read: Read, text: str, depth: int) -> tuple[Route, Ranking]:
        copy, view, stats = read.copy, read.view, read.copy.corpus.stats if read.copy else None
        query, policy = parse_query(text, stats, view.as_of or now()), await read.policy()
        vector = await read.embed(query.embed_text)

        def ranked(corpus: Corpus) -> Ranking:
            return rank(corpus, query, vector, view, policy.weights, depth, policy.usefulness)

        warm, read.reason = None, read.why_not_warm()
        if copy and not read.reason:
            warm = ranked(copy.corpus)
            enough, read.reason = (True, cold.ALL_WARM) if copy.state.complete else warm_is_enough(warm)
            if enough:
                return "warm", warm
        pool = await read.at_qdrant(view, lambda view: cold.pool(self.vectors, view, query, vector, stats, depth))
        if pool is not None:
            corpus = Corpus(pool, stats)
            query = query if stats else parse_query(text, corpus.stats, view.as_of or now())
            ranking = ranked(corpus)
            if warm and copy:
                finds = [hit.item.record.id for hit in ranking.hits if hit.relevant]
                self.sources.warm_requests.join(read.owner, [i for i in finds if i not in copy.corpus], read.trace_id)
            return "recall", ranking
        if (left := await read.without_qdrant()) is None:
            raise Unavailable("qdrant", cold.NOTHING_LEFT)
        return read.route, warm or ranked(left)

    async def _jointly(self, read: Read, text: str, depth: int) -> tuple[Route, Ranking]:
        pool = JointPool(read, self.vectors, ({read.owner: read.copy} if read.owner.user_id else {}) | read.spaces)
        stats, moment = pool.stats(), read.view.as_of or now()
        query, policy = parse_query(text, stats, moment), await read.policy()
        vector = await read.embed(query.embed_text)
        read.route, read.reason = "warm", "the warm sets hold all the memories"
        corpus = await pool.for_a_search(query, vector, depth, stats)
        query = query if stats else parse_query(text, corpus.stats, moment)
        return read.route, rank(corpus, query, vector, read.view, policy.weights, depth, policy.usefulness)

    async def _nearest(self, read: Read, request: SearchRequest) -> list[Memory]:
        read.route, read.reason = "recall", "the request asked for the plain nearest neighbours"
        vector = await self.sources.embedder.embed_query(request.query)
        if "qdrant" in self.sources.health.down:
            await self.sources.health.checks["qdrant"]()
        metrics.VECTOR_CALLS.inc()
        view = await self.sources.memories.with_stored_metadata(replace(read.view, owners=(read.owner, *read.spaces)))
        items = await self.vectors.search(view, vector, ([], []), request.limit, 0)
        memories = [item.record.public(request.as_of, score=float(item.vector @ vector)) for item in items]
        return sorted(memories, key=lambda memory: -(memory.score or 0))[: request.limit]
