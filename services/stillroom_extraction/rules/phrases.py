"""Noun phrases within a statement, and the keys by which two wordings of one thing meet."""

from collections.abc import Sequence
from dataclasses import dataclass

from py_rust_stemmers import SnowballStemmer

from stillroom.model.memories import FactType
from stillroom_extraction.rules.lexicon import EMPTY_MODIFIERS, LIGHT, NUMBERS, TALKING, TIMES, VAGUE, words
from stillroom_extraction.rules.parser import Word

Phrase = Sequence[Word]

_STEMMER = SnowballStemmer("english")
_ENDS_A_PHRASE = ("IN", "TO", ",", "WDT", "WP", "WRB", "-LRB-", ":", "PRP", "VBZ", "VBP", "MD")
_AFTERWORDS = words("now anymore again every each most once twice daily instead called named these all last ever")
_CONTENT_TAGS = ("NN", "JJ", "VB", "CD", "FW", "XX", "ADD", "LS", "SYM", "UH", "$")
_UNKEYED = words("be have do lot bit much more very new own current now anymore longer day's")
_SPELLINGS = {"favorite": "favourite", "color": "colour", "postgresql": "postgres", "veggie": "vegetarian"}
_SPELLINGS |= dict.fromkeys(("mum", "mom", "mummy", "mommy"), "mother") | {"dad": "father", "kid": "child"}
_ABSTRACT = ("ness", "ment", "ity", "ance", "ence", "ship", "hood", "tude", "ism")


@dataclass(frozen=True)
class Meaning:
    """The slot that a statement speaks to, and what it says there. See `Claim` for the fields."""

    type: FactType
    importance: float
    predicate: str
    value: str
    exclusive: bool = False
    negated: bool = False
    detail: str = ""
    facet: str = ""
    changed: bool = False
    thing: str = ""
    """What of the speaker's it is about, if that is not the grammatical subject."""
    text: str = ""
    """In place of the statement's own wording, after the subject."""


def key(phrase: Phrase) -> str:
    return " ".join(keyed(word) for word in phrase if _has_content(word))


def keyed(word: Word) -> str:
    if word.lower in NUMBERS:
        return str(NUMBERS[word.lower])
    if word.lower.endswith("ing") and len(word.lower) > 5 and not word.is_name:
        return str(_STEMMER.stem_word(word.lower))
    base = word.lemma if word.tag == "NNS" or word.is_verb else word.lower
    return (
        _SPELLINGS.get(word.lower, _SPELLINGS.get(base, base))
        if not word.is_name
        else _SPELLINGS.get(word.lower, word.lower)
    )


def _has_content(word: Word) -> bool:
    if word.lower in _UNKEYED or word.lemma in _UNKEYED:
        return False
    return (word.tag.startswith(_CONTENT_TAGS) or word.is_name or word.is_number) and any(
        c.isalnum() for c in word.text
    )


def leading(phrase: Phrase) -> list[Word]:
    """The noun phrase with which the words begin."""
    for at, word in enumerate(phrase):
        ends = (word.tag in _ENDS_A_PHRASE and word.lower != "of") or word.lower in _AFTERWORDS
        ends = ends or (
            at > 0
            and (word.tag in ("RB", "DT") or (word.is_verb and word.dep in ("acl", "advcl")))
            and phrase[at - 1].is_noun
        )
        if ends and not (word.is_name and word.lower not in _AFTERWORDS):
            return list(phrase[:at])
    return list(phrase)


def after(phrase: Phrase, *prepositions: str) -> list[Word]:
    """The noun phrase that follows the first of the prepositions."""
    for at, word in enumerate(phrase):
        if word.lower in prepositions and (found := leading(phrase[at + 1 :])) and not is_time(found):
            return found
    return []


def beyond(phrase: Phrase, part: Phrase) -> str:
    """The key of what the phrase says beyond a part of it."""
    return key([word for word in phrase if word not in part])


def head(phrase: Phrase) -> Word | None:
    before_of = next((at for at, word in enumerate(phrase) if word.lower in ("of", "and")), len(phrase))
    nouns = [word for word in phrase[:before_of] if word.is_noun]
    return nouns[-1] if nouns else phrase[before_of - 1] if before_of else None


def starts(phrase: Phrase, *first: str) -> bool:
    return bool(phrase) and phrase[0].lower in first


def is_time(phrase: Phrase) -> bool:
    main = head(phrase)
    return main is not None and (main.lemma.removesuffix("s") in TIMES or main.lower in TIMES)


def is_concrete(word: Word) -> bool:
    """Whether the word names something that a later question could be about."""
    if word.lemma in VAGUE or word.lower in VAGUE or word.lemma.removesuffix("s") in TIMES or word.lower in TIMES:
        return False
    if word.is_name:
        return True
    if word.tag == "VBG":
        return word.lemma not in LIGHT and word.lemma not in TALKING
    return word.is_noun and word.lower not in EMPTY_MODIFIERS and not word.lemma.endswith(_ABSTRACT[:1])


def is_definite(phrase: Phrase) -> bool:
    """Whether a phrase points back at something in the conversation, as "the second one" does."""
    return starts(phrase, "the") and not any(word.is_name or word.is_number for word in phrase)


def substance(phrase: Phrase) -> int:
    return sum(map(is_concrete, phrase))


def is_specific(phrase: Phrase) -> bool:
    """Whether it has a name or a figure."""
    return any(
        (word.is_name and word.lower not in TIMES) or (word.is_number and word.lower != "one") for word in phrase
    )
