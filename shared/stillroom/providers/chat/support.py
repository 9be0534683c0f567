"""Whether what a model wrote is borne out by what it read. A check of words, not of meaning."""

import re
from collections.abc import Iterable
from typing import Literal

from py_rust_stemmers import SnowballStemmer

from stillroom.recall.words import normal_form

Lack = Literal["number", "name", "overlap"]

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")
_SCALED = re.compile(r"(?<!\d)(\d+(?:\.\d+)?) ?(k|thousand|m|million)\b")
_SENTENCE_START = re.compile(r"(?:\A|[.!?:\n])[\s\"'“‘(*-]{0,8}\Z")
_STEMMER = SnowballStemmer("english")

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = (
    {word: count for count, word in enumerate(f"{_UNITS} seventeen eighteen nineteen".split())}
    | {word: 20 + 10 * count for count, word in enumerate(_TENS.split())}
    | {"dozen": 12, "hundred": 100, "thousand": 1000, "twice": 2}
)
_COMPOUND = re.compile(rf"\b({_TENS.replace(' ', '|')})[ -](one|two|three|four|five|six|seven|eight|nine)\b")

# Grammar, and the words with which any report of speech is framed: neither is evidence for or against.
_FRAME_WORDS = """
    a an the and or but so of in on at to for from by with without about as into over than then that this these those
    it its is are was were be been being am has have had having do does did will would can could should may might must
    i me my we us our you your he him his she her they them their who whom whose which what when where while because
    not no never any longer now also very there s t d m ll re ve don doesn didn isn one after before up out
    user assistant speaker says said asks asked mentioned discussed named called currently
"""
_FRAME = frozenset(_FRAME_WORDS.split())


class SourceWords:
    """The words and numbers of some texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._text = normal_form("\n".join(texts)).casefold()
        self.stems = {_STEMMER.stem_word(word) for word in set(_WORD.findall(self._text))}
        self._numbers = _numbers(self._text) | _implied_numbers(self._text)

    def lack(self, statement: str, least_overlap: float = 0.4) -> Lack | None:
        """What the statement has that the evidence does not, or None."""
        return self.lacks_detail(statement) or ("overlap" if self.overlap(statement) < least_overlap else None)

    def lacks_detail(self, statement: str) -> Lack | None:
        if not _numbers(normal_form(statement).casefold()) <= self._numbers:
            return "number"
        return None if all(self._has(name) for name in _names(normal_form(statement))) else "name"

    def overlap(self, statement: str) -> float:
        """The share of the statement's meaningful words that the evidence has."""
        words = content_words(statement)
        return len(words & self.stems) / len(words) if words else 0.0

    def says(self, phrase: str) -> bool:
        """Whether the evidence has these very words, in any case."""
        return normal_form(phrase).casefold() in self._text

    def _has(self, word: str) -> bool:
        return _STEMMER.stem_word(word.casefold()) in self.stems


def content_words(text: str) -> set[str]:
    return {_STEMMER.stem_word(word) for word in _WORD.findall(normal_form(text).casefold()) if word not in _FRAME}


def _names(text: str) -> list[str]:
    """Capitalised words. One that opens a sentence counts only as a possessor, or before a verb such as "is"."""
    return [
        word[0]
        for word in _WORD.finditer(text)
        if word[0].lower() != word[0]
        and word[0].casefold() not in _FRAME
        and (
            not _SENTENCE_START.search(text[max(word.start() - 8, 0) : word.start()])
            or text.startswith(("'s ", "’s ", " is ", " has ", " was "), word.end())
        )
    ]


def _numbers(text: str) -> set[str]:
    text = _COMPOUND.sub(lambda both: f" {_NUMBER_WORDS[both[1]] + _NUMBER_WORDS[both[2]]} ", text)
    digits = {number.lstrip("0") or "0" for number in _NUMBER.findall(_THOUSANDS.sub("", text))}
    # "One" is more often a pronoun than a count.
    return digits | {
        str(_NUMBER_WORDS[word]) for word in _WORD.findall(text) if word in _NUMBER_WORDS and word != "one"
    }


def _implied_numbers(text: str) -> set[str]:
    """Other ways to write the numbers that a text has."""
    scaled = {f"{float(n) * (1e3 if unit[0] in 'kt' else 1e6):.0f}" for n, unit in _SCALED.findall(text)}
    return scaled | ({"1"} if re.search(r"\b(?:one|once|an?)\b", text) else set())
