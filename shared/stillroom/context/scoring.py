"""Gives every turn its chance of being needed for a request."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from stillroom.context.candidates import Candidates, candidates_of
from stillroom.context.clues import Clues, best_places, clues_of
from stillroom.context.overviews import overview_chances
from stillroom.context.request import UserRequest
from stillroom.context.selector import Selector
from stillroom.context.timeline import Timeline, timeline_of
from stillroom.heads.model import Heads
from stillroom.model.view import View
from stillroom.recall.corpus import Corpus, Link, Mask, Numbers, Trait
from stillroom.recall.evidence import relevant
from stillroom.recall.features import FEATURES
from stillroom.recall.item import Vector
from stillroom.recall.matching import Match, match_of
from stillroom.recall.weights import Weights

_USEFULNESS = [FEATURES.index("usefulness"), FEATURES.index("usefulness:peers")]
_WRITTEN_ODDS = 2.0
"""What the importance of a memory that a caller wrote moves its logit by, from an importance of 0 to one of 1."""
_PLAIN_MATCHES, _PLAIN_MATCH_CHANCE = 3, 0.1
_LIVE_PASSAGES = 16
"""A session may go on for months, so only this many of its newest say what it is about."""
_NEAR_DOCUMENTS, _DOCUMENT_EVIDENCE, _SHARE_OF_THE_NEAREST, _DOCUMENT_CHANCE = 4, 0.45, 0.75, 0.4
_OVERVIEW_SAY = 0.85
_MOST_UNREADABLE = 3
_UNREADABLE_CHANCE, _ANSWERED = 0.03, 0.8


@dataclass(frozen=True)
class Models:
    heads: Heads
    selector: Selector
    weights: Weights
    """The ranker's, as feedback or an operator has moved them."""
    usefulness: Mapping[str, float] = field(default_factory=dict)


class Survey(NamedTuple):
    """All that is known of the candidates before any is scored."""

    match: Match
    line: Timeline
    clues: Clues
    candidates: Candidates


class TurnScores(NamedTuple):
    chances: Numbers
    """By place."""
    overviews: dict[str, Numbers]


def survey(corpus: Corpus, request: UserRequest, view: View, held: Mask, heads: Heads) -> Survey | None:
    """None if there is nothing to choose from."""
    visible = corpus.visible(view)
    if not (eligible := visible & ~held).any():
        return None
    match = match_of(corpus, request.query, request.vector, eligible)
    line = timeline_of(match, request.session_id)
    clues = clues_of(match, line, request, heads.vocabulary)
    return Survey(match, line, clues, candidates_of(match, line, clues, request, view, _live(corpus, visible, request)))


def _live(corpus: Corpus, visible: Mask, request: UserRequest) -> Vector:
    """What the live session has been about, from the request and the session's turns in the index."""
    spoken = visible & (corpus.links[Link.SESSION] == (corpus.sessions.get(request.session_id) or -1))
    rows = (spoken & (corpus.traits[Trait.FACT] == 0)).nonzero()[0]
    order = np.lexsort((corpus.links[Link.TIE, rows], corpus.links[Link.ENTRY, rows], corpus.traits[Trait.TIME, rows]))
    vectors = corpus.vectors[rows[order[-_LIVE_PASSAGES:]]]
    total: Vector = request.vector + vectors.sum(axis=0) / np.float32(max(len(vectors), 1) ** 0.5)
    return total / np.float32(np.linalg.norm(total) or 1)


def scores_of(seen: Survey, request: UserRequest, models: Models) -> TurnScores:
    match, line, _, candidates = seen
    logits = _by_words(seen) if match.meaning.missing else models.selector.logits(candidates)
    chances = np.zeros(len(line.turn))
    chances[candidates.places] = 0.5 + 0.5 * np.tanh((logits + _preferred(seen, models)) / 2)
    plain = np.zeros(len(line.turn))
    plain[candidates.places] = _plain_matches(seen) * _PLAIN_MATCH_CHANCE * (1 + 0.2 * candidates.evidence)
    chances = np.maximum.reduce([chances, plain, _near_documents(seen)])
    chances = _across_languages(chances, seen, request)
    overviews = overview_chances(match, line, request)
    # An overview says itself what belongs in it, and what merely resembles its wording counts for less.
    kept = 1 - _OVERVIEW_SAY * max(request.needs[intent] for intent in ("resume", "profile", "open"))
    # But "which plan are we on?" only sounds like "where were we?", and asks for what it names.
    chances *= np.maximum(kept, (plain > 0) * request.needs["resume"])
    return TurnScores(np.maximum.reduce([chances, *overviews.values()]).clip(0, 1).round(6), overviews)


def _plain_matches(seen: Survey) -> Mask:
    """The ranker's few best, if they plainly match. They come even in a kind of history that the selector never saw."""
    match, line, _, candidates = seen
    logits = candidates.ranker_features @ Weights.shipped().values
    words = match.words.share(match.turns.holds[line.turn[candidates.places]])
    plain: Mask = (logits >= np.sort(logits)[-_PLAIN_MATCHES:][0]) & ((candidates.evidence >= 0.5) | (words >= 0.4))
    return plain


def _near_documents(seen: Survey) -> Numbers:
    """By place. The selector and the ranker have learned from chat, so a document's passages go by their evidence."""
    match, line, _, candidates = seen
    evidence = candidates.evidence * match.corpus.traits[Trait.DOCUMENT, line.leader[candidates.places]]
    chances, best = np.zeros(len(line.turn)), best_places(evidence, _NEAR_DOCUMENTS)
    near = evidence[best] >= max(_DOCUMENT_EVIDENCE, _SHARE_OF_THE_NEAREST * evidence.max())
    chances[candidates.places[best]] = near * _DOCUMENT_CHANCE * evidence[best]
    return chances


def _by_words(seen: Survey) -> Numbers:
    """The selector leans on vectors. In an outage the ranker decides, among the turns that have the request's words."""
    candidates = seen.candidates
    logits = candidates.ranker_features @ Weights.shipped().values
    matching = relevant(seen.match, seen.line.leader[candidates.places], candidates.evidence)
    return np.where(matching, np.maximum(logits - logits.max(), -3.0), -20.0)


def _preferred(seen: Survey, models: Models) -> Numbers:
    """What feedback and the operator's weights change. The selector was fitted beside the shipped ranker."""
    match, line, _, candidates = seen
    features, rows, ids = candidates.ranker_features, line.leader[candidates.places], match.corpus.public_ids
    traits = match.corpus.traits.take(rows, axis=1)
    moved: Numbers = _WRITTEN_ODDS * traits[Trait.EXPLICIT] * (traits[Trait.IMPORTANCE] - 0.5)
    if models.weights is not Weights.shipped():
        change = features @ (models.weights.values - Weights.shipped().values)
        moved += change - np.median(change)  # a ranker's bias means nothing
    if models.usefulness:
        pairs = zip(line.body[candidates.places].tolist(), line.fact[candidates.places].tolist(), strict=True)
        useful = [models.usefulness.get(ids[body]) or models.usefulness.get(ids[fact], 0.0) for body, fact in pairs]
        features[:, _USEFULNESS] = np.outer(useful, [1, match.corpus.stats.peers])
        moved += features[:, _USEFULNESS] @ models.weights.values[_USEFULNESS]
    return moved


def _across_languages(chances: Numbers, seen: Survey, request: UserRequest) -> Numbers:
    """To the embedder, all text in an unknown language is alike. Such turns count if they have the request's words.

    Unless something else surely answers, a few of the others are shown too, since the model that reads them can tell.
    """
    match, line = seen.match, seen.line
    foreign = line.label("foreign") > 0.5
    if not foreign.any():
        return chances
    unreadable = foreign & (match.words.share(match.turns.holds[line.turn]) < 0.25)
    guess = (match.turns.own[line.turn] + 0.5 / (1 + line.sessions_ago) + 3) * (unreadable & ~line.assistant)
    shown = np.zeros(len(chances), bool)
    personal = request.needs["general"] + request.needs["smalltalk"] < 0.5
    readable = chances.max(where=~unreadable, initial=0)
    # A question in English shares no word with its answer in another language, so it takes more guesses.
    most = _MOST_UNREADABLE * (2 if request.needs["lookup"] >= 0.5 > readable else 1)
    shown[best_places(guess, most)] = personal and readable < _ANSWERED
    return np.where(unreadable, np.maximum(chances, _UNREADABLE_CHANCE) * (shown & (guess > 0)), chances)
