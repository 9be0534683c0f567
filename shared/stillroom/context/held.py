"""Which memories come from the turns that the model will see anyway. A session's older turns are not among those."""

import numpy as np

from stillroom.context.request import UserRequest
from stillroom.recall.corpus import Corpus, Link, Mask, Trait


def from_held_turns(corpus: Corpus, request: UserRequest | None) -> Mask:
    """The rows that were first said in one of them."""
    if not request or not (session := corpus.sessions.get(request.session_id)):
        return np.zeros(len(corpus.rows), bool)
    is_held = np.zeros(len(corpus.turns), bool)
    is_held[[corpus.turns.get(turn.key, 0) for turn in request.held]] = True
    spoken = (corpus.links[Link.SESSION] == session) & (corpus.traits[Trait.QUOTED] > 0)
    found: Mask = spoken & is_held[corpus.links[Link.MESSAGE]]
    # A turn that has no key is known by its text, which takes a look at the whole session.
    if texts := [turn.text for turn in request.held if turn.key is None]:
        for row in spoken.nonzero()[0].tolist():
            found[row] |= any(corpus.rows[row].record.sources[0].quote in text for text in texts)
    return found


def held_rows(corpus: Corpus, request: UserRequest | None) -> Mask:
    """Those that would only repeat the turns: their episodes and quoted facts, and all of the turn being answered."""
    held, answered = from_held_turns(corpus, request), request.text if request else ""
    for row in held.nonzero()[0].tolist():
        record = corpus.rows[row].record
        repeats = record.kind == "episode" or record.verbatim or record.sources[0].quote in answered
        held[row] = repeats and len(record.messages) == 1
    return held
