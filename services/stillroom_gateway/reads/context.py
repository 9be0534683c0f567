"""A prompt-ready block: the live conversation, and the older memories that matter now."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stillroom import metrics
from stillroom.context.choosing import Choice, choose
from stillroom.context.request import Request, overview_request, understand, wants_memories
from stillroom.context.revisions import links_of
from stillroom.context.scoring import Models
from stillroom.context.selector import Selector
from stillroom.context.showing import Showing
from stillroom.errors import Unavailable
from stillroom.model.api import Context, ContextRequest, Turn
from stillroom.model.fields import now
from stillroom.model.memories import View
from stillroom.model.owner import Owner
from stillroom.providers.tokens import TokenCounter
from stillroom.recall.corpus import Corpus, Trait
from stillroom.recall.packing import pack
from stillroom.recall.ranking import Hit
from stillroom_gateway.parts import Parts
from stillroom_gateway.reads import cold
from stillroom_gateway.reads.context_pool import ContextPool
from stillroom_gateway.reads.live import Live, live_in
from stillroom_gateway.reads.reading import Reading
from stillroom_gateway.reads.recent import conversation
from stillroom_gateway.reads.reranking import Reranking

_OTHER_AGENTS_TURNS = 64
_MOST_COUNTED_AHEAD = 1500


async def context(parts: Parts, owner: Owner, request: ContextRequest, sent: Live | None = None) -> Context:
    """`sent` stands in for the session's stored turns, for a caller that has the conversation at hand."""
    reading = Reading(parts, owner, request, View(request.agent_id, request.project, request.as_of), request.session_id)
    wanted = parts.settings.recent_turns if request.recent is None else request.recent
    query = request.query if request.query and request.query.strip() else None
    if query and wants_memories(query, ()):
        await reading.start_embedding(query)
    window = max(wanted, parts.settings.recent_turns)
    seen = await reading.glance(window + _OTHER_AGENTS_TURNS)
    said, _ = await asyncio.gather(conversation(reading, seen, window, question=not query), reading.load_copy())
    live = sent or live_in(said.turns, query, request, wanted, window)
    recent = [Turn.of(turn) for turn in said.turns[-wanted:]] if wanted else []
    if live.text and wants_memories(live.text, live.before):
        await reading.start_embedding(live.text)
        _count_ahead(recent, parts.counter)

    for_turns = min(sum(len(turn.text) for turn in said.turns[-wanted:]) // 4, request.max_tokens // 3) if wanted else 0
    for_summary = min(len(said.summary or "") // 4, request.max_tokens // 10)
    showing = await _chosen(reading, live, request.max_tokens - for_turns - for_summary)
    packed = pack(*showing.threads(), said.summary, recent, request.max_tokens, parts.counter)
    left_out = showing.left_out(packed) if request.explain else None
    result = Context.model_validate(reading.header() | vars(packed) | {"left_out": left_out})
    metrics.CONTEXT_TOKENS.observe(result.tokens)
    if reading.copy:
        metrics.TOKENS_SAVED.inc(max(reading.copy.corpus.traits[Trait.CHARACTERS].sum() // 4 - result.tokens, 0))
    await reading.finish("context", live.text or "", result)
    return result


def _count_ahead(recent: Sequence[Turn], counter: TokenCounter) -> None:
    """While the embedder works: the counter remembers, and the newest turn is the text that it has not seen."""
    pack([], [], None, recent[-1:], _MOST_COUNTED_AHEAD, counter)


async def _chosen(reading: Reading, live: Live, tokens: int) -> Showing:
    """From the warm set if it holds everything. A partial one may lack a later word, so Qdrant is then asked."""
    parts, view, copy = reading.parts, reading.view, reading.copy
    policy = await reading.policy()
    models = Models(parts.classifier.heads, Selector.shipped(), policy.weights, policy.usefulness)
    reading.route, reading.reason = "recall", reading.why_not_warm() or "the warm set is partial"
    corpus = None
    if copy and copy.state.complete and reading.request.route == "auto":
        corpus, reading.route, reading.reason = copy.corpus, "warm", "the warm set holds all of this user's memories"
        links_of(corpus, view, models)  # while the embedder works
    request = await _understood(reading, live)
    if corpus is None:
        pool = ContextPool(parts.vectors, reading.owner, view, copy.corpus.stats if copy else None)
        corpus = await reading.attempts.at("qdrant", lambda: pool.corpus(request, models, tokens))
    if corpus is None:
        corpus = await _without_qdrant(reading, needed=request is not None)
    if request and not copy:  # only now is it known which words are rare for this user
        request = await _understood(reading, live, corpus)
    choice = choose(corpus, request, view, models, tokens)
    if request is None:
        reading.route, reading.reason = "session", "the message is small talk, so only the standing facts come with it"
    elif not live.text:
        reading.reason = "there is no query, so these are the most telling memories"
    elif reading.request.rerank:
        choice = await _reranked(reading, corpus, choice, live.text)
    showing = Showing(corpus, request, choice, policy.weights, view.as_of, reading.request.explain)
    reading.ranked(showing.ranking() if request and live.text else None)
    return showing


async def _understood(reading: Reading, live: Live, corpus: Corpus | None = None) -> Request | None:
    """None for small talk."""
    stats = corpus.stats if corpus else reading.copy.corpus.stats if reading.copy else None
    moment = reading.view.as_of or now()
    if live.text is None:
        request = overview_request(np.zeros(reading.parts.embedder.dimension, np.float32), moment)
    elif wants_memories(live.text, live.before):
        request = await understand(live.text, live.before, stats, moment, reading.embed, reading.parts.classifier.needs)
    else:
        return None
    return replace(request, session_id=live.session_id, held=live.held)


async def _without_qdrant(reading: Reading, *, needed: bool) -> Corpus:
    if reading.copy:
        reading.route, reading.reason = "warm", cold.WARM_ALONE
        return reading.copy.corpus
    reading.reason = cold.BY_WORDS
    newest = await reading.attempts.at(
        "mongo", lambda: cold.newest_without_vectors(reading.parts, reading.owner, reading.view)
    )
    if newest is None and needed:
        raise Unavailable("qdrant", cold.NOTHING_LEFT)
    return newest or Corpus(())


async def _reranked(reading: Reading, corpus: Corpus, choice: Choice, text: str) -> Choice:
    threads = choice.relevant
    hits = [Hit(corpus.rows[thread.lines[0].row], thread.chance or 0, True, at) for at, thread in enumerate(threads)]
    reordered = await reading.parts.get(Reranking).rerank(text, hits)
    return replace(choice, relevant=[replace(threads[hit.row], chance=hit.score) for hit in reordered])
