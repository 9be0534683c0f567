"""Fits the linker, which gives the chance that a later statement revises an earlier one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from stillroom.context.links import Shape, candidates, statements_in
from stillroom.context.pairs import described
from stillroom.context.revisions import MAY_REVISE
from stillroom.heads.model import Heads
from stillroom.heads.network import Matrix, Network, Recipe, train
from stillroom.learning.training.scenes import OTHER
from stillroom.model.labelled import Question
from stillroom.model.view import View
from stillroom.recall.corpus import Corpus, Mask
from stillroom.recall.item import Item

_RECIPE = Recipe(hidden=24, epochs=6, batch=512, rate=0.01, decay=0.3, dropout=0.1, members=3)
_UNMARKED_SAY = 0.15
"""Of a pair whose later statement nobody has looked at. Most such pairs revise nothing, and some do."""


class History(NamedTuple):
    items: Sequence[Item]
    questions: Sequence[Question]
    complete: bool = False
    """The questions mark every revision in it, as those of a life do."""


class LabelledPairs(NamedTuple):
    """One history's candidate pairs."""

    inputs: Matrix
    revises: Mask
    weights: Matrix
    messages: list[tuple[str, str]]
    """For each pair, the ids of the earlier and the later message."""
    changes: set[tuple[str, str]]
    """The true pairs of messages that the reader left to links, whether they are among the candidates or not."""


def marked(history: History, heads: Heads) -> LabelledPairs | None:
    corpus, questions, complete = Corpus(history.items), history.questions, history.complete
    rows = statements_in(corpus, corpus.visible(View())).nonzero()[0]
    if not len(rows):
        return None
    pairs, _ = candidates(corpus, rows, rows, Shape.of(corpus))
    said_in = {row: corpus.rows[row].record.sources[0].message_id for row in rows.tolist()}
    true = {(old, new) for q in questions for item in q.outdated for old in item.ids for new in item.ended_by}
    later = np.broadcast_to(pairs.later, pairs.earlier.shape)[pairs.real].tolist()
    messages = [(said_in[a], said_in[b]) for a, b in zip(pairs.earlier[pairs.real].tolist(), later, strict=True)]
    revising = {new for _, new in true}
    weights = [1 if new in revising or (complete and new != OTHER) else _UNMARKED_SAY for _, new in messages]
    retired = {item.record.sources[0].message_id for item in corpus.rows if item.record.outdated_at}
    return LabelledPairs(
        described(corpus, pairs, heads).inputs[pairs.real],
        np.array([pair in true for pair in messages], bool),
        np.array(weights, np.float32),
        messages,
        {pair for pair in true if pair[0] not in retired},
    )


def fitted_linker(histories: Sequence[LabelledPairs]) -> Network:
    inputs, revises, weights = (np.concatenate([history[at] for history in histories]) for at in range(3))
    return train(inputs, (), revises[:, None].astype(np.float32), weights[:, None], 0, _RECIPE)


def link_scores(histories: Iterable[tuple[LabelledPairs, Network]]) -> Mapping[str, float]:
    """Of the true changes how many are linked, and of the links how many are true."""
    true = made = right = 0
    for history, linker in histories:
        chances = linker.chances(history.inputs)[:, 0].tolist()
        linked = {pair for pair, chance in zip(history.messages, chances, strict=True) if chance >= MAY_REVISE}
        wrong = linked - {pair for pair, revises in zip(history.messages, history.revises, strict=True) if revises}
        true += len(history.changes)
        right += len(linked & history.changes)
        made += len(linked & history.changes) + len(wrong)
    return {"changes linked": round(right / max(true, 1), 3), "links true": round(right / max(made, 1), 3)}
