"""What a clause says, and whether another clause repeats or echoes it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from stillroom.heads.words import Vocabulary
from stillroom.model.withholdings import Gist
from stillroom.remember.withholding.clauses import KeyWord, Span, denies, key_words, people_in

_SHARE_IN_A_REPEAT = 0.6
_SPEAKER = re.compile(r"\b(?:i|im|ive|me|my|we|our)\b", re.IGNORECASE)
_I = re.compile(r"\b(?:i|im|ive)\b", re.IGNORECASE)
_LISTENER = re.compile(r"\b(?:you|your|youre|youve|u|ur)\b", re.IGNORECASE)
_SOMEONE_ELSE = re.compile(r"\W*(?:(?:and|but|so) )?(?:he|she|hes|shes|his|her|they|their)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Clause:
    span: Span
    text: str
    words: Sequence[KeyWord]
    keys: frozenset[int]

    @classmethod
    def at(cls, text: str, span: Span) -> Self:
        words = key_words(text, span)
        return cls(span, text[span[0] : span[1]], words, frozenset(word.key for word in words))

    @property
    def of_speaker(self) -> bool:
        return bool(_SPEAKER.search(self.text))

    def places_of(self, keys: Collection[int]) -> list[Span]:
        """Where these words stand, or the whole clause if none are given."""
        return [(word.start, word.end) for word in self.words if word.key in keys] if keys else [self.span]


def gist_of(
    clause: Clause, vocabulary: Vocabulary, only: Collection[int] = (), value: Collection[int] = ()
) -> Gist | None:
    """`only` narrows it to some of the clause's words, and `value` names those that alone are to be withheld."""
    words = [word for word in clause.words if not only or word.key in only]
    people = people_in(clause.text)
    able = [word for word in words if (word.key in value if value else word.key not in people and _may_tell(word))]
    if not words:
        return None
    telling = [word for word in able if not vocabulary.is_common(word.text) or is_name(word, clause)]
    rarest = sorted(able, key=lambda word: vocabulary.counts.get(word.text.casefold(), 0))[:1]
    return Gist(
        words=sorted({word.key for word in words}),
        telling=sorted({word.key for word in telling or rarest}),
        value=sorted(value),
        numbers=sorted(_numbers(words)),
        people=sorted(people),
        denies=denies(clause.text),
    )


def _numbers(words: Sequence[KeyWord]) -> set[int]:
    return {word.key for word in words if word.text[0].isdigit()}


def has_another_number(clause: Clause, gist: Gist) -> bool:
    """ "I take 5 mg of warfarin" has most words of "I take 3 mg of warfarin", and says something else."""
    numbers = _numbers(clause.words)
    return bool(numbers.difference(gist.numbers) and set(gist.numbers) - numbers)


def _may_tell(word: KeyWord) -> bool:
    return len(word.text) > (1 if word.text[0].isdigit() else 2)


def is_name(word: KeyWord, clause: Clause) -> bool:
    return word.text[0].isupper() and word.start > clause.span[0]


def is_fragment(clause: Clause) -> bool:
    """Whether it says too little to be known again elsewhere, as "awkward" or "feel sick" after a statement."""
    named = any(is_name(word, clause) or word.text[0].isdigit() for word in clause.words)
    return len(clause.text.split()) <= 2 and not named and not clause.of_speaker


def repeats(clause: Clause, gist: Gist, *, by_assistant: bool = False) -> bool:
    """Whether it says the same of the same person."""
    if len(clause.keys.intersection(gist.words)) < _SHARE_IN_A_REPEAT * len(gist.words):
        return False
    if len(clause.keys.intersection(gist.telling)) < _SHARE_IN_A_REPEAT * len(gist.telling):
        return False
    if gist.people is None:
        return True
    return denies(clause.text) == gist.denies and same_person(clause, gist, by_assistant=by_assistant)


def same_person(clause: Clause, gist: Gist, *, by_assistant: bool = False) -> bool:
    people, of_user = people_in(clause.text), bool((_LISTENER if by_assistant else _SPEAKER).search(clause.text))
    if gist.people:
        return bool(people.intersection(gist.words)) if people else not of_user
    if people.difference(gist.words) and not by_assistant and _speaker_is_nearest(clause, gist, people):
        return True
    if people.difference(gist.words) or _SOMEONE_ELSE.match(clause.text):
        return False
    # An assistant that does not address the user speaks of the world, unless it says much the same at length.
    return of_user or not by_assistant or len(gist.words) > 2


def _speaker_is_nearest(clause: Clause, gist: Gist, people: Collection[int]) -> bool:
    """True of "I told my boss I'm pregnant", and not of "I think my sister is pregnant"."""
    last = max((word.start for word in clause.words if word.key in gist.words), default=0)
    other = max((word.start for word in clause.words if word.key in people and word.start < last), default=-1)
    mine = any(other < clause.span[0] + match.start() < last for match in _I.finditer(clause.text))
    # In "I have a diabetic cat" the word is the cat's.
    return mine and not any(word.key in people and word.start == one.end + 1 for one, word in pairwise(clause.words))


def echoes(clause: Clause, gist: Gist) -> bool:
    """Whether an assistant that has just heard the statement gives it away, in whatever form."""
    people, shared = people_in(clause.text), clause.keys.intersection(gist.words)
    if gist.people is not None and people and not people.intersection(gist.words) and shared != set(gist.words):
        return False
    if gist.people and people and not people.intersection(gist.words):
        return False
    return bool(shared.intersection(gist.telling)) or len(shared) >= max(2, _SHARE_IN_A_REPEAT * len(gist.words))
