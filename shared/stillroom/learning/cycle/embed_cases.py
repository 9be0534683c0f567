"""Turns benchmark files into features, in a process that ends: an embedder's memory is never given back."""

import asyncio
import pickle
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from stillroom.errors import SetupError, StillroomError
from stillroom.learning.ranker.trial import BenchmarkQuestion
from stillroom.learning.router.model import Lesson, options_of, question_of
from stillroom.learning.router.tasks import TaskSet
from stillroom.model.labelled import read_conversations
from stillroom.model.learning import Model
from stillroom.model.view import View
from stillroom.providers.embedders import Embedder, load_embedder
from stillroom.recall.corpus import Corpus
from stillroom.recall.item import Item
from stillroom.recall.query import parse_query
from stillroom.recall.ranking import rank
from stillroom.recall.terms import index_text, terms_of
from stillroom.recall.weights import Weights
from stillroom.remember.pipeline import remember

File = tuple[str, bytes]


async def _lessons(file: File, embedder: Embedder) -> list[Lesson]:
    cases = TaskSet.read(file[1], file[0])
    options = options_of(cases)
    embedded = {text: (await embedder.embed([text]))[0] for option in options for text in option.texts}
    return [
        Lesson("", question_of(await embedder.embed_query(task), options, embedded), key, [], 1.0)
        for key, tasks in cases.tasks.items()
        for task in tasks
    ]


async def _probes(file: File, embedder: Embedder) -> list[BenchmarkQuestion]:
    probes = []
    for conversation in read_conversations(file[1], file[0]):
        if not (records := await remember(conversation.stored(), None)):
            continue
        vectors = await embedder.embed([index_text(record) for record in records])
        corpus = Corpus(Item(record, vector, terms_of(record)) for record, vector in zip(records, vectors, strict=True))
        message_of = {record.id: record.sources[0].message_id for record in records}
        for question in conversation.questions:
            if question.evidence:
                query = parse_query(question.question, corpus.stats, max(record.valid_from for record in records))
                ranking = rank(
                    corpus, query, await embedder.embed_query(query.embed_text), View(), Weights.shipped(), 1
                )
                messages = [message_of[memory_id] for memory_id in ranking.candidate_ids]
                probes.append(BenchmarkQuestion(ranking.features, messages, frozenset(question.evidence)))
    if not probes:
        raise SetupError(f"{file[0]} has no question with evidence. Add some, or take it out of the benchmark.")
    return probes


async def _made(model: Model, read: Sequence[File]) -> tuple[str, list[object]]:
    embedder = await load_embedder()
    try:
        return embedder.name, [await (_probes if model == "ranker" else _lessons)(file, embedder) for file in read]
    finally:
        await embedder.close()


def main() -> None:
    """Reads the worker's request from standard input, and answers with the cases or the text of a failure."""
    answer: object
    try:
        with redirect_stdout(sys.stderr):
            answer = asyncio.run(_made(*pickle.load(sys.stdin.buffer)))
    except StillroomError as error:
        answer = str(error)
    pickle.dump(answer, sys.stdout.buffer)


if __name__ == "__main__":
    main()
