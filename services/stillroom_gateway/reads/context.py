"""A prompt-ready block: the live conversation, and the older memories that matter now."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from stillroom import metrics
from stillroom.context.choosing import Selection, choose
from stillroom.context.others import for_reader
from stillroom.context.request import LiveTurn, UserRequest, overview_request, understand, wants_memories
from stillroom.context.revisions import links_of
from stillroom.context.scoring import Models
from stillroom.context.selector import Selector
from stillroom.context.showing import Showing, together
from stillroom.errors import Unavailable
from stillroom.model.api import Context, ContextRequest, Turn
from stillroom.model.fields import now
from stillroom.model.owner import Owner
from stillroom.model.view import View
from stillroom.providers.classifier import Classifier
from stillroom.providers.reranker import Reranker
from stillroom.providers.tokens import TokenCounter
from stillroom.recall.corpus import Corpus, Trait
from stillroom.recall.packing import pack
from stillroom.recall.query import parse_query
from stillroom.recall.ranking import Hit
from stillroom.stores.vectors import VectorStore
from stillroom_gateway.reads import cold
from stillroom_gateway.reads.context_pool import ContextPool
from stillroom_gateway.reads.joint import JointPool
from stillroom_gateway.reads.live import Live, live_in, live_of
from stillroom_gateway.reads.read import Read, ReadSources
from stillroom_gateway.reads.recent import RecentTurns

_OTHER_AGENTS_TURNS = 64
_TOKENS_WORTH_A_THREAD = 8000


@dataclass(frozen=True)
class ContextBuilder:
    sources: ReadSources
    recent: RecentTurns
    vectors: VectorStore
    reranker: Reranker
    classifier: Classifier
    counter: TokenCounter

    async def build(self, owner: Owner, request: ContextRequest, sent: Live | None = None) -> Context:
        """`sent` stands in for the session's stored turns, for a caller that has the conversation at hand."""
        view = View.recall(owner, **request.narrowing)
        read = Read(self.sources, request, view, request.session_id)
        wanted = self.recent.settings.recent_turns if request.recent is None else request.recent
        query = request.query if request.query and request.query.strip() else None
        if query and wants_memories(query, ()):
            await read.start_embedding(query)
        window = max(wanted, self.recent.settings.recent_turns)
        seen = await read.session_state(window + _OTHER_AGENTS_TURNS)
        said, _ = await asyncio.gather(self.recent.load(read, seen, window, question=not query), read.load_copy())
        if request.turns:
            given = [LiveTurn(turn.role, turn.content) for turn in request.turns]
            sent = live_of(given, query, given, request.session_id)
        live = sent or live_in(said.turns, query, request, wanted, window)
        recent = [Turn.of(turn) for turn in said.turns[-wanted:]] if wanted else []
        if live.text and wants_memories(live.text, live.before):
            await read.start_embedding(live.text)

        for_turns = (
            min(sum(len(turn.text) for turn in said.turns[-wanted:]) // 4, request.max_tokens // 3) if wanted else 0
        )
        for_summary = min(len(said.summary or "") // 4, request.max_tokens // 10)
        showings = await self._chosen(read, live, request.max_tokens - for_turns - for_summary)
        threads = together(showings)
        packing = partial(pack, *threads, said.summary, recent, request.max_tokens, self.counter, owner.user_id)
        packed = await asyncio.to_thread(packing) if request.max_tokens > _TOKENS_WORTH_A_THREAD else packing()
        left_out = [one for showing in showings for one in showing.left_out(packed)] if request.explain else None
        left_out = left_out and sorted(left_out, key=lambda one: one.reason != "budget")
        result = Context.model_validate(read.header() | vars(packed) | {"left_out": left_out})
        metrics.CONTEXT_TOKENS.observe(result.tokens)
        if read.copy:
            metrics.TOKENS_SAVED.inc(max(read.copy.corpus.traits[Trait.CHARACTERS].sum() // 4 - result.tokens, 0))
        await read.finish("context", live.text or "", result)
        return result

    async def _chosen(self, read: Read, live: Live, tokens: int) -> list[Showing]:
        """From the warm set if it holds everything. A partial one may lack a later word, so Qdrant is then asked."""
        view, copy = read.view, read.copy
        policy = await read.policy()
        models = Models(self.classifier.heads, Selector.shipped(), policy.weights, policy.usefulness)
        read.route, read.reason = "recall", read.why_not_warm() or "the warm set is partial"
        corpus = None
        if copy and copy.state.complete and read.request.route == "auto":
            corpus, read.route, read.reason = copy.corpus, "warm", cold.ALL_WARM
            links_of(corpus, view, models)  # while the embedder works
        elif not read.owner.user_id:
            corpus, read.route, read.reason = Corpus(()), "warm", "the spaces' warm sets hold all their memories"
        request = await self._understood(read, live)
        if corpus is None:
            stats = copy.corpus.stats if copy else None
            corpus = await read.at_qdrant(
                view, lambda view: ContextPool(self.vectors, view, stats).corpus(request, models, tokens)
            )
        if corpus is None and (corpus := await read.without_qdrant()) is None:
            if request:
                raise Unavailable("qdrant", cold.NOTHING_LEFT)
            corpus = Corpus(())
        if request and not copy:  # only now is it known which words are rare for this user
            request = await self._understood(read, live, corpus)
        choice = choose(corpus, request, view, models, tokens)
        if request is None:
            read.route, read.reason = "session", "the message is small talk, so only the standing facts come with it"
        elif not live.text:
            read.reason = "there is no query, so these are the most telling memories"
        elif read.request.rerank:
            choice = await self._reranked(read, corpus, choice, live.text)
        showings = [Showing(corpus, request, choice, policy.weights, view.as_of, read.request.explain)]
        if request and read.spaces:
            showings.append(await self._from_spaces(read, live, request, models, tokens))
        read.ranked(showings[0].ranking() if request and live.text else None)
        return showings

    async def _from_spaces(self, read: Read, live: Live, own: UserRequest, models: Models, tokens: int) -> Showing:
        """Their chances are on the same scale as those of the user's own memories."""
        pool, moment = JointPool(read, self.vectors, read.spaces), read.view.as_of or now()
        request = replace(own, query=parse_query(own.query.text, stats := pool.stats(), moment))
        corpus = await pool.for_a_context(request, models, stats)
        request = request if stats else replace(own, query=parse_query(own.query.text, corpus.stats, moment))
        choice = for_reader(choose(corpus, request, read.view, models, tokens), corpus, request, read.owner.user_id)
        if read.request.rerank and live.text:
            choice = await self._reranked(read, corpus, choice, live.text)
        return Showing(corpus, request, choice, models.weights, read.view.as_of, read.request.explain)

    async def _understood(self, read: Read, live: Live, corpus: Corpus | None = None) -> UserRequest | None:
        """None for small talk."""
        stats = corpus.stats if corpus else read.copy.corpus.stats if read.copy else None
        moment = read.view.as_of or now()
        if live.text is None:
            request = overview_request(np.zeros(self.sources.embedder.dimension, np.float32), moment)
        elif wants_memories(live.text, live.before):
            request = await understand(live.text, live.before, stats, moment, read.embed, self.classifier.needs)
        else:
            return None
        return replace(request, session_id=live.session_id, held=live.held)

    async def _reranked(self, read: Read, corpus: Corpus, choice: Selection, text: str) -> Selection:
        threads = choice.relevant
        hits = [
            Hit(corpus.rows[thread.lines[0].row], thread.chance or 0, True, at) for at, thread in enumerate(threads)
        ]
        reordered = await self.reranker.rerank(text, hits)
        return replace(choice, relevant=[replace(threads[hit.row], chance=hit.score) for hit in reordered])
