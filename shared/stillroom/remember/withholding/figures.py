"""Figures by their value, however they are written: "18,400", "18.4k", "eighteen thousand four hundred"."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from stillroom.remember.withholding.clauses import Span

_UNITS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen""".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_SMALL = {word: n for n, word in enumerate(_UNITS, 1)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_SCALES = {"k": 1000, "grand": 1000, "thousand": 1000, "万": 10_000, "million": 1_000_000}
_NUMBER_WORD = rf"(?:{'|'.join([*_SMALL, 'hundred', 'thousand', 'grand', 'million'])})\b"
_FIGURE = re.compile(
    rf"""(?<![\d.,])(?P<whole>\d{{1,3}}(?:[,.'’\ \u00a0\u202f]\d{{3}}(?!\d)){{1,4}}|\d{{1,15}})(?!\d)
        (?:[.,](?P<part>\d{{1,2}})(?!\d))?(?:\ ?(?P<scale>万|(?:k|grand|thousand|million)\b))?
      | \b{_NUMBER_WORD}(?:(?:[ -]|(?<=[dn])\ and\ ){_NUMBER_WORD}){{1,8}}""",
    re.IGNORECASE | re.VERBOSE,
)


class Figure(NamedTuple):
    span: Span
    value: Decimal

    @property
    def is_exact(self) -> bool:
        """Whether it would hardly turn up by chance, as a round sum would."""
        return self.value >= 1000 and len(self.value.normalize().as_tuple().digits) >= 3


def figures_in(text: str, within: Span | None = None) -> Iterator[Figure]:
    """Years and numbers under a hundred are left out: they tell nothing alone."""
    for match in _FIGURE.finditer(text, *(within or (0, len(text)))):
        if match["whole"]:
            digits = re.sub(r"\D", "", match["whole"])
            value = Decimal(f"{digits}.{match['part'] or 0}") * _SCALES.get((match["scale"] or "").casefold(), 1)
        else:
            value = Decimal(_spelled(match[0]))
        if value >= 100 and not re.fullmatch(r"(?:19|20)\d\d", match[0]):
            yield Figure(match.span(), value)


def _spelled(words: str) -> int:
    total = group = 0
    for word in re.findall(r"\w+", words.casefold()):
        if word in _SCALES:
            total, group = total + max(group, 1) * _SCALES[word], 0
        else:
            group = max(group, 1) * 100 if word == "hundred" else group + _SMALL.get(word, 0)
    return total + group
