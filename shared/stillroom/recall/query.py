"""What a query asks for: its words, whom it is about, and when."""

import math
import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache

from stillroom.recall import lexicon
from stillroom.recall.periods import Period, periods_in
from stillroom.recall.stats import Stats
from stillroom.recall.terms import LANGUAGE_MARKS, day_term, month_term
from stillroom.recall.words import word_terms, words_of

MOST_TERMS = 24
_HEAD, _TAIL = 1000, 1000
_ASKS_TIME = re.compile(r"\b(?:when|how long|(?:what|which) (?:time|date|day|month|year))\b", re.IGNORECASE)
_ASKS_NUMBER = re.compile(r"\bhow (?:many|much|old|long|often)\b", re.IGNORECASE)
_ASKS_NAME = re.compile(r"\b(?:where|who|which|name[ds]?|called)\b", re.IGNORECASE)
_ASKS_ASSISTANT = re.compile(
    r"\b(?:(?:did|had|have) you|you(?:'ve| had| have)? (?:\w+ed|said|told|gave|wrote|made|sent)|your"
    r"|summar\w+|recap|overview)\b",
    re.IGNORECASE,
)
_ASKS_PAST = re.compile(
    r"\b(?:did|was|were|used to|before|previous(?:ly)?|former(?:ly)?|earlier|original(?:ly)?|ever|history)\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"(\w+)(?:['’]s\b)? ?")
_SHORTEST_NICKNAME = 3
_TOLD_WITHIN = timedelta(7)


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    """Its start and end, if it was very long."""
    embed_text: str
    terms: list[int]
    idf: list[float]
    holders: list[int]
    """How many of the user's memories hold each term."""
    unmatched: float
    """The IDF of its words that no memory holds."""
    speakers: tuple[str, ...]
    """The speakers that it names, in order."""
    periods: list[Period]
    period_terms: dict[int, float]
    asks_time: bool
    asks_number: bool
    asks_name: bool
    asks_assistant: bool
    """It refers to something that the assistant said, or to a discussion as a whole."""
    asks_past: bool
    """It is about how things were, so an outdated memory may be the answer."""

    @property
    def sparse(self) -> tuple[list[int], list[float]]:
        weights = self.period_terms | dict(zip(self.terms, self.idf, strict=True))
        return list(weights), list(weights.values())


def _ends(text: str) -> str:
    """Around a long paste, the request stands at one end or the other."""
    return text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]}\n{text[-_TAIL:]}"


def embed_text_of(text: str, stats: Stats | None) -> str:
    """A query's `embed_text` alone, which is quick to find, so that embedding can start first."""
    text = _ends(text)
    speakers, nameless = _without_speakers(text, stats) if stats else ((), text)
    return nameless if speakers and words_of(nameless) else text


def parse_query(text: str, stats: Stats | None, now: datetime) -> Query:
    """Only the date of `now` matters, and only to words such as "yesterday"."""
    stats, text = stats or Stats(), _ends(text)
    speakers, nameless = _without_speakers(text, stats)
    words = list(dict.fromkeys(words_of(nameless)))
    held, unmatched = _held(words, stats)
    if not held and speakers:
        held, _ = _held(words_of(text), stats)
    periods = periods_in(text, now.date(), lambda day: stats.holders([month_term(day)])[0] > 0)
    return Query(
        text=text,
        embed_text=nameless if words else text,
        terms=[term for _, term in held],
        idf=[_idf(count, stats) for count, term in held],
        holders=[count for count, _ in held],
        unmatched=unmatched,
        speakers=speakers,
        periods=periods,
        period_terms=_period_terms(periods, stats),
        asks_time=_ASKS_TIME.search(text) is not None,
        asks_number=_ASKS_NUMBER.search(text) is not None,
        asks_name=_ASKS_NAME.search(text) is not None,
        asks_assistant=_ASKS_ASSISTANT.search(text) is not None,
        asks_past=_ASKS_PAST.search(text) is not None,
    )


def _idf(holders: int, stats: Stats) -> float:
    # Two memories more than there are, so that a word in all of a tiny corpus still counts.
    return math.log(1 + (max(stats.count - holders, 0) + 2.5) / (holders + 0.5))


def _held(words: list[str], stats: Stats) -> tuple[list[tuple[int, int]], float]:
    """The rarest terms that some memory holds, each after its count of holders, and the IDF of those that none does."""
    terms = list(dict.fromkeys(term for word in words for term in word_terms(word)))
    counts = stats.holders([*LANGUAGE_MARKS.values(), *terms])
    holders = dict(zip(terms, counts[len(LANGUAGE_MARKS) :], strict=True))
    unmatched = sum(not count for count in holders.values()) * _idf(0, stats) if stats.count else 0.0
    for language, count in zip(LANGUAGE_MARKS, counts, strict=False):
        if count:
            stems = [term for word in words for term in word_terms(word, language)]
            holders |= zip(stems, stats.holders(stems), strict=True)
    held = sorted((count, term) for term, count in holders.items() if count or not stats.count)[:MOST_TERMS]
    return held, unmatched


def _period_terms(periods: list[Period], stats: Stats) -> dict[int, float]:
    terms = []
    for first, last in periods:
        if (last - first).days < 28:
            days = range(first.toordinal(), (last + _TOLD_WITHIN).toordinal() + 1)
            terms += [day_term(date.fromordinal(day)) for day in days]
        else:
            terms += [month_term(first + timedelta(days)) for days in range(0, min((last - first).days, 366), 28)]
    if not terms:
        return {}
    return {term: _idf(count, stats) for term, count in zip(terms, stats.holders(terms), strict=True) if count}


def _without_speakers(text: str, stats: Stats) -> tuple[tuple[str, ...], str]:
    """People say "I", not their own name, so a name in a query picks a speaker and is no word to match."""
    if len(stats.speakers) < 2:
        return (), text
    names = _names(tuple(sorted(stats.speakers)))
    found: dict[str, None] = {}

    def drop(match: re.Match[str]) -> str:
        word = match[1].casefold()
        if named := names.get(word):
            found.update(dict.fromkeys(named))
            return ""
        # "Sam" may be Samira, or somebody else: it picks her and stays a word.
        if match[1].istitle() and len(word) >= _SHORTEST_NICKNAME and word not in lexicon.STOP_WORDS:
            found.update((speaker, None) for name in names if name.startswith(word) for speaker in names[name])
        return match[0]

    nameless = _WORD.sub(drop, text)
    return tuple(found), nameless


@lru_cache(maxsize=256)
def _names(speakers: tuple[str, ...]) -> dict[str, list[str]]:
    """The speakers by each part of their names."""
    names: dict[str, list[str]] = {}
    for speaker in speakers:
        for part in words_of(speaker):
            if len(part) > 1 and part not in lexicon.STOP_WORDS:
                names.setdefault(part, []).append(speaker)
    return names
