"""One small corpus of the best candidates of several owners, so that they are ranked together."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from stillroom import metrics
from stillroom.context.request import UserRequest
from stillroom.context.revisions import links_of
from stillroom.context.scoring import Models
from stillroom.context.shortlist import Held, shortlist
from stillroom.errors import Unavailable
from stillroom.heads.labels import TOPICS
from stillroom.model.memories import DOCUMENT
from stillroom.model.owner import Owner
from stillroom.model.view import View
from stillroom.recall.corpus import Corpus
from stillroom.recall.item import Item, Vector
from stillroom.recall.labelling import CHANGE_TAG, topic_tag
from stillroom.recall.query import Query
from stillroom.recall.stats import Stats
from stillroom.stores.vectors import Probe, VectorStore
from stillroom_gateway.reads import cold
from stillroom_gateway.reads.copies import Copy
from stillroom_gateway.reads.read import Read

_FOR_A_CONTEXT, _FOR_A_SEARCH = 20, 60
_BY_WORDS, _BY_TAG, _FOR_AN_OVERVIEW = 12, 8, 30
_FOLLOWED_UP, _LATER_WORDS = 8, 4
_LEAST_NEED = 0.25


@dataclass(frozen=True)
class JointPool:
    read: Read
    vectors: VectorStore
    copies: Mapping[Owner, Copy | None]

    def stats(self) -> Stats | None:
        """None unless every owner has a warm set to give its part."""
        parts = [copy.corpus.stats for copy in self.copies.values() if copy]
        return Stats.joint(parts) if len(parts) == len(self.copies) else None

    async def for_a_search(self, query: Query, vector: Vector, limit: int, stats: Stats | None) -> Corpus:
        warm, items = await self._sources(lambda view: cold.pool(self.vectors, view, query, vector, stats, limit))
        sets = [Held(corpus, corpus.visible(view)) for corpus, view in warm]
        return Corpus([*items, *shortlist(sets, query, vector, max(_FOR_A_SEARCH, 3 * limit))], stats)

    async def for_a_context(self, request: UserRequest, models: Models, stats: Stats | None) -> Corpus:
        warm, items = await self._sources(partial(self._probed, request))
        sets = [Held(corpus, corpus.visible(view), links_of(corpus, view, models)) for corpus, view in warm]
        return Corpus([*items, *shortlist(sets, request.query, request.vector, _FOR_A_CONTEXT, request.needs)], stats)

    async def _sources(
        self, ask: Callable[[View], Awaitable[list[Item]]]
    ) -> tuple[list[tuple[Corpus, View]], list[Item]]:
        """The corpora to choose from, and what Qdrant finds for the owners who have no whole warm set.

        A corpus's view names no reader, so that what it has worked out serves them all.
        """
        read, is_auto = self.read, self.read.request.route == "auto"
        views = {owner: replace(read.view, owners=(owner,)) for owner in self.copies}
        held = {owner: copy for owner, copy in self.copies.items() if copy}
        whole = {owner for owner, copy in held.items() if copy.state.complete and is_auto}
        if not (rest := tuple(owner for owner in self.copies if owner not in whole)):
            return [(held[owner].corpus, views[owner]) for owner in held], []
        read.route = "recall"
        read.reason = "not every warm set is there and whole" if is_auto else "the request asked for Qdrant"
        if (found := await read.at_qdrant(replace(read.view, owners=rest), ask)) is not None:
            return [(held[owner].corpus, views[owner]) for owner in held if owner in whole], found
        left = [(copy.corpus, views[owner]) for owner, copy in held.items()]
        read.route, read.reason = "warm", cold.WARM_ALONE
        for owner in self.copies.keys() - held.keys():
            if (corpus := await read.from_mongo(views[owner])) is None:
                raise Unavailable("qdrant", cold.NOTHING_LEFT)
            read.route, read.reason = "recall", cold.BY_WORDS
            left.append((corpus, views[owner]))
        return left, []

    async def _probed(self, request: UserRequest, view: View) -> list[Item]:
        """What the request leads to. If that holds more than documents, also its neighbours and later words."""
        metrics.VECTOR_CALLS.inc()
        items = await self.vectors.probe(view, [*_asked(request)]) if request.vector.any() else []
        if request.needs["resume"] + request.needs["profile"] >= _LEAST_NEED or not request.vector.any():
            items += await self.vectors.newest(view, _FOR_AN_OVERVIEW)
        said = [item for item in items if item.record.type != DOCUMENT]
        if not (best := sorted(said, key=lambda item: -float(item.vector @ request.vector))[:_FOLLOWED_UP]):
            return items
        later = [Probe(one.vector, _LATER_WORDS, [CHANGE_TAG], one.record.valid_from) for one in best]
        ended = [(one.vector, at) for one in said if (at := one.record.outdated_at)]
        later += [Probe(vector, _LATER_WORDS, since=at, until=at) for vector, at in ended]
        known = [item.record.id for item in items]
        more = await asyncio.gather(self.vectors.neighbours(view, best, known), self.vectors.probe(view, later))
        metrics.VECTOR_CALLS.inc(2)
        return [*items, *more[0], *more[1]]


def _asked(request: UserRequest) -> Iterator[Probe]:
    needs, vector = request.needs, request.vector
    yield Probe(request.query.sparse, _BY_WORDS)
    yield Probe(vector, int(_FOR_A_CONTEXT + _FOR_AN_OVERVIEW * needs["gather"]))
    topics = [topic_tag(topic) for topic, need in zip(TOPICS, needs.topics, strict=True) if need >= _LEAST_NEED]
    yield Probe(vector, 2 * _BY_TAG, [CHANGE_TAG, *topics])
    if needs["open"] >= _LEAST_NEED:
        yield Probe(vector, _FOR_AN_OVERVIEW, ["type:todo", "type:goal"])
