"""Noun phrases within a statement, and the keys by which two wordings of one thing meet."""

from collections.abc import Sequence

from py_rust_stemmers import SnowballStemmer

from stillroom_extraction.reader.lexicon import NUMBERS, RELATIONS, TIMES, words
from stillroom_extraction.reader.parser import Word

Phrase = Sequence[Word]

PERSONAL_PRONOUNS = words("he she him her his")

_THING_PRONOUNS = words("it its them they their theirs")
_POINTING = words("this that these those there")
_STEMMER = SnowballStemmer("english")
_ENDS_A_PHRASE = ("IN", "TO", ",", "WDT", "WP", "WRB", "-LRB-", ":", "PRP", "VBZ", "VBP", "MD")
_AFTERWORDS = words(
    "now anymore again every each most once twice daily instead called named these all last ever any not starting"
)
_OPENS_A_CLAUSE = words("while when that who which where so because")
_CONTENT_TAGS = ("NN", "JJ", "VB", "CD", "FW", "XX", "ADD", "LS", "SYM", "UH", "$")
_UNKEYED = words("be have do lot bit much more very new own current now anymore longer day's")
_SPELLINGS = {"favorite": "favourite", "color": "colour", "postgresql": "postgres", "veggie": "vegetarian"}
_SPELLINGS |= dict.fromkeys(("mum", "mom", "mummy", "mommy"), "mother") | {"dad": "father", "kid": "child"}


def key(phrase: Phrase) -> str:
    return " ".join(keyed(word) for word in phrase if _has_content(word))


def keyed(word: Word) -> str:
    if word.lower in NUMBERS:
        return str(NUMBERS[word.lower])
    base = word.lower if word.is_name or word.lower == "windows" else word.lemma
    if base.endswith("ing") and len(base) > 5 and not word.is_name:
        base = _STEMMER.stem_word(base)
    return _SPELLINGS.get(base, base)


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
    """The noun phrase that follows the first of the prepositions, unless another clause has begun by then."""
    for at, word in enumerate(phrase):
        if word.lower in prepositions and (found := leading(phrase[at + 1 :])) and not is_time(found):
            return found
        if at > 1 and (word.lower in _OPENS_A_CLAUSE or (word.tag == "VB" and phrase[at - 1].lower == "to")):
            break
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


def is_proper(phrase: Phrase) -> bool:
    """Whether it is a name, which in chat may have no capital and then shows itself by having no article."""
    if not phrase or is_time(phrase) or phrase[0].is_number:
        return False
    if phrase[0].tag in ("DT", "PRP$"):
        return starts(phrase, "the") and phrase[-1].is_name
    bare = len(phrase) <= 2 and phrase[-1].tag in ("NN", "NNP")
    return bare or any(word.is_name for word in phrase)


def is_specific(phrase: Phrase) -> bool:
    """Whether it has a name, an address or a figure."""
    return any(
        (word.is_name and word.lower not in TIMES) or (word.is_number and word.lower != "one") or "@" in word.text
        for word in phrase
    )


def loose_word(phrase: Phrase) -> Word | None:
    """The first word that points at something outside the phrase, as "she" and "those" do."""
    for at, word in enumerate(phrase):
        earlier = [each for each in phrase[:at] if each.is_noun and each.lemma not in TIMES]
        following = phrase[at + 1].lower if at + 1 < len(phrase) else ""
        if word.lower in PERSONAL_PRONOUNS:
            loose = not any(each.tag == "NNP" or each.lemma in RELATIONS for each in earlier)
        elif word.lower in _THING_PRONOUNS:
            named = [each for each in earlier if word.lower != "it" or each.dep != "nsubj"]
            loose = not named and word.text != "IT" and following not in ("when", "if")
        else:
            dated = word.lower in ("this", "these") and following.removesuffix("s") in {*TIMES, "past", "coming"}
            loose = word.lower in _POINTING and word.tag in ("DT", "RB") and not dated and not earlier
        if loose:
            return word
    return None
