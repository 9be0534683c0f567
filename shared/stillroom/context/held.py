"""Which memories come from the turns that the model will see anyway. A session's older turns are not among those."""

import numpy as np

from stillroom.context.request import UserRequest
from stillroom.recall.corpus import Corpus, Link, Mask, Trait
from stillroom.recall.postings import Rows


def from_held_turns(corpus: Corpus, request: UserRequest | None, rows: Rows) -> Mask:
    """For each of these rows, whether it was first said in one of them."""
    if not request or not (session := corpus.sessions.get(request.session_id)):
        return np.zeros(len(rows), bool)
    is_held = np.zeros(len(corpus.turns), bool)
    is_held[[corpus.turns.get(turn.key, 0) for turn in request.held]] = True
    spoken = (corpus.links[Link.SESSION][rows] == session) & (corpus.traits[Trait.QUOTED][rows] > 0)
    found: Mask = spoken & is_held[corpus.links[Link.MESSAGE][rows]]
    # A turn that has no key is known by its text, which takes a look at each of the session's rows.
    if texts := [turn.text for turn in request.held if turn.key is None]:
        for at in (spoken & ~found).nonzero()[0].tolist():
            quote = corpus.rows[rows[at]].record.sources[0].quote
            found[at] = any(quote in text for text in texts)
    return found


def held_rows(corpus: Corpus, request: UserRequest | None) -> Mask:
    """Those that would only repeat the turns: their episodes and quoted facts, and all of the turn being answered."""
    held = from_held_turns(corpus, request, np.arange(len(corpus.rows)))
    answered = request.text if request else ""
    for row in held.nonzero()[0].tolist():
        record = corpus.rows[row].record
        repeats = record.kind == "episode" or record.verbatim or record.sources[0].quote in answered
        held[row] = repeats and len(record.messages) == 1
    return held
