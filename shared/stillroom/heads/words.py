"""The words that the heads see beside a text's vector, which says little of person, tense, negation or asking."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from stillroom.recall.words import language_of, word_terms

_TOKEN = re.compile(r"[^\W\d_]+|\d+|[?!:$£€]")
_LETTERS = re.compile(r"[^\W\d_]+")
_READ_CHARACTERS = 600
_EVERYDAY, _FREQUENT, _COMMON, _WEIGHED = 1000, 25, 6, 6
"""In how many training sentences a word stands at least."""


def _plain(text: str) -> str:
    return text[:_READ_CHARACTERS].casefold().replace("'", "").replace("’", "")


def _parts(text: str) -> set[str]:
    """The words, the beginnings and endings of the longer ones, and each pair of neighbours, with the text's ends."""
    tokens = ["0" if token.isdigit() else token for token in _TOKEN.findall(_plain(text))]
    affixes = (affix for token in tokens if len(token) > 4 for affix in (f"{token[:4]}-", f"-{token[-3:]}"))
    return {*tokens, *affixes, *map(" ".join, pairwise(["<", *tokens, ">"]))}


@dataclass(frozen=True)
class Vocabulary:
    """Everyday English, as the training sentences show it."""

    counts: dict[str, int]
    places: dict[str, int]
    """The parts of text that the networks have a weight for, each with its row."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        counts = Counter(word for text in texts for word in set(_LETTERS.findall(_plain(text))))
        parts = Counter(part for text in texts for part in _parts(text))
        weighed = sorted(part for part, count in parts.items() if count >= _WEIGHED)
        return cls(dict(counts), {part: place for place, part in enumerate(weighed)})

    def bag(self, text: str) -> list[int]:
        return sorted(self.places[part] for part in _parts(text) if part in self.places)

    def is_common(self, word: str) -> bool:
        return self.counts.get(_plain(word), 0) >= _COMMON

    def rarity(self, terms: NDArray[np.uint32]) -> NDArray[np.float32]:
        """For each term of the index: 1 if no training sentence has it, down to 0 for an everyday word."""
        known, rarities = self._rarities
        at = known.searchsorted(terms)
        return np.where(known.take(at, mode="clip") == terms, rarities.take(at, mode="clip"), 1)

    @cached_property
    def _rarities(self) -> tuple[NDArray[np.uint32], NDArray[np.float32]]:
        counts: Counter[int] = Counter()
        for word, count in self.counts.items():
            if count >= _WEIGHED:
                counts.update(dict.fromkeys(word_terms(word), count))
        terms, totals = np.array(sorted(counts.items())).T
        rarities = 1 - np.log(totals / _WEIGHED) / np.log(_EVERYDAY / _WEIGHED)
        return terms.astype(np.uint32), np.maximum(rarities, 0).astype(np.float32)

    def is_foreign(self, text: str) -> bool:
        """Whether a text is in another language. A few names or technical words alone are not."""
        words = _LETTERS.findall(_plain(text))
        letters = sum(map(len, words))
        if 2 * sum(len(word) for word in words if max(word) > "ɏ") > letters:  # not in the Latin script
            return True
        counts = [self.counts.get(word, 0) for word in words if len(word) > 2]
        known = sum(count > 0 for count in counts) + sum(count >= _FREQUENT for count in counts)
        known += words[:1] in (["i"], ["my"], ["we"])  # "I sell antique mirrors" has few everyday words
        least = 0.45 if language_of(set(words)) == "english" else 0.9
        return len(words) >= 4 and len(counts) >= 3 and known < least * len(counts)
