"""One item out of a list, such as one of three debts or one of two medicines, is forgotten alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from stillroom.grouping import grouped
from stillroom.remember.withholding.clauses import keys_of, trimmed
from stillroom.remember.withholding.gists import Clause
from stillroom.remember.withholding.medicines import MEDICINE, TAKING, names_a_medicine
from stillroom.remember.withholding.requests import ClauseClassifier
from stillroom.remember.withholding.said import LEANS_BACK, SaidClause

_AND = re.compile(r"\b(?:and|plus) ", re.IGNORECASE)
_OPENS_A_LIST = re.compile(r": | = ")
_STATES = re.compile(r"\b(?:i|im|ive|we|is|was|are|were|has|had|got|so|but|\w{2,}ed)\b|n['’]t\b|\?", re.IGNORECASE)
_OF_THE_WHOLE_LIST = TAKING | keys_of("allergy intolerant owe diagnosed")
_MOST_WORDS = 6


def without_other_items(
    subject: set[int], chosen: Sequence[SaidClause], said: Sequence[SaidClause], reader: ClauseClassifier
) -> tuple[list[SaidClause], list[SaidClause]]:
    """`chosen`, narrowed to the items that have the subject's words, and the clauses that hold only other items."""
    narrowed, others = {one.place: one for one in chosen}, []
    sentences = grouped(said, lambda one: (one.message.key, one.sentence))
    for key in dict.fromkeys((one.message.key, one.sentence) for one in chosen if not one.value):
        items = [(one, item) for one in sentences.get(key, ()) for item in _items_in(one)]
        if not _is_a_list(items, reader) or not (most := max(len(subject & item.keys) for _, item in items)):
            continue
        named, first = [item for _, item in items if len(subject & item.keys) == most], items[0][1]
        # The first item also has the words that the others need, as "allergic to" in "allergic to kiwi and latex".
        if first in named[:-1] and subject & first.keys <= _OF_THE_WHOLE_LIST:
            named.remove(first)
        for one in sentences[key]:
            parts = [item for of, item in items if of is one]
            meant = [item for item in parts if item in named]
            if not meant:
                others.append(one)
                narrowed.pop(one.place, None)
            elif meant != parts or first in meant:
                start = next((word.start for word in first.words if word.key in subject), 0)
                narrowed[one.place] = replace(one, value=[(max(item.span[0], start), item.span[1]) for item in meant])
    return list(narrowed.values()), others


def _items_in(one: SaidClause) -> Iterator[Clause]:
    text, (start, end) = one.message.text, one.clause.span
    if text[end - 1] == ":":  # it only introduces them
        return
    cuts = [start, *(at for word in _AND.finditer(text, start, end) for at in word.span()), end]
    pieces = (Clause.at(text, trimmed(text, span)) for span in list(pairwise(cuts))[::2])
    yield from (piece for piece in pieces if piece.keys)


def _is_a_list(items: Sequence[tuple[SaidClause, Clause]], reader: ClauseClassifier) -> bool:
    """Two things joined by "and" are often one story, unless they are medicines or allergies."""
    if len(items) < 2 or not all(_is_bare(item) for _, item in items[1:]):
        return False
    first, last = items[0][0], items[-1][0]
    lead = first.message.text[first.sentence[0] : first.clause.span[1]]
    of_medicines = bool(keys_of(lead) & MEDICINE) or names_a_medicine(first, reader)
    is_marked = bool(_AND.search(last.clause.text) or _OPENS_A_LIST.search(lead))
    return is_marked and (len(items) > 2 or of_medicines or first.names_an_allergy)


def _is_bare(item: Clause) -> bool:
    return len(item.text.split()) <= _MOST_WORDS and not _STATES.search(item.text) and not LEANS_BACK.match(item.text)
