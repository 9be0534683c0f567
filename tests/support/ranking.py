"""Small corpora for tests of ranking."""

import asyncio
from datetime import timedelta
from functools import cache

from stillroom.model.messages import StoredMessage
from stillroom.model.owner import Owner
from stillroom.model.view import View
from stillroom.providers.embedder_settings import EmbedderSettings
from stillroom.providers.embedding.local import LocalEmbedder
from stillroom.recall.corpus import Corpus
from stillroom.recall.item import Item
from stillroom.recall.query import parse_query
from stillroom.recall.ranking import rank
from stillroom.recall.terms import index_text, terms_of
from stillroom.recall.weights import Weights
from stillroom.remember.episodes import episodes_of
from tests.support.vectors import START, memory

OWNER = Owner("default", "ana")
TODAY = START + timedelta(200)


@cache
def _embedder():
    return LocalEmbedder(EmbedderSettings.load())


@cache
def embedded(text):
    return asyncio.run(_embedder().embed_query(text))


def message(text, number=0, day=0, **fields):
    usual = {"session_id": f"day {day}", "role": "user", "created_at": START + timedelta(day, number)}
    return StoredMessage(tenant="default", user_id="ana", id=f"{day}.{number}", content=text, **usual | fields)


def chat(*turns, day=0):
    """The episodes of one session. A turn is a user's text, or (speaker, text), where "assistant" is that role."""
    episodes, follows = [], []
    for number, turn in enumerate(turns):
        who, text = (None, turn) if isinstance(turn, str) else turn
        said = message(text, number, day, **({"role": who} if who == "assistant" else {"name": who}))
        episodes += episodes_of(said, follows)
        follows = [said.key, *follows]
    return episodes


def fact_from(episode, text, **fields):
    cited = {name: getattr(episode, name) for name in ("sources", "messages", "valid_from", "session_id")}
    return memory(OWNER, text, **cited | fields)


def written(text, **fields):
    return memory(OWNER, text, **{"origin": "explicit", "type": "note"} | fields)


def items_of(records, embed=embedded):
    return [Item(record, embed(index_text(record)), terms_of(record)) for record in records]


def ranked(memories, text, view=None, limit=10, embed=embedded, **more):
    corpus = memories if isinstance(memories, Corpus) else Corpus(items_of(memories, embed))
    query = parse_query(text, corpus.stats, TODAY)
    return rank(corpus, query, embed(query.embed_text), view or View(), Weights.shipped(), limit, **more)


def shown(ranking):
    return [hit.item.record.text for hit in ranking.hits]


def kept(ranking):
    return [hit.item.record.text for hit in ranking.hits if hit.relevant]
