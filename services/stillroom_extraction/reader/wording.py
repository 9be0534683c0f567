"""Words a statement in the third person, where that is surely right."""

import re
from collections.abc import Sequence

from stillroom_extraction.reader.parser import Word
from stillroom_extraction.reader.phrases import Phrase, loose_word
from stillroom_extraction.reader.statement import ADVERBS, Statement

_LONGEST = 20
_THEIRS = {"my": "their", "myself": "themselves"}
_SINGULAR = {"am": "is", "are": "is", "have": "has", "do": "does", "go": "goes"}
_SPARE = frozenset(("just", "actually", "really", "also", "totally", "definitely", "absolutely"))
_ADDRESSED = {"i": "the user", "me": "the user", "my": "the user's", "you": "the assistant", "your": "the"}
_NOT_PLAIN = frozenset(
    ("i", "me", "mine", "we", "us", "our", "you", "your", "they", "them", "their", "and", "but", "so")
)


def is_plain(s: Statement) -> bool:
    """Whether it has one subject and one verb, and no word that would change its sense in the third person."""
    said = [*s.subject[1:], *s.group, *s.rest]
    if s.subject[0].lower not in ("i", "my", "our") or len(said) > _LONGEST or loose_word([*s.subject, *s.rest]):
        return False
    if any(word.lower in _NOT_PLAIN or word.text in ",;:()" for word in said):
        return False
    # A second subject shows two clauses run together.
    if any(word.dep.startswith("nsubj") and word.tag not in ("WDT", "WP") for word in s.rest):
        return False
    if said[-1].tag in ("DT", "PRP$", "CC"):  # it may have been cut short
        return False
    if not s.own:  # in "my mum knows my boss", "their boss" would be hers
        return not any(word.lower in _THEIRS or (word.tag == "POS" and s.relation) for word in said)
    finite = _finite(s)
    return finite.tag in ("VBP", "VBD", "MD", "VB") and (finite.known or finite.tag == "MD" or s.verb == "be")


def worded(s: Statement, name: str | None) -> str:
    """An unnamed user is left out as a subject: "Lives in Leeds." A named speaker is named."""
    group = [word for word in s.group if word.lower not in _SPARE or s.negated or word is s.group[-1]]
    if s.verb == "have" and group[-1].lower == "got" and not s.negated:
        group.pop()
    verbs = [_singular(word, s.tense == "present") if s.own and word is _finite(s) else word.text for word in group]
    opening = name or "" if s.own else f"{name or 'the user'}'s {joined(s.subject[1:])}"
    return _sentence([opening, *verbs, _rest(s)], capital=not name)


def worded_instruction(order: Sequence[Word], name: str | None) -> str:
    pieces = []
    for word in order:
        text = _ADDRESSED.get(word.lower, word.text if word.index else word.lower)
        if word.index and order[word.index - 1].lower in ("i", "you"):
            text = _singular(word, word.tag in ("VBP", "VB"))
        pieces.append((text.replace("the user", name) if name else text) + " " * word.spaced)
    return _sentence([f"Standing instruction{f' from {name}' if name else ''}:", "".join(pieces)], capital=True)


def joined(said: Phrase) -> str:
    return "".join(_THEIRS.get(word.lower, word.text) + " " * word.spaced for word in said).strip()


def _finite(s: Statement) -> Word:
    return next((word for word in s.group if word.tag != "RB" and word.lower not in ADVERBS), s.group[-1])


def _rest(s: Statement) -> str:
    dated = [word for word in s.rest if s.is_date(word)]
    if not s.when or not s.when.wording or not dated:
        return joined(s.rest)
    before = [word for word in s.rest if word.index < dated[0].index]
    after = [word for word in s.rest if word.index > dated[-1].index]
    return f"{joined(before)} {s.when.wording}{' ' * dated[-1].spaced}{joined(after)}"


def _singular(verb: Word, present: bool) -> str:
    word = verb.lower
    if word in _SINGULAR:
        return _SINGULAR[word]
    if not present or verb.tag in ("MD", "VBD", "VBZ"):
        return word
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "sh", "ch", "x", "z", "o")) else "s")


def _sentence(pieces: Sequence[str], capital: bool) -> str:
    text = " ".join(" ".join(pieces).split()).replace("can not", "cannot").rstrip(" ,.")
    return (text[0].upper() + text[1:] if capital else text) + "."
