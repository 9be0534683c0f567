"""Sentences, clauses and key words, each with its place in the text."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from py_rust_stemmers import SnowballStemmer

from stillroom.recall import lexicon
from stillroom.recall.words import term, word_terms

Span = tuple[int, int]

_STEM_LETTERS = 6
"""So that "pregnant" and "pregnancy" are one word."""
_STEMMER = SnowballStemmer("english")
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|\d+(?:[,.]\d+)*|{_LETTER}(?:{_LETTER}|\d)*(?:['’]{_LETTER}+)?")
_SENTENCE_END = re.compile(r"(?<!\bDr)(?<!\bMr)(?<!\bMs)(?<!\bMrs)(?<!\bSt)[.!?…][\"'”)\]]?(?=\s)|[。！？\n]")
_CLAUSE_END = re.compile(
    r"""[,;:](?=\s)|[，；：—]|\s[-–](?=\s)
      | (?:(?<=\boff\sthe\srecord)|(?<=\bbetween\sus)|(?<=\bbetween\syou\sand\sme)|(?<=\bin\sconfidence))
        \s(?=(?:i|im|ive|we|my|our)\b)
      | \s(?=(?:but|because|although|anyway|btw)\s)
      | \s(?=(?:und\s(?:ich|wir|meine?)|et\s(?:je|j|nous|mon|ma)|y\s(?:yo|mi|me|tengo|soy|estoy|vivo)|pero|mais)\b)
      | \s(?=(?:since|cos|coz|bc|in\scase)\s(?:my|he|she|they|it|its|this)\b)
      | \s(?!and\si\s(?:are|were|both)\b)
        (?=(?:and|so|also|plus)\s(?:(?:i|im|ive|we|my|our|he|she|they|please|pls)\b|(?<!so\s)\w+ed\s\w))
      | \s(?=and\s(?:just|also|now|still|want|need|have|had|got|am|do|don['’]?t|can|has|is|was
        |(?:work|live|play|love|like|hate|own|keep)s?)\s)""",
    re.IGNORECASE | re.VERBOSE,
)
_DENIAL = re.compile(r"\b(?:not|no|never|cannot|(?:do|does|did|is|was|are|have|has|ca|wo)nt)\b|n['’]t\b", re.IGNORECASE)
_NAMED_SUBJECT = re.compile(r"\W*(?:(?:and|but|so|also) )?([A-Z][a-z]+)(?:['’]s| is| has| was| had| [a-z]+[^s\W]s)\b")
_FILLER = frozenset(
    """not no never dont doesnt didnt isnt wasnt cant wont id ill youre youve thats hes shes user users now today
    yesterday last next week month year ago recently currently still already really actually honestly anyway btw
    think got get bit lot like thing things stuff lol ok okay oh yeah yes please pls sorry thanks""".split()  # noqa: SIM905
)
_SAME_PERSON = {"mum": "mother", "mom": "mother", "dad": "father", "kid": "child", "children": "child"}
_PEOPLE = frozenset(
    """mother father parent brother sister son daughter child wife husband partner boyfriend girlfriend ex aunt uncle
    cousin niece nephew grandma grandpa grandmother grandfather friend boss manager colleague coworker neighbour
    neighbor roommate flatmate dog cat""".split()  # noqa: SIM905
)


class KeyWord(NamedTuple):
    start: int
    end: int
    key: int
    text: str


def sentences(text: str) -> list[Span]:
    return _pieces(text, _SENTENCE_END, (0, len(text)))


def clauses(text: str, within: Span | None = None) -> list[Span]:
    """Each has its conjunction and its closing mark, so that the others still read well without it."""
    spans = _pieces(text, _SENTENCE_END, within or (0, len(text)))
    return [clause for sentence in spans for clause in _pieces(text, _CLAUSE_END, sentence)]


def _pieces(text: str, ends: re.Pattern[str], within: Span) -> list[Span]:
    cuts = [within[0], *(match.end() for match in ends.finditer(text, *within)), within[1]]
    return [span for piece in pairwise(cuts) if (span := trimmed(text, piece))[0] < span[1]]


def trimmed(text: str, span: Span) -> Span:
    piece = text[span[0] : span[1]]
    start = span[0] + len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def key_words(text: str, within: Span | None = None) -> list[KeyWord]:
    """The words that carry meaning."""
    found = ((match.start(), match[1] or match[0]) for match in _WORD.finditer(text, *(within or (0, len(text)))))
    return [KeyWord(at, at + len(word), key, word) for at, word in found if (key := _key(word[:48]))]


def keys_of(text: str) -> set[int]:
    return {key for match in _WORD.finditer(text) if (key := _key((match[1] or match[0])[:48]))}


@lru_cache(maxsize=20_000)
def _key(word: str) -> int:
    word = word.casefold().replace("’", "'")
    if word[0].isdigit():
        return term(word.replace(",", ""))
    word = "" if word.endswith("n't") else word.partition("'")[0]
    if len(word) < 2 or word in lexicon.STOP_WORDS or word in _FILLER:
        return 0
    if not word.isascii():
        return word_terms(word)[0]
    word = _SAME_PERSON.get(word) or lexicon.IRREGULAR.get(word, word)
    return term(_STEMMER.stem_word(word)[:_STEM_LETTERS] if word.isalpha() else word)


def people_in(clause: str) -> set[int]:
    """Those whom a clause speaks of, beside its speaker: by their relation, or by a name that opens it."""
    named = _NAMED_SUBJECT.match(clause)
    people = keys_of(named[1]) if named else set()
    for word in key_words(clause):
        plain = re.split("['’]", word.text.casefold())[0].removesuffix("s")
        if plain in _PEOPLE or plain in _SAME_PERSON or word.text.casefold() in _PEOPLE:
            people.add(word.key)
    return people


def denies(clause: str) -> bool:
    return bool(_DENIAL.search(clause))


def merged(text: str, spans: Iterable[Span]) -> list[Span]:
    """In order, with those joined that only white space parts."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and not text[joined[-1][1] : start].strip():
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined


def outside(within: Span, spans: Iterable[Span]) -> list[Span]:
    """The stretches before, between and after those of the ordered spans that touch `within`. Some may be empty."""
    left, (at, limit) = [], within
    for start, end in spans:
        if start < limit and end > at:
            left.append((at, max(at, start)))
            at = min(end, limit)
    return [*left, (at, limit)]
