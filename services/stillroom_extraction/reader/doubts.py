"""Signs that a clause is a passing remark, or is unclear alone. With each, the heads must be surer of it.

A clause that gives no fact is still recalled as an episode, so little is lost by doubting it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from stillroom.heads.labels import Labels
from stillroom.model.memories import PERSONAL_TYPES
from stillroom_extraction.reader.lexicon import RELATIONS, TIMES
from stillroom_extraction.reader.parser import PLACEHOLDER, Word
from stillroom_extraction.reader.passages import speaks_of_self
from stillroom_extraction.reader.phrases import is_specific

_BARS = (0.0, 0.85, 0.97, 0.997, 1.1)
"""The least worth, by the weight of the doubts."""
_LIKELY, _SURE = 0.5, 0.9
_FINITE = ("VB", "VBP", "VBZ", "VBD", "VBN", "MD")
_WISH = re.compile(r"\b(?:I|we) (?:\w+ )?(?:want|need|would like|expect)\b|\bready\b", re.IGNORECASE)
_TENTATIVE = re.compile(
    r"\b(?:could(?! not)|would(?! (?:rather|not|never|love|like|prefer))|maybe|probably|we can)\b", re.IGNORECASE
)
_OF_THIS_CHAT = re.compile(r"\byour?\b|\bwe (?:\w+ )?(?:discussed|talked)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Occasion:
    at_work: bool
    """The turn follows a long reply."""
    asking: bool
    """It wants something of the assistant."""
    prompted: bool
    """It answers a question, which may be all that says what it is about."""
    in_a_project: bool
    """It belongs to a project, which says what "this repo" or "the budget" is."""

    def trusts(self, words: Sequence[Word], labels: Labels) -> bool:
        weight = self._passing(words, labels) + self._unclear(words, labels)
        weight -= max(labels["constraint"], labels["health"]) >= _LIKELY
        weight -= 2 * (labels["change"] >= _LIKELY) or (labels["done"] >= _LIKELY and _is_concrete(words))
        # Away from any work, little that people say of themselves is a passing remark.
        if self.asking or self.at_work or not speaks_of_self(" ".join(word.text for word in words)):
            weight = max(weight, labels.type not in PERSONAL_TYPES and labels["change"] < _SURE)
        else:
            weight = max(weight - 1, 0)
        return labels["vital"] >= _LIKELY or labels.worth >= _BARS[min(weight, len(_BARS) - 1)]

    def _passing(self, words: Sequence[Word], labels: Labels) -> int:
        text, busy = " ".join(word.text for word in words), self.asking or self.at_work
        of_work, vague = labels.type not in PERSONAL_TYPES, not _is_concrete(words)
        # A wish that comes with a request, or that is about a document, is the request itself.
        requests = (busy and max(labels["preference"], labels["todo"]) < _SURE) or labels.type == "project"
        return (
            of_work
            + 2 * (self.at_work and vague)
            + 2 * (requests and bool(_WISH.search(text)) and not any(word.is_number for word in words))
            + 2 * (busy and bool(_TENTATIVE.search(text)))
            + 2 * (of_work and bool(_OF_THIS_CHAT.search(text)))
        )

    def _unclear(self, words: Sequence[Word], labels: Labels) -> int:
        of_work, vague, busy = labels.type not in PERSONAL_TYPES, not _is_concrete(words), self.asking or self.at_work
        # "Being left-handed, …" tells of the speaker with no "I".
        own = speaks_of_self(" ".join(word.text for word in words)) or words[0].lower in ("being", "having")
        has_verb = any(word.dep == "ROOT" and word.tag in _FINITE for word in words)
        weight = (
            2 * (not own and busy)
            + (not own and vague and not busy)
            + (3 if of_work else 1) * (not _names_a_thing(words))
        )
        weight += 2 * (self.asking and not has_verb and (not own or words[0].tag in ("IN", "VBG")))
        if not of_work or self.in_a_project or any(PLACEHOLDER.match(word.text) for word in words):
            return weight
        subject = list(takewhile(lambda word: word.tag not in _FINITE, words))
        points = any(
            one.lower in ("this", "those") and one.tag == "DT" and _is_thing(two) for one, two in pairwise(words)
        )
        weight += 4 * (points and labels.type == "project")
        weight += 3 * (self.prompted and words[0].lower == "the" and not own and not is_specific(subject))
        return weight + 2 * (busy and vague and any(word.lower in ("the", "those") for word in words))


def _is_thing(word: Word) -> bool:
    return word.is_noun and word.lemma not in TIMES and not word.lower.endswith("thing")


def _names_a_thing(words: Sequence[Word]) -> bool:
    return any(_is_thing(word) or word.is_number or word.tag == "VBG" for word in words)


def _is_concrete(words: Sequence[Word]) -> bool:
    return is_specific(words) or any(word.lemma in RELATIONS for word in words)
