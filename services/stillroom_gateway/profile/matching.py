"""Which statement tells a named field's value. A field is better empty than wrong."""

import re
from collections.abc import Sequence

import numpy as np

from stillroom.context.profile import Known, statement_of
from stillroom.heads.labels import TOPIC_PLACES, Chances, Labels
from stillroom.model.memories import MemoryRecord
from stillroom.model.policy import NamedItem
from stillroom.model.profile import ProfileField
from stillroom.recall.corpus import Corpus
from stillroom.recall.evidence import CENTRE_PRIOR, stretched
from stillroom.recall.item import Vector
from stillroom.recall.words import word_terms, words_of

Matches = list[tuple[float, Known]]
"""Best first, each with the evidence for it."""

_WORDS_SAY, _TOPICS_SAY, _OF_ANOTHER_KIND = 0.4, 0.2, 0.35
_MATCHES, _SHARE_OF_BEST, _NEAR_A_LATER_WORD = 0.5, 0.9, 0.22
_IN_ANY_FIELD = {*word_terms("use"), *word_terms("current")}
_INTENTIONS = re.compile(r"\b(?:goal|aim|want|inten[dt]|task|to-?do|next|plan(?:s|ning)? to)", re.IGNORECASE)
_ASKS_FOR = {
    "goal": _INTENTIONS,
    "todo": _INTENTIONS,
    "preference": re.compile(r"\b(?:prefer|(?:dis)?like|favou?rite|taste|interest|hobb|diet)", re.IGNORECASE),
}


def matches_for(corpus: Corpus, known: Sequence[Known], field: str, vector: Vector, chances: Chances) -> Matches:
    """Each fact is judged by itself, since one turn often tells several."""
    terms = {term for word in words_of(field) for term in word_terms(word)} - _IN_ANY_FIELD
    cosines = stretched(corpus.vectors @ vector, float(corpus.stats.centre(len(vector), CENTRE_PRIOR) @ vector))
    on_topic = np.minimum(corpus.labels[:, TOPIC_PLACES] @ chances[TOPIC_PLACES], 1)

    def evidence(one: Known) -> float:
        shared = len(terms.intersection(corpus.rows[one.row].terms.tolist())) / (len(terms) or 1)
        alike = cosines[one.row] + _WORDS_SAY * shared + _TOPICS_SAY * on_topic[one.row]
        return float(alike - _OF_ANOTHER_KIND * _is_of_another_kind(one.record, field, Labels(chances)))

    return sorted(((evidence(one), one) for one in known), key=lambda pair: -pair[0])


def _is_of_another_kind(fact: MemoryRecord, field: str, labels: Labels) -> bool:
    """ "Plans to go hiking" is no subscription plan, and a sister's employer is not the user's."""
    if fact.type == "relationship":
        names_them = not {*words_of(fact.subject or "")[1:]}.isdisjoint({*words_of(field)} - {"s"})
        return not (names_them or max(labels["family"], labels["pets"]) >= 0.5)
    return fact.type in _ASKS_FOR and not _ASKS_FOR[fact.type].search(field)


def newest_match(field: NamedItem, matches: Matches) -> ProfileField:
    """A later word of a match counts as one, since "we upgraded to Enterprise" does not say "plan"."""
    least = max(_MATCHES, _SHARE_OF_BEST * matches[0][0])
    near = {one.record.id for evidence, one in matches if evidence >= _NEAR_A_LATER_WORD}
    matching = [one for evidence, one in matches if evidence >= least]
    later = [record for one in matching for record in one.later if record.id in near or record.kind == "episode"]
    if not (records := [*(one.record for one in matching), *later]):
        return ProfileField(name=field.name)
    statement = statement_of(max(records, key=_recency))
    return ProfileField(name=field.name, value=statement.text, statement=statement)


def _recency(record: MemoryRecord) -> tuple[object, ...]:
    """A switch gives two facts at once, and the one that ends the old value does not tell the new."""
    return not record.undated, record.valid_from, record.order, not record.text.startswith("No longer")
