"""Labelled questions as training examples, and the recall that some weights reach on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from stillroom.learning.fit import RankingExample
from stillroom.model.fields import now
from stillroom.model.labelled import Question
from stillroom.model.view import View
from stillroom.providers.embedders import Embedder
from stillroom.recall.corpus import Corpus
from stillroom.recall.features import FEATURES
from stillroom.recall.item import Item, Vector
from stillroom.recall.query import Query, parse_query
from stillroom.recall.ranking import Ranking, rank
from stillroom.recall.weights import Weights

TOP = 10
_FURTHER = FEATURES.index("further")


@dataclass(frozen=True)
class RankerCase:
    """One question, put to the memories of its conversation."""

    corpus: Corpus
    query: Query
    vector: Vector
    evidence: frozenset[str]

    def ranked(self, weights: Weights) -> Ranking:
        return rank(self.corpus, self.query, self.vector, View(), weights, 3 * TOP)

    def recall(self, items: Iterable[Item]) -> float:
        """The share of the evidence among the first ten distinct messages that the items cite."""
        cited = list(dict.fromkeys(source.message_id for item in items for source in item.record.sources))
        return len(self.evidence.intersection(cited[:TOP])) / len(self.evidence)

    def example(self, weights: Weights) -> RankingExample:
        """Any weights give the same one. Labels name messages, so they say nothing of a turn's further passages."""
        ranking = self.ranked(weights)
        gains = np.array([self._gain(memory_id) for memory_id in ranking.candidate_ids])
        leading = ranking.features[:, _FURTHER] == 0
        return RankingExample(ranking.features[leading], gains[leading])

    def _gain(self, memory_id: str) -> float:
        item = self.corpus.get(memory_id)
        cited = {source.message_id for source in item.record.sources} if item else set()
        return len(cited & self.evidence) / max(len(cited), 1) / len(self.evidence)


async def lessons_of(items: Sequence[Item], questions: Iterable[Question], vectors: Embedder) -> list[RankerCase]:
    corpus, lessons = Corpus(items), []
    for question in questions:
        query = parse_query(question.question, corpus.stats, now())
        lessons.append(
            RankerCase(corpus, query, await vectors.embed_query(query.embed_text), frozenset(question.evidence))
        )
    return lessons


def recalls(lessons: Iterable[RankerCase], weights: Weights) -> list[float]:
    return [lesson.recall(hit.item for hit in lesson.ranked(weights).hits) for lesson in lessons]
