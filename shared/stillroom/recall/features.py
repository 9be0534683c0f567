"""The second stage: what the model knows of each candidate."""

import numpy as np
from numpy.typing import NDArray

from stillroom.model.memories import View
from stillroom.recall.corpus import Link, Trait
from stillroom.recall.matching import Match
from stillroom.recall.postings import Rows
from stillroom.recall.terms import Mark

Features = NDArray[np.float32]

BASE_FEATURES = (
    "bias", "meaning", "words", "coverage", "nearby_coverage", "session_coverage", "session_match",
    "meaning_before", "meaning_after", "meaning_two_before", "meaning_two_after",
    "words_before", "words_after", "words_two_before", "words_two_after", "answers_match", "answers",
    "speaker", "period", "assistant", "assistant_asked_for", "asks", "first_person", "time_words", "time_asked_for",
    "opens_session", "turn_length", "length", "recency", "importance", "fact", "states_fact", "sources", "further", "outdated", "usefulness",
)  # fmt: skip
FEATURES = (*BASE_FEATURES, *(f"{name}:peers" for name in BASE_FEATURES))
"""Each comes twice. The second is the first times the chat's shape, so its weight says how chat between peers differs."""


def features_of(match: Match, rows: Rows, view: View, usefulness: list[float]) -> Features:
    """One row for each candidate, one column for each of FEATURES."""
    query, corpus = match.query, match.corpus
    turn = match.turn[rows]
    leads = match.leader[turn] == rows
    body = match.body[turn]
    near = match.near[:, turn] * leads
    traits = match.traits[:, rows]
    marks = corpus.marks[:, body]
    meaning_near, words_near = match.turn_meaning[near], match.turn_words[near]
    answers = corpus.marks[Mark.ASKS][match.body[near[0]]] & match.present[near[0]]

    places, held_rows, shares = match.held
    holds = np.zeros((match.turns, len(shares)), bool)
    holds[match.turn[held_rows], places] = True
    holds[0] = False
    own = holds[turn]
    session = match.links[Link.SESSION] * match.visible
    counts = np.bincount(session[held_rows] * len(shares) + places, minlength=len(corpus.sessions) * len(shares))
    counts = counts.reshape(len(corpus.sessions), len(shares))
    session_coverage = (counts / (counts + 1.0)) @ shares
    session_match = np.zeros(len(corpus.sessions))
    np.maximum.at(session_match, session, match.own)
    session_coverage[0] = session_match[0] = 0
    times = traits[Trait.TIME]

    columns: dict[str, NDArray[np.generic] | float] = {
        "bias": 1.0,
        "meaning": np.where(leads, match.turn_meaning[turn], match.meaning[rows]),
        "words": np.where(leads, match.turn_words[turn], match.words[rows]),
        "coverage": (own @ shares) * leads,
        "nearby_coverage": (own | holds[near].any(axis=0)) @ shares * leads,
        "session_coverage": session_coverage[session[rows]],
        "session_match": session_match[session[rows]],
        "meaning_before": meaning_near[0],
        "meaning_after": meaning_near[1],
        "meaning_two_before": meaning_near[2],
        "meaning_two_after": meaning_near[3],
        "words_before": words_near[0],
        "words_after": words_near[1],
        "words_two_before": words_near[2],
        "words_two_after": words_near[3],
        "answers_match": answers * match.turn_own[near[0]],
        "answers": answers,
        "speaker": match.speaker[rows],
        "period": match.period[rows],
        "assistant": traits[Trait.ASSISTANT],
        "assistant_asked_for": traits[Trait.ASSISTANT] * query.asks_assistant,
        "asks": marks[Mark.ENDS_ASKING],
        "first_person": marks[Mark.FIRST_PERSON],
        "time_words": marks[Mark.TIME],
        "time_asked_for": marks[Mark.TIME] * query.asks_time,
        "opens_session": (near[2] == 0) & leads,
        "turn_length": np.log(np.clip(match.traits[Trait.CHARACTERS][body], 20, 300) / 100),
        "length": np.log((traits[Trait.CHARACTERS] + 10) / 100),
        "recency": np.sort(times).searchsorted(times) / len(rows) - 0.5,
        "importance": traits[Trait.IMPORTANCE] - 0.5,
        "fact": traits[Trait.FACT],
        "states_fact": match.has_fact[turn],
        "sources": np.log(np.maximum(traits[Trait.SOURCES], 1)),
        "further": ~leads,
        "outdated": traits[Trait.OUTDATED_AT] <= (view.as_of.timestamp() if view.as_of else 1e18),
        "usefulness": np.array(usefulness) if usefulness else 0.0,
    }
    features = np.empty((len(FEATURES), len(rows)), np.float32)
    for at, name in enumerate(BASE_FEATURES):
        features[at] = columns[name]
    np.multiply(features[: len(BASE_FEATURES)], corpus.stats.peers, out=features[len(BASE_FEATURES) :])
    return features.T
