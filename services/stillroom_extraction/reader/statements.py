"""A parsed clause as subject, verb, tense, negation and the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, takewhile
from typing import Literal

from stillroom_extraction.reader.candidates import SHORT_MESSAGE, Candidate
from stillroom_extraction.reader.dates import When
from stillroom_extraction.reader.lexicon import RELATIONS, words
from stillroom_extraction.reader.parser import Word
from stillroom_extraction.reader.phrases import is_specific, leading, substance

Tense = Literal["present", "ongoing", "perfect", "past", "former", "future", "can", "would", "must"]

BE = words("am is are was were be been being")
ADVERBS = words("not never also just really still now currently always no longer both all absolutely recently")
_CHANGE = words("now nowadays anymore longer instead")
_PARTICLES = words("give_up take_up pick_up cut_out grow_up set_up sign_up wake_up get_up work_out pass_away give_away")
_FOR_A_SPELL = re.compile(
    r"\bfor (?:\w+ ){1,3}(?:hour|day|night|week|weekend|fortnight|month|summer|winter|semester|while|bit)s?\b(?! now)"
    r"|\bfor (?:lent|ramadan)\b"
)
_AN_HOUR = re.compile(
    r"\b(?:at|around|before|after) (?:\d\d?(?::\d\d| ?[ap]\.?m\b)|noon|lunch)|\bat \d\b|\bfor lunch\b"
    r"|\b(?:early|late)(?:$| (?:today|yesterday|again))"
)


@dataclass(frozen=True)
class Statement:
    source: Candidate
    subject: Sequence[Word]
    group: Sequence[Word]
    """From the first auxiliary or adverb to the main verb."""
    rest: Sequence[Word]
    tense: Tense
    when: When | None = None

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
        return [
            word
            for at, word in enumerate(rest)
            if not dated[at] and not (dated[at + 1] and word.lower in ("on", "in", "by", "since", "the"))
        ]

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

    @cached_property
    def substance(self) -> int:
        return substance(self.body)

    @cached_property
    def specific(self) -> bool:
        return is_specific(self.body)

    @property
    def among_people(self) -> bool:
        """Whether it is part of people's small talk. A message that says nothing else is taken more seriously."""
        return self.source.among_people and self.source.quote != self.source.turn.text.strip()

    @property
    def in_request(self) -> bool:
        return self.source.in_request

    @property
    def noted(self) -> bool:
        return self.source.clause.mode == "noted"

    @property
    def volunteered(self) -> bool:
        """Whether it is most of a short message that asks for nothing."""
        chatting = self.among_people or self.in_request or self.source.clause.mode == "guessed"
        return not chatting and len(self.source.turn.text) <= SHORT_MESSAGE

    @property
    def is_old_news(self) -> bool:
        """A move of years ago is history: it says nothing of where someone is now."""
        day = self.when.day if self.when else None
        return self.says("when", "once") or (day is not None and self.source.turn.created_at.year - day.year > 2)

    @property
    def is_passing(self) -> bool:
        """Whether it is said of a limited time, and so leaves alone what holds as a rule."""
        if self.says("until", "till", "temporarily", "briefly") or _FOR_A_SPELL.search(self._words):
            return not (self.negated and self.tense == "perfect") and not self.says("been", "lived", "worked")
        lasting = self.changed or self.says("since", "from", "starting", "as")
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
    def changed(self) -> bool:
        """Whether it says that things were otherwise before."""
        marked = (
            bool(self.said & _CHANGE or {"these", "days"} <= self.said or {"any", "more"} <= self.said)
            or self.source.corrects
        )
        return marked and not self.adds

    @property
    def adds(self) -> bool:
        return bool(self.said & {"also", "another", "additionally"}) or self.source.quote.rstrip(".! ").endswith(
            (" too", " as well")
        )

    @property
    def own(self) -> bool:
        return self.subject[0].lower in ("i", "we")

    @property
    def plural(self) -> bool:
        return self.subject[0].lower == "we"

    @cached_property
    def relation(self) -> Word | None:
        """The word that makes the subject a person or pet of the speaker's."""
        named = [word for word in self.subject if not word.is_name] if self.subject[0].lower in ("my", "our") else []
        last = named[-1] if named else None
        if (
            last
            and last.lower not in RELATIONS
            and len(named) > 2
            and named[-2].lower in RELATIONS
            and last.tag == "NNP"
        ):
            last = named[-2]
        kin = last and (last.lower in RELATIONS or last.lemma in RELATIONS or last.lower.endswith("-year-old"))
        return last if kin else None

    @property
    def happened(self) -> bool:
        return self.tense in ("past", "perfect")

    def is_date(self, word: Word) -> bool:
        return self.when is not None and self.when.start <= word.start < self.when.end
