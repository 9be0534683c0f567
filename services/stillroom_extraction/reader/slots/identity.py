"""Who someone is: name, age, diet, allergies and the like."""

import re

from stillroom.remember.predicates import about
from stillroom_extraction.reader.lexicon import DIETS, words
from stillroom_extraction.reader.phrases import Phrase, after, beyond, head, key, keyed, leading, starts
from stillroom_extraction.reader.slots.slot import Slot
from stillroom_extraction.reader.statement import Statement

_MARITAL = words("single engaged married divorced widowed separated")
_AGE = re.compile(r"(\d\d?|(?:twen|thir|for|fif|six|seven|eigh|nine)ty-\w+)( years? old| yo| and\b.*)?")
_A_PEOPLE = re.compile(r"\w{3,}(?:ish|ese|ican|ic)|latin[aox]")


def identity(s: Statement) -> Slot | None:
    if s.verb == "go" and s.tense == "present" and starts(s.body, "by") and (name := name_in(s.body[1:])):
        return Slot("name", name, exclusive=not s.negated, negated=s.negated, facet="nickname")
    if s.verb in ("be", "get") and starts(s.body, "diagnosed") and (illness := key(after(s.body, "with"))):
        return Slot(about("has", illness), illness, negated=s.negated)
    if s.verb == "be" and starts(s.body, "born") and s.when and not after(s.body, "in"):
        return Slot("birthday", key(s.rest), exclusive=s.changed)
    # "I was vegan" is over. "I went vegan" holds.
    if s.verb in ("become", "get", "turn", "go") and s.is_news:
        return _marital_status(s) or _diet(s) or (_age(s) if s.verb == "turn" else None)
    if s.verb == "be" and (s.holds or s.tense == "perfect"):
        return _marital_status(s) or _diet(s) or _age(s) or _allergy(s) or _name(s) or _kind_of_person(s)
    return None


def name_in(phrase: Phrase) -> str:
    """The name with which a phrase begins, if it does. "My name is" may also go on to say that it is misspelt."""
    said = leading(phrase) or phrase[:1]
    if not said or _A_PEOPLE.fullmatch(said[0].lower) or len(said) > 4:
        return ""
    alone = len(said) == len(phrase) and (said[0].is_noun or not said[0].known) and said[0].tag != "DT"
    return " ".join(word.lower for word in said) if said[0].is_name or (alone and said[0].tag[:2] != "VB") else ""


def _name(s: Statement) -> Slot | None:
    said = [word for word in s.body if word.lower not in ("not", "actually", "never")]
    if starts(said, "called", "named") and (name := name_in(said[1:])):
        return Slot("name", name, exclusive=not s.negated, negated=s.negated)
    if (
        not s.own
        or not 0 < len(said) <= 2
        or not all(word.is_name and (word.tag == "NNP" or s.negated) for word in said)
    ):
        return None
    # "I'm Latina" and "I'm Team Android" look like "I'm Ana", so this form replaces no name.
    return Slot("name", name, negated=s.negated, facet="introduced") if (name := name_in(said)) else None


def _marital_status(s: Statement) -> Slot | None:
    status = next((word.lower for word in s.complement[:2] if word.lower in _MARITAL), None)
    whom = after(s.body, "to", "from", "in", "with")
    to_a_thing = (
        whom and not any(word.is_name for word in whom) and whom[-1].lower not in ("wife", "husband", "partner")
    )
    if not status or starts(s.complement, "a") or to_a_thing:
        return None
    return Slot("marital_status", status, exclusive=not s.negated, negated=s.negated, detail=key(after(s.body, "to")))


def _age(s: Statement) -> Slot | None:
    found = _AGE.fullmatch(" ".join(keyed(word) if word.is_number else word.lower for word in s.complement))
    extra = [word for word in s.body if word not in s.complement and word.tag != "RB"]
    if not found or (extra and s.verb == "be" and not found[2] and not s.changed):
        return None
    return Slot("age", found[1], exclusive=not s.negated, negated=s.negated)


def _diet(s: Statement) -> Slot | None:
    if not s.complement or s.complement[-1].lower not in DIETS:
        return None
    return Slot("diet", keyed(s.complement[-1]), exclusive=not s.negated, negated=s.negated)


def _allergy(s: Statement) -> Slot | None:
    at = next((at for at, word in enumerate(s.body[:4]) if word.lower in ("allergic", "intolerant")), None)
    if at is None:
        return None
    cause = s.body[at + 2 :] if starts(s.body[at + 1 :], "to") else [w for w in s.body[:at] if w.tag != "RB"]
    value = key(leading(cause) or cause)
    return Slot(about("allergy", value), value, negated=s.negated) if value else None


def _kind_of_person(s: Statement) -> Slot | None:
    if s.says("fan", "into") or not (main := head(s.complement)) or not key(s.complement):
        return None
    detail = beyond(s.body, s.complement)
    return Slot(about("is", keyed(main)), key(s.complement), None, negated=s.negated, detail=detail)
