"""Publishes each conversation as a new user, asks its questions three ways, and erases the user."""

import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

from stillroom.errors import StillroomError
from stillroom.model.fields import MAX_REQUEST_BYTES, to_json
from stillroom.model.labelled import Conversation, LabelledMessage
from stillroom.providers.tokens import TokenCounter
from stillroom_cli.common import count, note
from stillroom_cli.evaluation.report import Answer, EvaluationReport, figures_of
from stillroom_cli.evaluation.strategies import EvaluationClient, full_context, hybrid_warmup, naive_retrieval

_BATCH_MESSAGES = 200
_PATIENCE_SECONDS = 600


def evaluate(
    gateway: EvaluationClient, source: str, conversations: Sequence[Conversation], top_k: int, max_tokens: int
) -> EvaluationReport:
    conversations = [conversation for conversation in conversations if conversation.questions]
    if not conversations:
        raise StillroomError(f"{source} has no questions. Add some; see docs/evaluation.md.")
    list(gateway.sessions(user_id=_fresh_id()))  # a missing gateway or key is found before anything is loaded or made
    counter = TokenCounter.load()
    full: list[Answer] = []
    naive: list[Answer] = []
    hybrid: list[Answer] = []
    for number, conversation in enumerate(conversations, start=1):
        note(f"Conversation {number} of {len(conversations)}: {count(len(conversation.messages), 'message')}")
        with _temporary_user(gateway) as user_id:
            _publish(gateway, user_id, conversation.messages)
            full += full_context(gateway, user_id, conversation.questions, counter)
            session_id = _fresh_id()
            gateway.open_session(session_id, user_id=user_id)
            for index, question in enumerate(conversation.questions):
                # Whichever asks second may find the query's embedding cached, so they take turns.
                if index % 2:
                    naive.append(naive_retrieval(gateway, user_id, question, top_k, counter))
                hybrid.append(hybrid_warmup(gateway, user_id, question, session_id, max_tokens))
                if not index % 2:
                    naive.append(naive_retrieval(gateway, user_id, question, top_k, counter))
    return EvaluationReport(
        source=source,
        conversations=len(conversations),
        messages=sum(len(conversation.messages) for conversation in conversations),
        questions=len(hybrid),
        top_k=top_k,
        max_tokens=max_tokens,
        strategies={
            "full_context": figures_of(full),
            "naive_retrieval": figures_of(naive),
            "hybrid_warmup": figures_of(hybrid, warmups=len(conversations)),
        },
    )


def _fresh_id() -> str:
    return f"eval-{uuid.uuid4().hex}"


@contextmanager
def _temporary_user(gateway: EvaluationClient) -> Iterator[str]:
    """Never the file's own user id, which might be somebody's."""
    user_id = _fresh_id()
    try:
        yield user_id
    finally:
        try:
            gateway.erase_user(user_id)
        except StillroomError as error:
            note(f"The user {user_id} could not be erased; remove it with `stillroom erase`. {error}")


def _publish(gateway: EvaluationClient, user_id: str, messages: Sequence[LabelledMessage]) -> None:
    receipts = [
        gateway.add(batch, user_id=user_id, session_id=session_id, lane="bulk").receipt_id
        for session_id, batch in _batches(messages)
    ]
    for receipt_id in receipts:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (receipt := gateway.receipt(receipt_id)).status != "ready":
            if receipt.status == "failed":
                raise StillroomError(f"A message could not be processed: {receipt.error} See `stillroom doctor`.")
            if time.monotonic() > deadline:
                raise StillroomError(f"Messages are still {receipt.status} after ten minutes. See `stillroom status`.")
            time.sleep(0.1)


def _batches(messages: Sequence[LabelledMessage]) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    for session_id, run in groupby(messages, key=lambda message: message.session_id):
        batch: list[dict[str, Any]] = []
        size = 0
        for message in run:
            if len(batch) == _BATCH_MESSAGES or size > MAX_REQUEST_BYTES // 2:
                yield session_id, batch
                batch, size = [], 0
            batch.append(message.model_dump(mode="json", exclude={"session_id"}, exclude_unset=True))
            size += len(to_json(batch[-1]))
        yield session_id, batch
