"""What is indexed of a memory: the text that is embedded, and its terms."""

import re
from datetime import date
from enum import IntEnum

import numpy as np

from stillroom.model.memories import MemoryRecord
from stillroom.recall import lexicon
from stillroom.recall.item import Terms
from stillroom.recall.words import RESERVED, language_of, term, word_terms, words_of

SATURATION = 1.2
"""BM25's k1."""
LENGTH_PENALTY = 0.6
"""BM25's b."""
_TYPICAL_LENGTH = 40
_ASSISTANT_SAY = 0.35
"""An assistant's many passages would crowd the user's own words out of a short list of hits."""
_LONGEST_EMBEDDED, _OPENING, _WORDS_OF_THE_REST = 2000, 140, 20
_PLAIN_WORD = re.compile(r"[^\W_]+(?:['’][a-z]+)?[.,?]?")
_QUESTION_MARK = re.compile("[?？؟]")
_LAST_QUESTION_MARK = re.compile(r"[?？؟]\W{0,8}$")
_BARE_QUESTION = re.compile(
    r"(?:(?:so|and|but|hey|btw),? )?(?:(?:wh(?:at|ere|y|o|ich)|how)(?:'?s)?|(?:do|did|have|are|were|can) (?:you|u))\b"
    r"[^.!\n]{0,120}$",
    re.IGNORECASE,
)
"""In quick chat, people leave the question mark out."""
_ASKED_FOR_AS = {"todo": ("todo", "task"), "goal": ("goal",), "decision": ("decision",)}
"""People ask for these facts by their type, which their texts seldom name."""
_DIGIT = re.compile(r"\d")
_CLOCK_OR_DATE = re.compile(r"\d(?: ?[ap]m\b|:\d\d|(?:st|nd|rd|th)? (?:of )?May\b|\d\d\d-\d\d-)|May \d")
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]+(?![a-z]*[!,])|\"\w")


class Mark(IntEnum):
    """Traits of a text. They travel among its terms, so that no read has to scan the text again."""

    ASKS = 0
    ENDS_ASKING = 1
    FIRST_PERSON = 2
    SECOND_PERSON = 3
    TIME = 4
    NUMBER = 5
    NAME = 6
    ASSISTANT = 7


LANGUAGE_MARKS = {language: 32 + index for index, language in enumerate(lexicon.LANGUAGE_SIGNS)}


def index_text(record: MemoryRecord) -> str:
    """The text that is embedded.

    Of each passage of an assistant's long answer, that is its opening and the longest words of the rest. They find it
    as well as the whole would, and take a third of the time.
    """
    if not (record.kind == "episode" and record.passage is not None and _is_an_assistants(record)):
        return record.text[:_LONGEST_EMBEDDED]
    opening = " ".join(_PLAIN_WORD.findall(record.text))[:_OPENING]
    known = {*words_of(opening), *lexicon.STOP_WORDS}
    rest = [word for word in dict.fromkeys(words_of(record.text)) if word.isalpha() and word not in known]
    longest = set(sorted(rest, key=len, reverse=True)[:_WORDS_OF_THE_REST])
    return " ".join([opening, *(word for word in rest if word in longest)])


def _is_an_assistants(record: MemoryRecord) -> bool:
    return record.role == "assistant" and record.speaker is None


def terms_of(record: MemoryRecord) -> Terms:
    """Its words' hashes, its marks, and terms for its dates, by which a sparse search finds a period."""
    text = record.text
    words = words_of(text)
    distinct = set(words)
    terms = [found for word in words for found in word_terms(word)]
    asked_by = lexicon.ASKED_BY.get((record.predicate or "").partition(":")[0], "").split()
    terms += sorted({found for word in asked_by for found in word_terms(word)}.difference(terms))
    if (language := language_of(distinct)) != "english":
        # Both stems are kept, since a query of a word or two does not show its language.
        terms += {found for word in distinct for found in word_terms(word, language)}.difference(terms)
        terms.append(LANGUAGE_MARKS[language])
    bare_question = _BARE_QUESTION.match(text) is not None
    if record.kind == "fact":
        terms += [found for word in _ASKED_FOR_AS.get(record.type, ()) for found in word_terms(word)]
    marks = {
        Mark.ASKS: bare_question or _QUESTION_MARK.search(text) is not None,
        Mark.ENDS_ASKING: bare_question or _LAST_QUESTION_MARK.search(text) is not None,
        Mark.FIRST_PERSON: not distinct.isdisjoint(lexicon.FIRST_PERSON),
        Mark.SECOND_PERSON: not distinct.isdisjoint(lexicon.SECOND_PERSON),
        Mark.TIME: not distinct.isdisjoint(lexicon.TIME_WORDS) or _CLOCK_OR_DATE.search(text) is not None,
        Mark.NUMBER: _DIGIT.search(text) is not None,
        Mark.NAME: _NAME.search(text) is not None,
        Mark.ASSISTANT: _is_an_assistants(record),
    }
    terms += [mark for mark, present in marks.items() if present]
    if not record.undated:
        days = {record.valid_from.date(), record.event_date or record.valid_from.date()}
        terms += sorted({found for day in days for found in (day_term(day), month_term(day))})
    return np.array(terms, np.uint32)


def day_term(day: date) -> int:
    return term(f"day {day.toordinal()}")


def month_term(day: date) -> int:
    return term(f"month {day.year} {day.month}")


def sparse_of(terms: Terms) -> tuple[list[int], list[float]]:
    """BM25's document side. The query brings the IDF, which is per user."""
    indices, counts = np.unique(terms[terms >= RESERVED], return_counts=True)
    damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * len(terms) / _TYPICAL_LENGTH)
    say = _ASSISTANT_SAY if Mark.ASSISTANT in terms else 1.0
    return indices.tolist(), (say * counts * (SATURATION + 1) / (counts + damping)).tolist()
