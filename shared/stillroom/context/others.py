"""What other members of a space said is never taken for the reader's own."""

from dataclasses import replace

import numpy as np

from stillroom.context.choosing import Selection
from stillroom.context.request import UserRequest
from stillroom.context.threads import Thread
from stillroom.heads.labels import PLACE
from stillroom.recall.corpus import Corpus, Trait
from stillroom.recall.evidence import evidence_of
from stillroom.recall.words import words_of
from stillroom.remember.speakers import speaks_of_self

_ASKED_FOR = ("match", "answer", "same name")
_LEAST_EVIDENCE = 0.25


def for_reader(choice: Selection, corpus: Corpus, request: UserRequest, user_id: str) -> Selection:
    """Leaves out another's allergy when the reader asks about dinner, and another's home when they ask for theirs."""
    words = set(words_of(request.query.text))
    speakers = {(item.record.user_id, item.record.speaker or "") for item in corpus.rows}
    named = {member for member, name in speakers if not words.isdisjoint(words_of(f"{member} {name}"))}
    of_self = speaks_of_self(request.query.text) or request.needs["advice"] >= 0.5

    def fits(thread: Thread) -> bool:
        row, why, _ = thread.lines[0]
        record = corpus.rows[row].record
        if record.user_id == user_id or not user_id:
            return True
        if why == "profile" or (why == "last session" and not _matches(choice, row)):
            return False
        if not corpus.traits[Trait.PERSONAL, row]:
            return True
        return record.user_id in named or (
            why in _ASKED_FOR and not ((of_self or named) and _is_of_the_person(corpus, row))
        )

    kept = list(filter(fits, choice.relevant))
    others = [(thread.lines[0].row, "irrelevant") for thread in choice.relevant if not fits(thread)]
    return replace(choice, standing=[], relevant=kept, passed_over=others + choice.passed_over)


def _matches(choice: Selection, row: int) -> bool:
    """Another's session is where the reader left off only if the request names its subject."""
    return bool(choice.seen and evidence_of(choice.seen.match, np.array([row]))[0] >= _LEAST_EVIDENCE)


def _is_of_the_person(corpus: Corpus, row: int) -> bool:
    """ "I fixed the login loop" helps a colleague who has one. "I work in sales" and "I prefer tabs" would mislead."""
    lasting = corpus.labels[row, [PLACE[name] for name in ("profile", "preference", "relationship", "procedure")]]
    return bool(corpus.traits[Trait.PERSONAL, row] > 1 or lasting.sum() >= 0.5)
