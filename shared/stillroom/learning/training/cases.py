"""Labelled questions as contexts to build: the memories at that moment, and the turn that is being answered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from stillroom.context.choosing import choose
from stillroom.context.held import held_rows
from stillroom.context.request import LiveTurn, UserRequest, understand
from stillroom.context.scoring import Models, survey
from stillroom.context.showing import Showing
from stillroom.heads.model import Heads
from stillroom.heads.network import Matrix
from stillroom.learning.training.remembering import Remembering
from stillroom.model.labelled import Conversation, Question
from stillroom.model.messages import StoredMessage
from stillroom.model.view import View
from stillroom.recall.corpus import Corpus
from stillroom.recall.item import Item
from stillroom.recall.packing import Counter, Packed, pack

BUDGET = 1500
_WINDOW = 12
_STALE_GAIN = 0.4
"""A stale statement is worth finding too, since it brings its later word."""


@dataclass(frozen=True)
class ContextCase:
    items: Sequence[Item] | Corpus
    request: UserRequest
    question: Question

    @property
    def corpus(self) -> Corpus:
        return self.items if isinstance(self.items, Corpus) else Corpus(self.items)

    @property
    def rows(self) -> Sequence[Item]:
        return self.items.rows if isinstance(self.items, Corpus) else self.items

    def packed(self, models: Models, counter: Counter) -> Packed:
        corpus, view = self.corpus, View.recall(as_of=self.question.as_of)
        showing = Showing(corpus, self.request, choose(corpus, self.request, view, models, BUDGET), models.weights)
        return pack(*showing.threads(), None, [], BUDGET, counter)

    def example(self, heads: Heads) -> tuple[Matrix, Matrix, tuple[str, ...]] | None:
        """The selector's inputs for each candidate, how much each is needed, and the inputs' names."""
        corpus = self.corpus
        held = held_rows(corpus, self.request)
        if (seen := survey(corpus, self.request, View.recall(as_of=self.question.as_of), held, heads)) is None:
            return None
        gains = {message_id: _STALE_GAIN for item in self.question.outdated for message_id in item.ids}
        gains |= {message_id: len(item.ids) ** -0.5 for item in self.question.needed for message_id in item.ids}
        records = (corpus.rows[row].record for row in seen.line.leader[seen.candidates.places])
        needed = np.array([gains.get(record.sources[0].message_id, 0.0) for record in records], np.float32)
        return seen.candidates.inputs, needed, seen.candidates.names


async def request_of(
    text: str, live: Sequence[StoredMessage], corpus: Corpus, moment: datetime, memory: Remembering
) -> UserRequest:
    """`live` is the session up to and including the turn, or empty for a question that is asked afresh."""
    turns = [LiveTurn(turn.role, turn.text, turn.key) for turn in live[-_WINDOW:]]
    embed, needs_of = memory.embedder.embed_query, memory.classifier.needs
    request = await understand(text, turns[:-1], corpus.stats, moment, embed, needs_of)
    return replace(request, session_id=live[-1].session_id if live else None, held=turns)


async def cases_of(
    conversation: Conversation, questions: Sequence[Question], items: Sequence[Item], memory: Remembering
) -> list[ContextCase]:
    messages, whole, cases = conversation.stored(), Corpus(items), []
    for question in questions:
        turn = next((message for message in messages if message.id == question.turn), None)
        if turn is None:
            moment = question.as_of or messages[-1].created_at
            cases.append(ContextCase(whole, await request_of(question.question, [], whole, moment, memory), question))
            continue
        known = [item for item in items if item.record.order <= turn.order]
        live = [m for m in messages if m.session_id == turn.session_id and m.order <= turn.order]
        cases.append(
            ContextCase(known, await request_of(turn.text, live, Corpus(known), turn.created_at, memory), question)
        )
    return cases
