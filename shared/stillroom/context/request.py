"""The turn that is being answered, read together with the live turns before it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

import numpy as np

from stillroom.heads.labels import Needs
from stillroom.recall.item import Vector
from stillroom.recall.query import MOST_TERMS, Query, parse_query
from stillroom.recall.quoting import shortened
from stillroom.recall.stats import Stats
from stillroom.recall.words import is_small_talk, word_terms, words_of

Embed = Callable[[str], Awaitable[Vector]]
NeedsOf = Callable[[str, Vector], Awaitable[Needs]]

LEANS = 0.5
"""From this `leaning` on, a turn is searched for together with the turns before it."""

_TURNS_LEANED_ON = 4
_CHARACTERS_A_TURN = 160
_POINTING = frozenset(words_of("it its that this them they their theirs he hes him his she shes her hers one ones"))
_SELF_CONTAINED_TERMS = 8


class LiveTurn(NamedTuple):
    role: str
    text: str
    key: str | None = None
    """Its message's key. Without one, it is known by its text."""


@dataclass(frozen=True)
class UserRequest:
    text: str
    query: Query
    vector: Vector
    """With `query`, what is searched for: the turn, and the turns before it if it leans on them."""
    own_vector: Vector
    needs: Needs
    leaning: float = 0.0
    session_id: str | None = None
    held: Sequence[LiveTurn] = ()
    """The turns that the model will see anyway."""


async def understand(
    text: str, before: Sequence[LiveTurn], stats: Stats | None, now: datetime, embed: Embed, needs_of: NeedsOf
) -> UserRequest:
    """`before` is the live turns that lead up to the text, oldest first."""
    query = parse_query(text, stats, now)
    vector = await embed(query.embed_text)
    needs = await needs_of(query.text, vector)
    request = UserRequest(text, query, vector, vector, needs, _leaning(text, needs, before))
    if request.leaning < LEANS:
        return request
    lead_up = parse_query(
        "\n".join(shortened(t.text, _CHARACTERS_A_TURN) for t in before[-_TURNS_LEANED_ON:]), stats, now
    )
    vector = await embed(lead_up.embed_text)
    return _joined(request, lead_up, vector, await needs_of(lead_up.text, vector))


def overview_request(no_vector: Vector, now: datetime) -> UserRequest:
    """Before anything is asked, a context is what "what do you know about me" would get."""
    return UserRequest("", parse_query("", None, now), no_vector, no_vector, Needs.of("profile"))


def wants_memories(text: str, before: Sequence[LiveTurn]) -> bool:
    """Small talk gets the standing section only, unless it answers a question, as "yes please" does."""
    return not is_small_talk(text) or any(turn.role == "assistant" and "?" in turn.text[-300:] for turn in before[-1:])


def _leaning(text: str, needs: Needs, before: Sequence[LiveTurn]) -> float:
    """From 0 to 1, how much a turn needs those before it: it is a follow-up, or short and points or answers."""
    if not before:
        return 0.0
    words = words_of(text[:1000])
    brevity = max(1 - sum(len(word_terms(word)) for word in words) / _SELF_CONTAINED_TERMS, 0.0)
    answers = before[-1].role == "assistant" and "?" not in text
    signs = (not _POINTING.isdisjoint(words)) + answers + needs["smalltalk"]
    stands_alone = needs["resume"] + needs["profile"] + needs["open"]
    return min(2 * needs["followup"] + brevity * (0.3 + signs) + 0.2 * signs, 1.0) * (1 - stands_alone / 2)


def _joined(request: UserRequest, lead_up: Query, vector: Vector, needs: Needs) -> UserRequest:
    own = request.query
    added = [at for at, term in enumerate(lead_up.terms) if term not in own.terms][: MOST_TERMS - len(own.terms)]
    query = replace(
        own,
        text=f"{own.text}\n{lead_up.text}",
        terms=own.terms + [lead_up.terms[at] for at in added],
        idf=own.idf + [lead_up.idf[at] for at in added],
        holders=own.holders + [lead_up.holders[at] for at in added],
    )
    joined = request.own_vector + vector * np.float32(1 + request.needs["followup"])
    joined /= np.float32(np.linalg.norm(joined) or 1)
    both = replace(request.needs, topics=np.maximum(request.needs.topics, needs.topics))
    return replace(request, query=query, vector=joined, needs=both)
