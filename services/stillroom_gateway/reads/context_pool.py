"""What to fetch from Qdrant so that a context chosen from a part of a user's memories is like one from the whole."""

import asyncio
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from stillroom import metrics
from stillroom.context.choosing import Selection, choose
from stillroom.context.clues import names_in
from stillroom.context.request import UserRequest
from stillroom.context.scoring import Models
from stillroom.heads.labels import TOPICS
from stillroom.model.view import View
from stillroom.recall.corpus import Corpus
from stillroom.recall.item import Item
from stillroom.recall.labelling import CHANGE_TAG, FOREIGN_TAG, session_tag, topic_tag
from stillroom.recall.stats import Stats
from stillroom.stores.vectors import Probe, VectorStore

_WHOLE = 250
"""A user with fewer memories is fetched whole, in one round trip."""
_NEWEST, _STANDING = 50, 60
_BY_MEANING, _BY_WORDS, _BY_TOPIC, _OPEN_TASKS, _FOREIGN = 60, 50, 40, 60, 10
_LEAST_NEED = 0.25
_SEEDS, _NEIGHBOURED, _OF_A_SESSION, _BY_NAME, _LATER_WORDS = 3, 15, 12, 12, 4
_STANDING_REVISED, _BEST_REVISED, _CHANGES = 24, 8, 40


@dataclass(frozen=True)
class ContextPool:
    vectors: VectorStore
    view: View
    stats: Stats | None
    """Of all the user's memories, if a warm set has them."""

    async def corpus(self, request: UserRequest | None, models: Models, tokens: int) -> Corpus:
        """First what the request itself leads to, and then what a first choice from that leads to."""
        vectors, view = self.vectors, self.view
        metrics.VECTOR_CALLS.inc()
        small = self.stats is None or self.stats.count < _WHOLE
        newest = await vectors.newest(view, _WHOLE if small else _NEWEST)
        if small and len(newest) < _WHOLE:
            return Corpus(newest, self.stats)
        probes = list(_asked(request)) if request else []
        found = await asyncio.gather(vectors.standing(view, _STANDING), vectors.probe(view, probes))
        corpus = Corpus([*newest, *found[0], *found[1]], self.stats)
        first = choose(corpus, request, view, models, tokens)
        best = [corpus.rows[thread.lines[0].row] for thread in first.relevant[:_NEIGHBOURED]]
        probes = [*_later_words(corpus, first), *(_links(best[:_SEEDS], request, models) if request else ())]
        known = [item.record.id for item in corpus.rows]
        found = await asyncio.gather(vectors.neighbours(view, best, known), vectors.probe(view, probes))
        metrics.VECTOR_CALLS.inc(4)
        corpus.apply(item for item in (*found[0], *found[1]) if item.record.id not in corpus)
        return corpus


def _asked(request: UserRequest) -> Iterator[Probe]:
    needs, vector = request.needs, request.vector
    yield Probe(request.query.sparse, _BY_WORDS)
    if not vector.any():
        return
    wider = 1 + needs["gather"] + needs["profile"]
    yield Probe(vector, int(_BY_MEANING * wider))
    yield Probe(vector, _CHANGES, [CHANGE_TAG])
    yield Probe(vector, _FOREIGN, [FOREIGN_TAG])
    if topics := [topic_tag(topic) for topic, need in zip(TOPICS, needs.topics, strict=True) if need >= _LEAST_NEED]:
        yield Probe(vector, int(_BY_TOPIC * wider), topics)
    if needs["open"] >= _LEAST_NEED:
        yield Probe(vector, _OPEN_TASKS, ["type:todo", "type:goal"])


def _later_words(corpus: Corpus, choice: Selection) -> Iterator[Probe]:
    """A probe is a scan, so only the standing and the best lines get their own. The rest share the request's."""
    rows = dict.fromkeys(line.focus for thread in (*choice.standing, *choice.relevant) for line in thread.lines)
    for item in (corpus.rows[row] for row in rows):
        if moment := item.record.outdated_at:
            yield Probe(item.vector, _LATER_WORDS, since=moment, until=moment)
    best = (*choice.standing[:_STANDING_REVISED], *choice.relevant[:_BEST_REVISED])
    for item in (corpus.rows[row] for row in dict.fromkeys(thread.lines[0].focus for thread in best)):
        since = None if item.record.undated else item.record.valid_from
        yield Probe(item.vector, _LATER_WORDS, [CHANGE_TAG], since=since)


def _links(seeds: Iterable[Item], request: UserRequest, models: Models) -> Iterator[Probe]:
    """The rest of each seed's session, where its answer is, and what is known of the names in it."""
    for item in seeds:
        if item.record.session_id and request.vector.any():
            yield Probe(request.vector, _OF_A_SESSION, [session_tag(item.record.session_id)])
        names = list(dict.fromkeys(names_in(item.record.text, models.heads.vocabulary)))
        yield Probe((names, [1.0] * len(names)), _BY_NAME)
