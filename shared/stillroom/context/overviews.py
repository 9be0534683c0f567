"""Requests that resemble nothing they ask for: where we were, what is known of the user, and what is still to do."""

import numpy as np

from stillroom.context.clues import best_places
from stillroom.context.request import UserRequest
from stillroom.context.timeline import Timeline
from stillroom.recall.corpus import Mask, Numbers, Trait
from stillroom.recall.evidence import evidence_of
from stillroom.recall.matching import Match
from stillroom.recall.postings import Rows

_LEAST_INTENT = 0.2
_DIGEST_TURNS = 8
_PROFILE_TURNS = 30
_OPEN_TURNS, _A_LIST = 30, 4
_NAMES_A_TOPIC, _SURELY_A_TOPIC = 0.3, 0.45
"""How well a session's turns must match for a request to be about that session, and about that one alone."""
_LASTING = {"profile": 1.0, "relationship": 0.9, "preference": 0.7, "project": 0.7, "goal": 0.7, "decision": 0.5}


def overview_chances(match: Match, line: Timeline, request: UserRequest) -> dict[str, Numbers]:
    """For each overview that the request may be asking for, the chance that each place belongs in it."""
    makers = {"resume": _resumed, "profile": _profile, "open": _still_open}
    asked = {"resume": request.needs["resume"], "profile": request.needs["profile"], "open": request.needs["open"]}
    return {name: asked[name] * makers[name](match, line, request) for name in makers if asked[name] >= _LEAST_INTENT}


def _resumed(match: Match, line: Timeline, request: UserRequest) -> Numbers:
    """The digest of the last session on the topic that the request names, and of the last of all if it names none."""
    chances, ago = np.zeros(len(line.turn)), line.sessions_ago
    spoken = (ago > 0) & (line.content >= 0.5)
    if not spoken.any():
        return chances
    evidence = evidence_of(match, line.leader) * (spoken & ~line.assistant)
    best = evidence.max()
    topical = best >= (_NAMES_A_TOPIC if request.needs.topics.max() >= 0.3 else 2 * _NAMES_A_TOPIC)
    wanted = {ago[evidence >= 0.8 * best].min()} if topical else set()
    if not topical or (best < _SURELY_A_TOPIC and request.needs["resume"] >= 0.5):
        wanted.add(ago[spoken & ~line.assistant].min(initial=ago.max()))
    for session in wanted:
        places = (ago == session).nonzero()[0]
        chances[places] = _digest(line, places)
    return chances


def _digest(line: Timeline, places: Rows) -> Numbers:
    """A session's most telling turns: how it began, what the user told, and above all how it ended."""
    ending = 0.8 ** np.arange(len(places))[::-1]
    # In a short session even a plain reply is part of the story.
    content = np.maximum(line.content[places], 0.3 * (len(places) <= _DIGEST_TURNS) * line.assistant[places])
    telling = content * (0.4 + 0.3 * line.worth[places] * ~line.assistant[places] + 0.3 * ending)
    telling[0] += 0.2 * content[0]
    return _only_best(telling * (content >= 0.25), _DIGEST_TURNS)


def _profile(match: Match, line: Timeline, _: UserRequest) -> Numbers:
    lasting = 0.3 * line.worth + sum(say * line.label(name) for name, say in _LASTING.items())
    told = (lasting + 0.5 * line.label("vital") + line.label("foreign")) * (1 + 0.5 / (1 + line.sessions_ago))
    return _only_best(np.minimum(0.4 * told, 1) * (_told(match, line) & (told > 0.25)), _PROFILE_TURNS)


def _still_open(match: Match, line: Timeline, _: UserRequest) -> Numbers:
    """What has been done since is taken out later, when each has been given its later words."""
    meant = (line.label("todo") + 0.3 * line.label("goal")) * (1 - line.label("done")) * _told(match, line)
    # Beside a real list, goals and half-intentions are not on it.
    least = 0.4 if (meant >= 0.5).sum() >= _A_LIST else 0.2
    return _only_best(np.minimum(meant, 1) * (meant > least), _OPEN_TURNS)


def _told(match: Match, line: Timeline) -> Mask:
    """The user's turns that gave a fact, or that may hold one which the extractor passed over."""
    sure = (match.corpus.traits[Trait.FACT][line.fact] > 0) | (line.worth >= 0.6) | (line.label("foreign") > 0.5)
    told: Mask = sure & ~line.assistant
    return told


def _only_best(scores: Numbers, most: int) -> Numbers:
    kept, best = np.zeros(len(scores)), best_places(scores, most)
    kept[best] = scores[best]
    return kept
