"""The turns that are worth a closer look, and what the selector is told of each."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stillroom.context.clues import Clues, best_but_repeats, best_places
from stillroom.context.held import from_held_turns
from stillroom.context.request import UserRequest
from stillroom.context.timeline import Timeline
from stillroom.heads.labels import INTENTS, PLACE, TOPIC_PLACES
from stillroom.model.view import View
from stillroom.recall.corpus import Link, Numbers, Trait
from stillroom.recall.evidence import evidence_of, on_usual_scale
from stillroom.recall.features import BASE_FEATURES, Features, features_of
from stillroom.recall.item import Vector
from stillroom.recall.matching import Match, promise_of
from stillroom.recall.postings import Rows
from stillroom.recall.weights import Weights

Columns = Mapping[str, NDArray[np.generic] | float]

_BY_MATCH, _BY_NEED, _BY_LINK, _OF_LAST_SESSIONS = 70, 30, 12, 16
_LEFT_TO_THE_RANKER = ("bias", "usefulness", "further", "explicit", "importance", "instruction", "recency")
"""Its features that the selector's training data cannot teach, or that the selector has in a better form."""
_RANKER_COLUMNS = [place for place, name in enumerate(BASE_FEATURES) if name not in _LEFT_TO_THE_RANKER]
_LABELS = (
    "profile", "preference", "relationship", "project", "goal", "todo", "event", "task",
    "constraint", "vital", "change", "done", "foreign",
)  # fmt: skip
_LABEL_COLUMNS = [PLACE[name] for name in _LABELS]
_AROUND = np.array([-1, 1])


class Candidates(NamedTuple):
    places: Rows
    ranker_features: Features
    evidence: Numbers
    inputs: Features
    """Candidates by `names`."""
    names: tuple[str, ...]


def candidates_of(
    match: Match, line: Timeline, clues: Clues, request: UserRequest, view: View, live: Vector
) -> Candidates:
    """`live` is the vector of what the live session has been about."""
    places = _places(match, line, clues, request)
    rows = line.leader[places]
    ranker = features_of(match, rows, view, ())
    evidence = evidence_of(match, rows)
    columns = {
        **_ranked(ranker, evidence),
        **_likeness(match, line, clues, places, request, live),
        **_kind(line, clues, places),
        "written": match.corpus.traits[Trait.EXPLICIT, rows],
        "document": match.corpus.traits[Trait.DOCUMENT, rows],
        **_place_in_time(match, line, places, request),
        **_asked(match, request),
    }
    blocks = (ranker[:, _RANKER_COLUMNS], line.labels[places][:, _LABEL_COLUMNS])
    names = (*columns, *(BASE_FEATURES[place] for place in _RANKER_COLUMNS), *(f"is_{name}" for name in _LABELS))
    own = np.empty((len(columns), len(places)), np.float32)
    for place, column in enumerate(columns.values()):
        own[place] = column
    return Candidates(places, ranker, evidence, np.hstack([own.T, *blocks]), names)


def _places(match: Match, line: Timeline, clues: Clues, request: UserRequest) -> Rows:
    own, said = match.turns.own[line.turn], line.worth * ~line.assistant
    listed = request.needs["gather"] + request.needs["open"]
    need = said * (clues.needed * (1 + line.label("constraint")) + 0.3 * line.label("vital") + 0.3) + 0.3 * own
    linked = np.maximum(clues.answer * line.content, clues.name)
    fresh = (line.sessions_ago > 0) * (line.content - 0.5 * line.assistant + own) / (1 + line.sessions_ago)
    chosen, wordings = np.zeros(len(line.turn), bool), match.corpus.links[Link.WORDING][line.leader]
    chosen[best_but_repeats(promise_of(match)[line.leader], _BY_MATCH, wordings)] = True
    chosen[best_but_repeats(need, int(_BY_NEED * (1 + listed)), wordings)] = True
    chosen[best_places(linked, _BY_LINK)] = True
    chosen[best_places(fresh, _OF_LAST_SESSIONS)] = True
    return chosen.nonzero()[0]


def _ranked(ranker: Features, evidence: Numbers) -> Columns:
    logits = ranker @ Weights.shipped().values
    odds = np.exp(logits - logits.max())
    return {
        "logit": logits,
        "log_share": np.log(odds / odds.sum() + 1e-6),
        "log_rank": np.log1p(len(logits) - np.sort(logits).searchsorted(logits, "right")),
        "evidence": evidence,
        "best_evidence": evidence.max(),
    }


def _likeness(match: Match, line: Timeline, clues: Clues, places: Rows, request: UserRequest, live: Vector) -> Columns:
    vectors, seeds = match.corpus.vectors, clues.seeds
    probes = np.vstack([match.vector, request.own_vector, live, vectors[line.leader[seeds]]])
    cosines = np.maximum(vectors[line.body[places]] @ probes.T, vectors[line.fact[places]] @ probes.T)
    cosines = on_usual_scale(match, cosines)
    others = places[:, None] != seeds
    topics = line.labels[:, TOPIC_PLACES]
    by_session = np.zeros((2, len(match.corpus.sessions)))
    np.maximum.at(by_session[0], line.session[places], cosines[:, 2])
    np.add.at(by_session[1], line.session[seeds], clues.seed_weights)
    by_session[:, 0] = 0
    return {
        "cosine": cosines[:, 0],
        "own_cosine": cosines[:, 1],
        "live_cosine": cosines[:, 2],
        "below_best_live": cosines[:, 2] - cosines[:, 2].max(),
        "session_live": by_session[0][line.session[places]],
        "session_seeds": by_session[1][line.session[places]],
        "like_seeds": (cosines[:, 3:] * others) @ clues.seed_weights / clues.seed_weights.sum(),
        "topic_of_seeds": topics[places] @ (clues.seed_weights @ topics[seeds]) / clues.seed_weights.sum(),
        "word_share": match.words.share(match.turns.holds[line.turn[places]]),
    }


def _kind(line: Timeline, clues: Clues, places: Rows) -> Columns:
    said, needed = line.worth[places] * ~line.assistant[places], clues.needed[places]
    return {
        "worth": said,
        "has_fact": line.fact[places] != line.body[places],
        "content": line.content[places],
        "needed": needed,
        "needed_worth": needed * said,
        "needed_constraint": needed * said * line.label("constraint")[places],
        "needed_rivals": np.log1p(float(needed @ said)),
        "name": clues.name[places],
        "answer": clues.answer[places] * line.content[places] * line.assistant[places],
        "continues": clues.answer[places] * ~line.assistant[places],
    }


def _place_in_time(match: Match, line: Timeline, places: Rows, request: UserRequest) -> Columns:
    (_, following), (has_before, has_after) = line.shifted(places, _AROUND)
    return {
        "opens_session": ~has_before,
        "ends_session": ~has_after,
        "next_content": line.content[following] * has_after,
        "at_hand": from_held_turns(match.corpus, request, line.body[places]),
        "sessions_ago": np.log1p(np.maximum(line.sessions_ago[places], 1)),
    }


def _asked(match: Match, request: UserRequest) -> Columns:
    stats = match.corpus.stats
    return {
        **dict(zip(INTENTS, request.needs.intents.tolist(), strict=True)),
        "foreign_request": request.needs.foreign,
        "leaning": request.leaning,
        "request_length": np.log(len(request.query.text) + 10),
        "peers": stats.peers,
        "memories": np.log(stats.count + 1),
        "long_turns": stats.long_turns / max(stats.turns, 1),
    }
