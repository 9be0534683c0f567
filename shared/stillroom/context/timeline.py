"""A user's turns in the order of their sessions, with what the heads say of each."""

from typing import NamedTuple

import numpy as np

from stillroom.heads.labels import PLACE, Chances
from stillroom.recall.corpus import Link, Mask, Numbers, Trait
from stillroom.recall.matching import Match
from stillroom.recall.postings import Rows

_NEVER_A_PLEASANTRY = 600
"""Characters."""


class Timeline(NamedTuple):
    """Arrays by place: one place for each turn that may be shown, session by session and oldest first in each."""

    turn: Rows
    leader: Rows
    body: Rows
    fact: Rows
    """With `leader` and `body`, its rows, as in `Turns`."""
    session: Rows
    time: Numbers
    assistant: Mask
    """An assistant said it. Between named people the role only says whom the application put second."""
    labels: Chances
    """For each label, the greater chance of its best passage and its best fact."""
    worth: Chances
    content: Chances
    """The chance that it is more than a greeting, a reaction or a pleasantry."""
    sessions_ago: Rows
    """0 for the live session and for a memory of none, 1 for the last of the others, 2 for the one before it."""

    def label(self, name: str) -> Chances:
        return self.labels[:, PLACE[name]]

    def together(self, place: int, other: int) -> bool:
        """Whether the other is a place in the same session."""
        return 0 <= other < len(self.turn) and bool(0 < self.session[place] == self.session[other])

    def shifted(self, places: Rows, steps: Rows) -> tuple[Rows, Mask]:
        """Steps by places: the places so many turns on (or back), and whether they are in the same session."""
        wanted = places + steps[:, None]
        others = np.minimum(np.maximum(wanted, 0), len(self.turn) - 1)
        return others, (others == wanted) & (self.session[others] == self.session[places]) & (self.session[places] > 0)


def timeline_of(match: Match, live_session: str | None) -> Timeline:
    corpus, turns = match.corpus, match.turns
    turn = turns.present.nonzero()[0]
    links, time = corpus.links.take(turns.body[turn], axis=1), corpus.traits[Trait.TIME][turns.body[turn]]
    order = np.lexsort((links[Link.TIE], links[Link.ENTRY], time, links[Link.SESSION]))
    turn, session, time = turn[order], links[Link.SESSION][order], time[order]
    body, fact = turns.body[turn], turns.fact[turn]
    of_body, of_fact = corpus.labels.take(body, axis=0), corpus.labels.take(fact, axis=0)
    worth = np.maximum(corpus.traits[Trait.WORTH][body], corpus.traits[Trait.WORTH][fact]).astype(np.float32)
    assistant = (corpus.traits[Trait.ASSISTANT][body] > 0) & (corpus.stats.peers < 0.5)
    idle = np.minimum(of_body[:, PLACE["idle"]], of_fact[:, PLACE["idle"]])
    long = np.minimum(corpus.traits[Trait.CHARACTERS][body] / _NEVER_A_PLEASANTRY, 1).astype(np.float32) ** 2
    substance = np.maximum(of_body[:, PLACE["substance"]] + of_body[:, PLACE["foreign"]], long)
    content = np.where(assistant, substance, 1 - idle)
    ago = _sessions_ago(session, time, len(corpus.sessions), corpus.sessions.get(live_session, 0))
    labels = np.maximum(of_body, of_fact)
    return Timeline(turn, turns.leader[turn], body, fact, session, time, assistant, labels, worth, content, ago)


def _sessions_ago(session: Rows, time: Numbers, count: int, live: int) -> Rows:
    ended = np.full(count, -np.inf)
    ended[session] = time  # each session's last turn is written last
    ended[[0, live]] = -np.inf
    ago = np.empty(count, np.intp)
    ago[np.argsort(-ended, kind="stable")] = np.arange(1, count + 1)
    ago[[0, live]] = 0
    by_place: Rows = ago[session]
    return by_place
