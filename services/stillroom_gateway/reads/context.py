"""A prompt-ready block: the live conversation, and the few older memories that matter now."""

import asyncio
from collections.abc import Collection, Sequence

from stillroom import metrics
from stillroom.errors import Unavailable
from stillroom.model.api import Context, ContextRequest, Turn
from stillroom.model.memories import Memory, MemoryRecord, View
from stillroom.model.owner import Owner
from stillroom.providers.tokens import TokenCounter
from stillroom.recall.corpus import Trait
from stillroom.recall.gate import needs_memory
from stillroom.recall.packing import pack
from stillroom.recall.ranking import Hit
from stillroom.recall.standing import MOST_STANDING, standing_among, standing_in
from stillroom.stores.memories import Listing
from stillroom_gateway.parts import Parts
from stillroom_gateway.reads.reading import Reading
from stillroom_gateway.reads.recent import conversation

_TOKENS_A_MEMORY = 125
_FEWEST_MEMORIES, _MOST_MEMORIES = 10, 60
_OTHER_AGENTS_TURNS = 64
_FACTS_LOOKED_AT = 300
_MOST_COUNTED_AHEAD = 1500


async def context(parts: Parts, owner: Owner, request: ContextRequest) -> Context:
    reading = Reading(parts, owner, request, View(request.agent_id, request.project, request.as_of), request.session_id)
    wanted = parts.settings.recent_turns if request.recent is None else request.recent
    text = request.query if request.query and request.query.strip() else None
    if text and needs_memory(text):
        await reading.start_embedding(text)
    looked_at = wanted if text else max(wanted, 1)
    seen = await reading.glance(looked_at and looked_at + _OTHER_AGENTS_TURNS)
    said, _ = await asyncio.gather(conversation(reading, seen, looked_at, question=not text), reading.load_copy())
    text, turns = text or said.question, said.turns[-wanted:] if wanted else []

    recent = [Turn.of(turn) for turn in turns]
    limit = min(max(request.max_tokens // _TOKENS_A_MEMORY, _FEWEST_MEMORIES), _MOST_MEMORIES)
    standing: list[MemoryRecord] = []
    relevant: list[Memory] = []
    if text is None:
        standing, relevant = await _overview(reading, limit)
    elif needs_memory(text):
        await reading.start_embedding(text)
        at_hand = {turn.key for turn in turns}
        _count_ahead(recent, parts.counter)
        standing = await _standing(reading)
        hits = await reading.find(text, limit + len(turns) // 2, at_hand)
        relevant = reading.shown(_best(hits, limit, at_hand))
    else:
        reading.reason = "the message is small talk, which needs no memory"

    always = [record.public(request.as_of) for record in standing]
    packed = pack(always, relevant, said.summary, recent, request.max_tokens, parts.counter)
    result = Context.model_validate(reading.header() | vars(packed))
    metrics.CONTEXT_TOKENS.observe(result.tokens)
    if reading.copy:
        characters = reading.copy.corpus.traits[Trait.CHARACTERS][: len(reading.copy.corpus.rows)].sum()
        metrics.TOKENS_SAVED.inc(max(characters // 4 - result.tokens, 0))
    await reading.finish("context", text or "", result)
    return result


def _count_ahead(recent: Sequence[Turn], counter: TokenCounter) -> None:
    """While the embedder works: the counter remembers, and the newest turn is the text that it has not seen."""
    pack([], [], None, recent[-1:], _MOST_COUNTED_AHEAD, counter)


def _best(hits: Sequence[Hit], limit: int, at_hand: Collection[str]) -> list[Hit]:
    """A passage of a recent turn takes no place, since packing drops it where the turn itself fits."""
    best = []
    for hit in hits:
        if hit.relevant and limit:
            best.append(hit)
            limit -= not (hit.item.record.kind == "episode" and hit.item.record.messages[0] in at_hand)
    return best


async def _facts(reading: Reading) -> list[MemoryRecord] | None:
    listing = Listing(None if reading.view.as_of else "active", "fact", newest_first=True)
    memories, owner = reading.parts.record.memories, reading.owner
    found = await reading.attempts.at("mongo", lambda: memories.page(owner, listing, None, _FACTS_LOOKED_AT))
    return None if found is None else [fact for fact in found if reading.view.admits(fact)]


async def _standing(reading: Reading) -> list[MemoryRecord]:
    if reading.copy:
        return standing_in(reading.copy.corpus, reading.view)
    vectors, owner, view = reading.parts.vectors, reading.owner, reading.view
    items = await reading.attempts.at("qdrant", lambda: vectors.standing(owner, view, 2 * MOST_STANDING))
    if items is None:
        return standing_among(await _facts(reading) or ())
    metrics.VECTOR_CALLS.inc()
    return standing_among(item.record for item in items)


async def _overview(reading: Reading, limit: int) -> tuple[list[MemoryRecord], list[Memory]]:
    """With nothing asked yet: the standing facts, and the most important of the others, newest first among equals."""
    reading.route, reading.reason = "warm", "there is no query, so these are the most important facts"
    facts: list[MemoryRecord] | None
    if reading.copy:
        records = (item.record for item in reading.copy.corpus.items)
        facts = [r for r in records if r.kind == "fact" and not r.parent_id and reading.view.admits(r)]
    else:
        reading.route, facts = "recall", await _facts(reading)
    if facts is None:
        raise Unavailable("mongo", "there is no warm set to answer from either")
    standing = standing_among(facts)
    rest = sorted((f for f in facts if f not in standing), key=lambda f: (f.importance, f.valid_from), reverse=True)
    return standing, [fact.public(reading.view.as_of) for fact in rest[:limit]]
