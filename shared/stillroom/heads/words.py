"""The words that the heads see beside a text's vector, which says little of person, tense, negation or asking."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

BUCKETS = 8192

_TOKEN = re.compile(r"[^\W\d_]+|\d+|[?!:$£€]")
_LETTERS = re.compile(r"[^\W\d_]+")
_READ_CHARACTERS = 600
_FREQUENT, _COMMON = 25, 6
"""In how many training sentences a word stands at least."""


def _plain(text: str) -> str:
    return text[:_READ_CHARACTERS].casefold().replace("'", "").replace("’", "")


def buckets_of(text: str) -> list[int]:
    """Hashes of the words and of each pair of neighbours, the text's two ends included."""
    tokens = ["0" if token.isdigit() else token for token in _TOKEN.findall(_plain(text))]
    parts = {*tokens, *map(" ".join, pairwise(["<", *tokens, ">"]))}
    return sorted({zlib.crc32(part.encode(errors="replace")) % BUCKETS for part in parts})


@dataclass(frozen=True)
class Vocabulary:
    """Everyday English, as the training sentences show it."""

    counts: dict[str, int]

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        return cls(dict(Counter(word for text in texts for word in set(_LETTERS.findall(_plain(text))))))

    def is_common(self, word: str) -> bool:
        return self.counts.get(_plain(word), 0) >= _COMMON

    def is_foreign(self, text: str) -> bool:
        """Whether a text is in another language. A few names or technical words alone are not."""
        words = _LETTERS.findall(_plain(text))
        letters = sum(map(len, words))
        if 2 * sum(len(word) for word in words if max(word) > "ɏ") > letters:  # not in the Latin script
            return True
        counts = [self.counts.get(word, 0) for word in words if len(word) > 2]
        known = sum(count > 0 for count in counts) + sum(count >= _FREQUENT for count in counts)
        return len(words) >= 4 and len(counts) >= 3 and known < 0.45 * len(counts)
