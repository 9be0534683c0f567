"""Words in any script, and their stems."""

import re
import unicodedata
import zlib
from functools import cache, lru_cache
from typing import Any

import regex
from py_rust_stemmers import SnowballStemmer

from stillroom.recall import lexicon

RESERVED = 64
"""Terms below this are marks (see `terms.Mark`), never hashes."""

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_WORD = regex.compile(rf"(?V1)[[{_UNSPACED}]--\p{{P}}]+|[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}\ufe0f]]+")
_IS_UNSPACED = regex.compile(rf"[{_UNSPACED}]")
_HAN = regex.compile(r"\p{Han}")
_SCRIPT = regex.compile(r"(?P<russian>\p{Cyrillic})|(?P<greek>\p{Greek})|(?P<arabic>\p{Arabic})|(?P<tamil>\p{Tamil})")
_ACCENT = re.compile("[\u0300-\u036f]")
_MANY_MARKS = regex.compile(r"[\p{M}\uff9e\uff9f]{30}")
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th)")
_PHRASES = "|".join(sorted(lexicon.SMALL_TALK_PHRASES, key=len, reverse=True)).replace("'", "'?")
_PHRASE = re.compile(rf"\b(?:{_PHRASES})\b")
_LONGEST_WORD = 48
_LONGEST_SMALL_TALK = 200


def words_of(text: str) -> list[str]:
    """Lower-case words. A run of a script that has no spaces counts as one."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return _WORD.findall(normal_form(text).casefold())


def normal_form(text: str) -> str:
    """NFKC. It sorts each run of combining marks in quadratic time, so a grapheme joiner breaks up the long ones."""
    return text if text.isascii() else unicodedata.normalize("NFKC", _MANY_MARKS.sub("\\g<0>\u034f", text))


def term(text: str) -> int:
    return max(zlib.crc32(text.encode(errors="replace")), RESERVED)


def word_terms(word: str, language: str = "english") -> tuple[int, ...]:
    """What one word is matched by: nothing for a stop word, character pairs where words are not spaced, else a stem."""
    return _cached_terms(word, language) if len(word) <= _LONGEST_WORD else _terms(word, language)


def _terms(word: str, language: str) -> tuple[int, ...]:
    if word in lexicon.STOP_WORDS:
        return ()
    if _IS_UNSPACED.match(word):
        pairs = [word[at : at + 2] for at in range(max(len(word) - 1, 1))]
        # One Han character is often a whole word.
        return tuple(map(term, pairs + (_HAN.findall(word) if len(word) > 1 else [])))
    if ordinal := _ORDINAL.fullmatch(word):
        return (term(ordinal[1]),)
    if script := _SCRIPT.match(word):
        language = script.lastgroup or language
    stem = _stemmer(language).stem_word(lexicon.IRREGULAR.get(word, word)[:_LONGEST_WORD])
    return (term(_ACCENT.sub("", unicodedata.normalize("NFD", stem))),)


_cached_terms = lru_cache(maxsize=20_000)(_terms)


@cache
def _stemmer(language: str) -> Any:
    return SnowballStemmer(language)


def language_of(words: set[str]) -> str:
    """English, unless another language's function words are more frequent than its own."""
    best, most = "english", len(words & lexicon.STOP_WORDS) / 2
    for language, signs in lexicon.LANGUAGE_SIGNS.items():
        if (count := len(words & signs)) > most:
            best, most = language, count
    return best


def is_small_talk(text: str) -> bool:
    """Whether a text is no more than greetings, thanks, acknowledgements and punctuation."""
    text = text.strip()
    if len(text) > _LONGEST_SMALL_TALK:
        return not any(map(str.isalnum, text))
    words = set(words_of(_PHRASE.sub(" ok ", text.lower().replace("’", "'"))))
    # People draw the last letter out, as in "heyyy".
    rest = {word for word in words - lexicon.SMALL_TALK if word.rstrip(word[-1]) + word[-1] not in lexicon.SMALL_TALK}
    return not rest or (rest != words and rest <= lexicon.SMALL_TALK_PADDING)
