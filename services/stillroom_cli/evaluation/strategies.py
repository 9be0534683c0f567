"""The three ways of choosing what a model sees, each through the gateway's own routes."""

import time
from collections.abc import Sequence

from stillroom import Stillroom
from stillroom.client.calls import Plan, ask
from stillroom.client.methods import call
from stillroom.errors import StillroomError
from stillroom.model.api import SearchResult
from stillroom.model.labelled import Question
from stillroom.model.memories import Memory
from stillroom.providers.tokens import TokenCounter
from stillroom.recall.quoting import day_label, entry, memory_label, turn_label, turn_text
from stillroom_cli.evaluation.report import Answer


class EvaluationClient(Stillroom):
    @call
    def dense_search(self, query: str, *, user_id: str, limit: int) -> Plan[SearchResult]:
        """The baseline, which applications have no use for."""
        body = {"user_id": user_id, "query": query, "limit": limit, "ranker": "dense"}
        return ask(SearchResult, "POST", "/v1/search", body=body)


def full_context(
    gateway: EvaluationClient, user_id: str, questions: Sequence[Question], counter: TokenCounter
) -> list[Answer]:
    """Every stored message. It is the same for each question, so it is read once."""
    started = time.perf_counter()
    sessions = gateway.sessions(user_id=user_id, page_size=1000)
    turns = [turn for each in sessions for turn in gateway.messages(each.session_id, user_id=user_id, page_size=1000)]
    milliseconds = _since(started)
    ids = frozenset(turn.id for turn in turns)
    tokens = sum(counter.count(entry(turn_label(turn), turn_text(turn)) + "\n") for turn in turns)
    return [Answer(question, ids, ids, tokens, milliseconds, False) for question in questions]


def naive_retrieval(
    gateway: EvaluationClient, user_id: str, question: Question, top_k: int, counter: TokenCounter
) -> Answer:
    started = time.perf_counter()
    found = gateway.dense_search(question.question, user_id=user_id, limit=top_k)
    milliseconds = _since(started)
    tokens = counter.count(
        "\n".join(entry(f"{day_label(memory)} {memory_label(memory)}", memory.text) for memory in found.memories)
    )
    return _answer(question, found, tokens, milliseconds)


def hybrid_warmup(
    gateway: EvaluationClient, user_id: str, question: Question, session_id: str, max_tokens: int
) -> Answer:
    started = time.perf_counter()
    context = gateway.context(question.question, user_id=user_id, session_id=session_id, max_tokens=max_tokens)
    return _answer(question, context, context.tokens, _since(started))


def _answer(question: Question, found: SearchResult, tokens: int, milliseconds: float) -> Answer:
    if found.degraded:
        raise StillroomError(
            f"The gateway could not reach {', '.join(found.degraded)}, so the figures would be wrong. "
            "See `stillroom status`, then run this again."
        )
    current = [memory for memory in found.memories if not memory.outdated]
    return Answer(question, _sources(found.memories), _sources(current), tokens, milliseconds, found.route == "recall")


def _sources(memories: Sequence[Memory]) -> frozenset[str]:
    return frozenset(source.message_id for memory in memories for source in memory.sources)


def _since(started: float) -> float:
    return 1000 * (time.perf_counter() - started)
