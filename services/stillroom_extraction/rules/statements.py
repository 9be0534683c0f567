"""A parsed clause as subject, verb, tense, negation and the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from stillroom_extraction.rules.candidates import Candidate
from stillroom_extraction.rules.dates import When, find_date
from stillroom_extraction.rules.lexicon import COMMON_VERBS, DISLIKING, LIKING, RELATIONS, words
from stillroom_extraction.rules.parser import Word
from stillroom_extraction.rules.trimming import trimmed

Tense = Literal["present", "ongoing", "perfect", "past", "former", "future", "can", "would", "must"]

_BE = words("am is are was were be been being")
_HAVE = words("have has had")
_DO = words("do does did")
_MODALS: dict[str, Tense] = {"will": "future", "shall": "future", "can": "can", "would": "would", "must": "must"}
_DOUBTFUL = words("might may could should maybe probably perhaps possibly almost nearly supposedly hopefully")
_ADVERBS = words("not never also just really still now currently always no longer both all absolutely recently")
_CHANGE = words("now nowadays anymore longer instead")
_PARTICLES = words("give_up take_up pick_up cut_out grow_up set_up sign_up wake_up get_up work_out pass_away")
_LISTING = LIKING | DISLIKING | words("play speak use")
_ONE_THING = words("fish_chips rock_roll salt_vinegar mac_cheese gin_tonic black_white drum_bass dungeons_dragons")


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
        lemma = "be" if main.lower in _BE else main.lemma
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

    @property
    def negated(self) -> bool:
        denied = any(word.lower in ("not", "never", "longer", "neither") for word in self.group)
        return denied or (bool(self.rest) and self.rest[0].lower == "no")

    @property
    def changed(self) -> bool:
        """Whether it says that things were otherwise before."""
        marked = bool(self.said & _CHANGE or {"these", "days"} <= self.said) or self.source.corrects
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
        return last if last and (last.lower in RELATIONS or last.lemma in RELATIONS) else None

    @property
    def happened(self) -> bool:
        return self.tense in ("past", "perfect")

    def is_date(self, word: Word) -> bool:
        return self.when is not None and self.when.start <= word.start < self.when.end


def statements_of(parsed: list[Word], source: Candidate) -> Iterator[Statement]:
    at = _subject_end(parsed)
    subject = parsed[:at]
    first: Statement | None = None
    while at and (found := _verb_group(parsed, at)):
        verb, tense = found
        end = _next_verb(parsed, verb, tense)
        group = parsed[at : verb + 1]
        if first and len(first.group) > 1 and parsed[verb].tag == first.group[-1].tag != "VBP" and len(group) == 1:
            group, tense = [*first.group[:-1], *group], first.tense
        rest = parsed[verb + 1 : end]
        whole = Statement(source, subject, group, rest, tense)
        first = first or whole
        if (kept := trimmed(subject, rest, whole.negated)) is not None:
            yield from _each_object(_dated(replace(whole, rest=kept)))
        at = end + 1 if end < len(parsed) else 0


def _dated(statement: Statement) -> Statement:
    if not statement.rest:
        return statement
    turn, first, last = statement.source.turn, statement.rest[0], statement.rest[-1]
    text = " " * first.start + statement.source.clause.text[first.start : last.start + len(last.text)]
    since = " since " in text or statement.tense == "former"
    moved = any(word.lower in ("to", "until") for word in statement.rest[-4:]) and " ago" not in text
    past = since or (statement.happened and not moved and statement.verb not in ("book", "schedule", "plan", "decide"))
    return replace(statement, when=find_date(text, None if turn.undated else turn.created_at.date(), past))


def _subject_end(parsed: list[Word]) -> int:
    """Where the verb group begins, or 0 if the clause has no plain subject."""
    if parsed[0].lower in ("i", "we"):
        return 1
    least = 2 if parsed[0].lower in ("my", "our", "the") else 1
    for word in parsed[least:10]:
        before = parsed[word.index - 1]
        if word.lower in ("i", "that", "who", "which", ",", "we", "you", "it"):
            return 0
        # The tagger often takes "lives" and "works" after a noun for plurals.
        mistaken = word.lower.removesuffix("s") in COMMON_VERBS and word.lower != word.lemma and before.tag != "POS"
        following = parsed[word.index + 1].tag if word.index + 1 < len(parsed) else ""
        finite = word.tag in ("VBZ", "VBD", "VBP", "MD") or (word.tag in ("VBN", "VB") and word.dep == "ROOT")
        if (finite or mistaken) and (word.lower in _BE | _HAVE | _DO or following not in ("VBZ", "MD")):
            at = word.index
            while at > least and _is_adverb(parsed[at - 1]):
                at -= 1
            return at
    return 0


def _is_adverb(word: Word) -> bool:
    return word.lower in _ADVERBS or (word.tag == "RB" and word.lower not in COMMON_VERBS | LIKING)


def _verb_group(parsed: list[Word], at: int) -> tuple[int, Tense] | None:
    """The main verb's place, and the tense that its auxiliaries make."""
    tense: Tense | None = None
    while at < len(parsed):
        word = parsed[at]
        after = next((each for each in parsed[at + 1 :] if not _is_adverb(each)), word)
        third = parsed[after.index + 1] if after.index + 1 < len(parsed) else after
        if word.lower in _DOUBTFUL or not word.text[0].isalpha():
            return None
        if word.lower in _MODALS:
            tense = _MODALS[word.lower]
        elif word.lower in _DO and after is not word and (parsed[at + 1].lower == "not" or after.tag in ("VB", "VBP")):
            tense = "past" if word.lower == "did" else "present"
        elif word.lower in _HAVE and after is not word and after.tag in ("VBN", "VBD") and after.dep != "amod":
            if tense not in (None, "future"):
                return None
            tense = tense or ("past" if word.lower == "had" else "present" if after.lower == "got" else "perfect")
        elif word.lower == "used" and after.lower == "to" and tense is None:
            tense, at = "former", after.index
        elif word.lower == "going" and after.lower == "to" and third.tag == "VB" and tense == "ongoing":
            tense, at = "future", after.index
        elif (
            word.lower in _BE
            and after is not word
            and after.lower.endswith("ing")
            and (after.is_verb or after.dep == "ROOT")
        ):
            tense = (
                "former"
                if word.lower in ("was", "were") or tense == "past"
                else "future"
                if tense == "future"
                else "ongoing"
            )
        elif not _is_adverb(word):
            if word.tag in ("DT", "PRP", "PRP$", "CC", "TO", "CD") or (word.tag == "IN" and word.lower != "like"):
                return None
            past = (
                word.tag in ("VBD", "VBN")
                or word.lower == "quit"
                or (word.lower.endswith("ed") and word.lower[-3] != "e")
            )
            return at, tense or ("past" if past else "present")
        at += 1
    return None


def _next_verb(parsed: list[Word], verb: int, tense: Tense) -> int:
    """Where "and" begins a second thing that the same subject does, or the clause's end."""
    for word in parsed[verb + 1 : -1]:
        if word.tag in ("TO", "WDT", "WP", "WRB") and parsed[word.index + 1].tag not in ("NNP", "DT", "CD"):
            break
        if word.lower not in ("and", "but", ",") or word.index == verb + 1:
            continue
        after = next((each for each in parsed[word.index + 1 :] if not _is_adverb(each)), word)
        joined = after.is_verb and after.dep == "conj" and after.head == verb and word.lower != ","
        plain = after.lower in words("am have do can") or (
            after.lower.removesuffix("s") in words("live work love hate speak prefer own")
            and after.index + 1 < len(parsed)
            and parsed[after.index + 1].lower not in ("of", "and", "for", ",", "music")
        )
        if (joined and (after.tag != "VBG" or tense == "ongoing")) or (
            plain and tense in ("present", "ongoing", "perfect", "past")
        ):
            denied = any(each.lower in ("not", "never") for each in parsed[:verb])
            return (
                len(parsed)
                if denied and word.lower != "but" and after.lower not in ("am", "have", "do")
                else word.index
            )
    return len(parsed)


def _each_object(statement: Statement) -> Iterator[Statement]:
    """ "I play the oboe and the banjo" is two statements, so that either can end alone."""
    items: list[list[Word]] = [[]]
    for word in statement.rest:
        if word.lower in ("and", ","):
            items.append([])
        else:
            items[-1].append(word)
    items = [item for item in items if item]
    simple = all(len(item) == 1 or (len(item) == 2 and item[0].lower == "the") for item in items)
    idiom = " ".join(item[-1].lower for item in items) in _ONE_THING
    if statement.verb in _LISTING and statement.tense == "present" and 1 < len(items) <= 3 and simple and not idiom:
        yield from (replace(statement, rest=item) for item in items)
    else:
        yield statement
