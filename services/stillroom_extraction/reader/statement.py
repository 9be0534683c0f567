"""A parsed clause as subject, verb, tense, negation and the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import dropwhile, takewhile
from typing import Literal

from stillroom_extraction.reader.dates import When
from stillroom_extraction.reader.lexicon import RELATIONS, words
from stillroom_extraction.reader.parser import Word
from stillroom_extraction.reader.phrases import leading

Tense = Literal["present", "ongoing", "perfect", "past", "former", "future", "can", "would", "must"]

BE = words("am is are was were be been being")
ADVERBS = words("not never also just really still now currently always no longer both all absolutely recently")
_PARTICLES = words("give_up take_up pick_up cut_out grow_up set_up sign_up wake_up get_up work_out pass_away give_away")
_FOR_A_SPELL = re.compile(
    r"\bfor (?:\w+ ){1,3}(?:hour|day|night|week|weekend|fortnight|month|summer|winter|semester|while|bit)s?\b(?! now)"
    r"|\bfor (?:lent|ramadan)\b|\b(?:until|till|temporarily|briefly)\b"
)
_AN_HOUR = re.compile(
    r"\b(?:at|around|before|after) (?:\d\d?(?::\d\d| ?[ap]\.?m\b)|noon|lunch)|\bat \d\b|\bfor lunch\b"
    r"|\b(?:early|late)(?:$| (?:today|yesterday|tomorrow|again))"
)
_FROM_THEN_ON = words("since from starting beginning effective come as")


@dataclass(frozen=True)
class Statement:
    subject: Sequence[Word]
    group: Sequence[Word]
    """From the first auxiliary or adverb to the main verb."""
    rest: Sequence[Word]
    tense: Tense
    today: date | None
    when: When | None = None
    corrects: bool = False
    """Its sentence says that something was wrong before."""
    besides: bool = False
    """Its sentence ends in "too" or the like."""
    alone: bool = True
    """Otherwise its clause tells other things too, and the heads' topics may be theirs."""

    @cached_property
    def verb(self) -> str:
        """The main verb's lemma, with its particle where that changes the sense."""
        main = self.group[-1]
        lemma = "be" if main.lower in BE else main.lemma
        if main.lower == "got" and any(word.lower in ("have", "has") for word in self.group):
            return "have"
        phrasal = f"{lemma} {self.rest[0].lower}" if self.rest else ""
        return phrasal if phrasal in _PARTICLES else lemma

    @cached_property
    def body(self) -> list[Word]:
        """The rest, without the verb's particle and the date."""
        rest = self.rest[1:] if " " in self.verb else self.rest
        dated = [self.is_date(word) for word in rest] + [False]
        for at in reversed(range(len(rest))):
            dated[at] |= dated[at + 1] and rest[at].lower in {"on", "in", "by", "the", "of", *_FROM_THEN_ON}
        return [word for at, word in enumerate(rest) if not dated[at]]

    @cached_property
    def said(self) -> frozenset[str]:
        return frozenset(word.lower for word in (*self.group, *self.rest))

    def says(self, *any_of: str) -> bool:
        return not self.said.isdisjoint(any_of)

    @cached_property
    def thing(self) -> list[Word]:
        """The verb's object, if it has one."""
        return leading(self.body)

    @cached_property
    def complement(self) -> list[Word]:
        """What the subject is said to be."""
        return leading(list(dropwhile(lambda word: word.tag == "RB" or word.lower in ADVERBS, self.body)))

    @property
    def day(self) -> date | None:
        return self.when.day if self.when else None

    @property
    def happened(self) -> bool:
        return self.tense in ("past", "perfect")

    @property
    def is_ahead(self) -> bool:
        """Whether it is dated on a day still to come."""
        return self.day is not None and self.today is not None and self.day > self.today

    @property
    def is_news(self) -> bool:
        """Whether it happened lately or is fixed for a day. A move of years ago says nothing of where one is now."""
        old = self.says("when", "once") or bool(self.day and self.today and self.today.year - self.day.year > 2)
        fixed = self.is_ahead and self.tense in ("present", "ongoing", "future")
        return (self.happened or fixed) and not self.negated and not old

    @property
    def is_passing(self) -> bool:
        """Whether it is said of a limited time, and so leaves alone what holds as a rule."""
        if _FOR_A_SPELL.search(self._words):
            return not (self.negated and self.tense == "perfect") and not self.says("been", "lived", "worked")
        begins = self.verb in ("move", "relocate", "start", "begin", "join", "leave", "retire", "switch")
        lasting = self.changed or begins or self.says(*_FROM_THEN_ON)
        return self.when is not None and not self.happened and self.tense != "former" and not lasting

    @property
    def names_an_hour(self) -> bool:
        return bool(_AN_HOUR.search(self._words))

    @property
    def _words(self) -> str:
        return " ".join(word.lower for word in self.rest)

    @property
    def negated(self) -> bool:
        lead = takewhile(lambda word: word.tag == "RB" or word.lower in ADVERBS, self.rest if self.verb == "be" else ())
        denied = any(word.lower in ("not", "never", "longer") for word in (*self.group, *lead))
        return denied or (bool(self.rest) and self.rest[0].lower == "no")

    @property
    def holds(self) -> bool:
        """Whether it tells how things are. "I was vegan" does not, and "I was never vegan" does."""
        if self.happened:
            return self.says("never") or (self.tense == "perfect" and self.says("for", "since", "always"))
        return self.tense in ("present", "ongoing") or (self.tense == "future" and self.is_ahead)

    @property
    def changed(self) -> bool:
        """Whether it says that things were otherwise before."""
        marked = self.says("now", "nowadays", "anymore", "longer", "instead") or self.corrects
        return (marked or {"these", "days"} <= self.said or {"any", "more"} <= self.said) and not self.adds

    @property
    def adds(self) -> bool:
        return self.besides or self.says("also", "another", "additionally")

    @property
    def own(self) -> bool:
        return self.subject[0].lower in ("i", "we")

    @cached_property
    def relation(self) -> Word | None:
        """The word that makes the subject a person or pet of the speaker's."""
        named = [word for word in self.subject if not word.is_name] if self.subject[0].lower in ("my", "our") else []
        if len(named) > 2 and named[-2].lower in RELATIONS and named[-1].tag == "NNP":  # a name with no capital
            named.pop()
        return next((word for word in named[-1:] if word.lemma in RELATIONS or word.lower in RELATIONS), None)

    def is_date(self, word: Word) -> bool:
        return self.when is not None and self.when.start <= word.start < self.when.end
