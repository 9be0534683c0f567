"""Who someone is: name, age, health, standing and leanings."""

import re
from dataclasses import replace

from stillroom.remember.predicates import about
from stillroom_extraction.reader import lexicon
from stillroom_extraction.reader.habits import in_use
from stillroom_extraction.reader.lexicon import words
from stillroom_extraction.reader.meaning import STANDING, Meaning
from stillroom_extraction.reader.parser import Word
from stillroom_extraction.reader.phrases import (
    Phrase,
    after,
    beyond,
    head,
    is_concrete,
    is_proper,
    key,
    keyed,
    leading,
    starts,
    substance,
)
from stillroom_extraction.reader.rivals import tool_kind
from stillroom_extraction.reader.statements import Statement

_FONDNESS = words("fond_of keen_on obsessed_with passionate_about big_on crazy_about mad_about partial_to hooked_on")
_LEANINGS = words("""afraid_of scared_of terrified_of interested_in addicted_to fluent_in good_at bad_at terrible_at
    hopeless_at new_to responsible_for prone_to trained_in experienced_in proficient_in""")
_NOT_NAMES = words(
    "ok okay sorry back done fine good here confused stuck sure not so team ready tired lost in out home"
)
_FIGURES = words("""believer sucker mess idiot fool genius wreck bit little lot tad dummy moron failure joke natural
    disaster fan proponent advocate goner""")
_GROUPS = words(
    "school university college uni class band choir club team diet year recovery remission therapy wheelchair"
)
_HEALTH = ("ic", "iac", "blind", "deaf", "pregnant", "intolerant", "-free")
_TRAIT_ENDING = re.compile(
    r"(?:-(?:handed|blind|intolerant|free|sighted|taught|born|impaired|certified|based)|phobic)$"
)
_GREETING = re.compile(r"(?:hi|hey|hello|hiya)\b", re.IGNORECASE)
_AGE = re.compile(r"(\d\d?|(?:twen|thir|for|fif|six|seven|eigh|nine)ty-\w+)( years? old| yo| and\b.*)?")


def identity(s: Statement) -> Meaning | None:
    if s.verb == "go" and s.tense == "present" and starts(s.body, "by") and len(s.body) <= 3:
        travels = s.says("bus", "train", "car", "bike", "foot", "tram")
        return None if travels else Meaning("profile", STANDING, "name", key(s.body), exclusive=True, facet="nickname")
    if s.verb not in ("be", "become", "get", "turn", "go") or s.tense not in ("present", "perfect", "past"):
        return None
    if found := _birth(s) or _diagnosis(s) or _marital_status(s):
        return found
    # "I was vegan" is over. "I went vegan" holds.
    if s.verb == "get" or (s.tense == "past" if s.verb == "be" else not s.happened):
        return None
    if s.verb in ("turn", "go"):
        return _age(s) or _diet(s)
    return _name(s) or _age(s) or _diet(s) or _allergy(s) or _leaning(s) or _kind_of_person(s) or _membership(s)


def _birth(s: Statement) -> Meaning | None:
    if not starts(s.body, "born"):
        return None
    if substance(after(s.body, "in")):
        return Meaning("profile", 0.6, "birthplace", key(s.rest))
    return Meaning("profile", 0.6, "birthday", key(s.rest), exclusive=s.changed) if s.when else None


def _diagnosis(s: Statement) -> Meaning | None:
    illness = after(s.body, "with") if starts(s.body, "diagnosed") else []
    return (
        Meaning("profile", STANDING, about("has", key(illness)), key(illness), negated=s.negated) if illness else None
    )


def _marital_status(s: Statement) -> Meaning | None:
    status = next((word for word in s.complement[:2] if word.lower in lexicon.MARITAL), None)
    if (
        not status
        or starts(s.complement, "a")
        or (status.lower == "engaged" and s.says("in", "with") and s.verb == "be")
    ):
        return None
    if not (s.tense != "past" if s.verb == "be" else s.happened and not s.is_old_news):
        return None
    if (whom := after(s.body, "to", "from")) and not _may_be_a_spouse(whom):
        return None
    partner = key(after(s.body, "to"))
    return Meaning("profile", 0.7, "marital_status", status.lower, not s.negated, s.negated, detail=partner)


def _may_be_a_spouse(phrase: Phrase) -> bool:
    people = lexicon.RELATIONS | lexicon.TRADES | words("man woman sweetheart love")
    return not starts(phrase, "my", "our", "the") or any(word.is_name or word.lower in people for word in phrase)


def _name(s: Statement) -> Meaning | None:
    if s.negated or s.tense != "present" or not s.body:
        return None
    if starts(s.body, "called", "named") and any(w.tag in ("IN", "TO", "RP") and not w.is_name for w in s.body[1:2]):
        return None
    if starts(s.body, "called", "named") and (name := leading(s.body[1:]) or s.body[1:2]):
        return Meaning("profile", STANDING, "name", " ".join(word.lower for word in name), exclusive=True)
    first = s.body[0]
    introduced = len(s.body) == 1 and not first.known and first.tag != "RB" and _GREETING.match(s.source.turn.text)
    if s.plural or len(s.body) > 2 or first.is_number or not (introduced or all(word.is_name for word in s.body)):
        return None
    if first.lower in _NOT_NAMES | lexicon.DIETS or _is_trait(first) or first.text.isupper():
        return None
    said = " ".join(word.text[0].upper() + word.text[1:] for word in s.body)
    return Meaning("profile", STANDING, "name", said.lower(), exclusive=True, text=f"is called {said}")


def _age(s: Statement) -> Meaning | None:
    said = s.complement
    found = _AGE.fullmatch(" ".join(keyed(word) if word.is_number else word.lower for word in said))
    extra = [word for word in s.body if word not in said and word.tag != "RB"]
    if not found or s.negated or (extra and s.verb == "be" and not found[2] and not s.changed):
        return None
    plain = s.verb == "be" and not found[2] and not s.when
    return Meaning("profile", 0.6, "age", found[1], exclusive=True, text=f"is {found[1]} years old" if plain else "")


def _diet(s: Statement) -> Meaning | None:
    if not s.complement or s.complement[-1].lower not in lexicon.DIETS:
        return None
    return Meaning("profile", STANDING, "diet", keyed(s.complement[-1]), exclusive=not s.negated, negated=s.negated)


def _allergy(s: Statement) -> Meaning | None:
    at = next((at for at, word in enumerate(s.body) if word.lower in ("allergic", "intolerant", "sensitive")), None)
    if at is None or at > 3:
        return None
    cause = s.body[at + 2 :] if starts(s.body[at + 1 :], "to") else [w for w in s.body[:at] if w.tag != "RB"]
    if not (value := key(leading(cause) or cause)) or (s.says("sensitive") and not substance(cause)):
        return None
    return Meaning("profile", 0.9, about("allergy", value), value, negated=s.negated)


def _leaning(s: Statement) -> Meaning | None:
    """Such as "a fan of", "into", "afraid of" and "good at"."""
    plain = [
        word
        for word in s.body
        if (word.tag != "RB" and word.lower not in ("super", "big")) or (word.lower == "big" and s.says("on"))
    ]
    opening = " ".join(word.lower for word in plain[:2])
    devotee = next((word for word in s.complement if word.lower in ("fan", "lover", "addict")), None)
    if devotee or starts(plain, "into") or opening in _FONDNESS:
        before = [word for word in s.complement if devotee and word.index < devotee.index and is_concrete(word)]
        liked = before or after(s.body, "of", "into", "on", "with", "about", "to")
        return (
            Meaning("preference", 0.6, about("likes", key(liked)), key(liked), negated=s.negated)
            if substance(liked)
            else None
        )
    topic = leading(plain[2:])
    if opening not in _LEANINGS or not substance(topic) or (s.in_request and topic[0].tag == "VBG"):
        return None
    return Meaning("profile", 0.5, about(plain[0].lower, key(topic)), key(topic), negated=s.negated)


def _is_trait(word: Word) -> bool:
    if word.lower in lexicon.TRAITS or _TRAIT_ENDING.search(word.lower):
        return True
    return word.is_name and word.tag == "JJ" and word.lower.endswith(("ish", "ese", "ian", "can"))


def _kind_of_person(s: Statement) -> Meaning | None:
    said = s.complement
    if not (main := head(said)):
        return None
    meaning = Meaning(
        "profile", 0.6, about("is", keyed(main)), key(said), negated=s.negated, detail=beyond(s.body, said)
    )
    if starts(said, "a", "an"):
        if _FIGURES.intersection(word.lower for word in said[:3]):
            return None
        sort_of_person = main.lower == "person" and len(said) > 2 and said[-2].is_noun
        return meaning if is_concrete(main) or sort_of_person or any(map(_is_trait, said)) else None
    if starts(said, "the"):
        return meaning if is_concrete(main) and (after(s.body, "of", "at", "for") or s.specific) else None
    if s.says("tall") or re.fullmatch(r"\d{3} ?cm", key(s.body)):
        return Meaning("profile", 0.5, "height", key(s.body), exclusive=s.specific)
    if any(map(_is_trait, said[:3])) or s.says("handed", "hearing"):
        return replace(meaning, importance=STANDING) if said[-1].lower.endswith(_HEALTH) and not s.negated else meaning
    return meaning if main.tag == "NNS" and s.plural and not s.among_people and is_concrete(main) else None


def _membership(s: Statement) -> Meaning | None:
    """Such as "in a choir", "on Linux" and "on warfarin"."""
    at = next((at for at, word in enumerate(s.body) if word.tag != "RB"), 0)
    where = leading(s.body[at + 1 :]) if starts(s.body[at:], "in", "on", "at") else []
    if s.when or not (main := head(where)):
        return None
    if tool_kind(key(where)):
        return in_use(s, where, s.changed)
    on_something = (
        starts(s.body[at:], "on")
        and is_proper(where)
        and not s.among_people
        and main.lower not in words("call hold mobile holiday vacation break fire board mute")
    )
    if main.lemma in _GROUPS or on_something:
        return Meaning("profile", 0.5, about("does", key(where)), key(where), negated=s.negated)
    return None
