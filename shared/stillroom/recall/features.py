"""The second stage: what the model knows of each candidate."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from stillroom.model.view import View
from stillroom.recall.corpus import Link, Numbers, Trait
from stillroom.recall.matching import Match
from stillroom.recall.postings import Rows
from stillroom.recall.successors import ONE_STATEMENT
from stillroom.recall.terms import Mark

Features = NDArray[np.float32]
Columns = dict[str, NDArray[np.generic] | float]

BASE_FEATURES = (
    "bias", "meaning", "words", "new_words", "nearby_words", "surrounding_words", "session_match",
    "own_before", "own_after", "other_before", "other_after", "answers_match", "earlier_match",
    "speaker", "period", "assistant", "assistant_asked_for",
    "asks", "first_person", "names", "time_words", "time_asked_for", "number_asked_for", "name_asked_for",
    "turn_length", "length", "recency", "importance", "fact", "explicit", "instruction", "sources", "further",
    "outdated", "outdated_asked_for", "usefulness",
)  # fmt: skip
FEATURES = (*BASE_FEATURES, *(f"{name}:peers" for name in BASE_FEATURES))
"""Each comes twice. The second is the first times the chat's shape: its weight says how chat between peers differs."""

_PLACE = {name: place for place, name in enumerate(BASE_FEATURES)}
_LATEST = 1e18
_SIDES, _TWO_AWAY = np.arange(4)[:, None], np.array([2, 3, 2, 3])


def features_of(match: Match, rows: Rows, view: View, usefulness: Sequence[float]) -> Features:
    """One row for each candidate, one column for each of FEATURES."""
    turn = match.turns.of_row[rows]
    leads = match.turns.leader[turn] == rows
    # What a turn's surroundings say counts once, for the row that leads it.
    led = turn * leads
    columns = _surroundings(match, led) | _text(match, turn) | _memory(match, rows, view)
    columns["bias"] = 1.0
    columns["meaning"] = np.where(leads, match.turns.meaning[turn], match.meaning.scores[rows])
    columns["words"] = np.where(leads, match.turns.words[turn], match.words.scores[rows])
    columns["further"] = ~leads
    if usefulness:
        columns["usefulness"] = np.array(usefulness)
    features = np.zeros((len(FEATURES), len(rows)), np.float32)
    for name, column in columns.items():
        features[_PLACE[name]] = column
    np.multiply(features[: len(_PLACE)], match.corpus.stats.peers, out=features[len(_PLACE) :])
    return features.T


def _surroundings(match: Match, turn: Rows) -> Columns:
    """Neighbours go by who spoke, not by position, so that a burst of short messages reads like one turn."""
    near = match.turns.near.take(turn, axis=1)
    # Three before, three after, four before, four after.
    far = match.turns.near[_SIDES, near[_TWO_AWAY]]
    bodies = match.turns.body[near]
    voice = match.corpus.links[Link.VOICE]
    strength = np.maximum(match.turns.own[near], 0)
    own = strength * (voice[bodies] == voice[match.turns.body[turn]])
    other = strength - own
    asked = other * match.corpus.marks[Mark.ASKS][bodies]
    own, other = np.maximum(own[:2], own[2:]), np.maximum(other[:2], other[2:])

    holds = match.turns.holds
    held, around = holds[turn], holds[near]
    before = around[0] | around[2]
    nearby = held | before | around[1] | around[3]
    wider = np.bitwise_or.reduce(holds[far])
    new_words, nearby_words, surrounding_words = match.words.share(np.array([held & ~before, nearby, nearby | wider]))
    return {
        "new_words": new_words,
        "nearby_words": nearby_words,
        "surrounding_words": surrounding_words,
        "own_before": own[0],
        "own_after": own[1],
        "other_before": other[0],
        "other_after": other[1],
        "answers_match": np.maximum(asked[0], asked[2]),
        "earlier_match": np.maximum(match.turns.own[far[0]], match.turns.own[far[2]]),
    }


def _text(match: Match, turn: Rows) -> Columns:
    query, body = match.query, match.turns.body[turn]
    marks = match.corpus.marks.take(body, axis=1)
    length = np.minimum(np.maximum(match.corpus.traits[Trait.CHARACTERS][body], 20), 300)
    return {
        "asks": marks[Mark.ENDS_ASKING],
        "first_person": marks[Mark.FIRST_PERSON],
        "names": marks[Mark.NAME],
        "time_words": marks[Mark.TIME],
        "time_asked_for": marks[Mark.TIME] if query.asks_time else 0.0,
        "number_asked_for": marks[Mark.NUMBER] if query.asks_number else 0.0,
        "name_asked_for": marks[Mark.NAME] if query.asks_name else 0.0,
        "turn_length": np.log(length / 100),
        "instruction": match.corpus.traits[Trait.INSTRUCTION][match.turns.fact[turn]],
    }


def _memory(match: Match, rows: Rows, view: View) -> Columns:
    query, traits = match.query, match.corpus.traits.take(rows, axis=1)
    times = traits[Trait.TIME]
    session = match.corpus.links[Link.SESSION] * match.visible
    session_match = np.zeros(len(match.corpus.sessions))
    np.maximum.at(session_match, session, match.own)
    # A memory of no session is a session of its own.
    sessions = session[rows]
    session_match = np.where(sessions, session_match[sessions], np.maximum(match.own[rows], 0))
    # Between named people, the role only says which of them the application put second.
    assistant = traits[Trait.ASSISTANT] * (1 - match.corpus.stats.peers)
    outdated: Numbers | float = 0.0
    if (ended := traits[Trait.OUTDATED_AT] <= (view.as_of.timestamp() if view.as_of else _LATEST)).any():
        outdated = ended * np.clip(ONE_STATEMENT / traits[Trait.CHARACTERS], 0.5, 1.0)
    return {
        "session_match": session_match,
        "speaker": match.speaker[rows],
        "period": match.period[rows],
        "assistant": assistant,
        "assistant_asked_for": assistant if query.asks_assistant else 0.0,
        "length": traits[Trait.LENGTH],
        "recency": np.sort(times).searchsorted(times) / len(rows) - 0.5,
        "importance": traits[Trait.IMPORTANCE] - 0.5,
        "fact": traits[Trait.FACT],
        "explicit": traits[Trait.EXPLICIT],
        "sources": traits[Trait.SOURCES],
        "outdated": outdated,
        "outdated_asked_for": outdated if query.asks_past else 0.0,
    }
