"""The speaker's things and settings: where they are, what they are set to, and changes to either."""

import re

from stillroom.model.memories import FactType
from stillroom.remember.predicates import about
from stillroom_extraction.rules import lexicon
from stillroom_extraction.rules.identity import STANDING
from stillroom_extraction.rules.lexicon import words
from stillroom_extraction.rules.phrases import (
    Meaning,
    Phrase,
    after,
    head,
    is_concrete,
    is_specific,
    is_time,
    key,
    keyed,
    leading,
    starts,
    substance,
)
from stillroom_extraction.rules.statements import Statement

_AIMS = words("goal aim dream plan ambition resolution objective target")
_OWN_SLOTS = {"name": "name", "nickname": "name", "age": "age", "birthday": "birthday", "job": "occupation"}
_OWN_SLOTS |= {"occupation": "occupation", "profession": "occupation", "job title": "occupation"}
_OWN_SLOTS |= {"employer": "employer", "hometown": "origin", "first name": "name", "full name": "name"}
_PLACING = words("be run live sit stay host deploy")
_AT_HAND = words("""code function script query test error output attempt question answer approach implementation
    understanding guess point concern problem issue calculation solution reasoning thinking apologies bad mistake""")
_WORKPLACE = lexicon.SETTINGS - words("rent salary wedding flight appointment interview exam party lease")
_SPAN = re.compile(r"(?:\b|\d)(?:m?s|secs?|seconds?|minutes?|hours?|days?|weeks?|months?)\b(?! old)")


def belonging(s: Statement) -> Meaning | None:
    """A statement whose subject is a thing."""
    subject = [word for word in s.subject if word.lower not in ("my", "our", "the")]
    main, thing, noted = head(leading(subject) or subject), key(subject), s.source.clause.mode == "noted"
    if not main or not s.body and not s.when or s.tense in ("would", "can", "former") and not noted:
        return None
    if (
        starts(s.subject, "my", "our")
        and s.verb == "be"
        and s.tense == "present"
        and (personal := _personal(s, subject))
    ):
        return personal
    if not noted and (
        main.lemma in _AT_HAND
        or not (
            is_concrete(main)
            or main.lemma in lexicon.SETTINGS
            or is_specific(s.rest)
            and (len(subject) > 1 or main.lemma == "project")
        )
    ):
        return None
    type = _type(s, main.lemma)
    body = [word for word in s.rest if word.lower not in ("now", "currently", "still", "actually")]
    moved = (
        s.verb in lexicon.SETTING | {"go"}
        and s.happened
        or (s.verb in ("be", "get") and bool(body) and body[0].lemma in lexicon.SETTING and body[0].tag == "VBN")
    )
    if moved and (target := _after_to(s.rest)):
        return _valued(s, type, thing, target, s.verb in ("move", "relocate") or starts(body, "moved"), changed=True)
    if s.tense in ("present", "ongoing", "future") and not s.negated:
        body = (
            body[1:]
            if starts(body, "located", "hosted", "based", "deployed", "due", "scheduled", "stored", "kept", "parked")
            else body
        )
        placed = starts(body, "in", "on", "at", "near") and s.verb in _PLACING
        if (s.verb == "be" or placed) and (meaning := _valued(s, type, thing, body[placed:], placed, changed=False)):
            return meaning
    if noted or _is_telling(s):
        single = is_specific(s.rest) or s.when is not None
        exclusive = (
            single
            and s.tense == "present"
            and not s.negated
            and not s.adds
            and (s.changed or s.verb in words("close open start end expire cost"))
        )
        return Meaning(
            "event" if s.happened else type,
            0.7 if noted else 0.4,
            about("does", s.verb),
            key(s.rest),
            exclusive,
            s.negated,
            facet=" ".join(keyed(w) for w in s.rest if is_time([w]) and w.lower.endswith("s")),
            thing=thing,
        )
    return None


def _is_telling(s: Statement) -> bool:
    if s.verb in lexicon.TALKING | lexicon.TINKERING or (
        s.verb == "be"
        and not is_specific(s.rest)
        and not (s.tense == "present" and starts(s.body, "a", "an", "written", "made", "built") and substance(s.body))
    ):
        return False
    if is_specific(s.rest) or s.when:
        return True
    fussy = s.source.among_people or s.source.in_request or starts(s.subject, "the")
    return (
        not fussy
        and s.tense == "present"
        and not s.negated
        and substance(s.body) > 0
        and s.verb not in lexicon.LIGHT - {"need", "have", "use", "be"}
    )


def _type(s: Statement, noun: str) -> FactType:
    """The same thing must get the same kind of type in every wording, or its values would not meet."""
    return (
        "project"
        if noun in _WORKPLACE
        or s.source.turn.project
        and not starts(s.subject, "my", "i")
        or starts(s.subject, "our", "we", "the")
        else "profile"
    )


def _after_to(phrase: Phrase) -> Phrase:
    at = next((at for at, word in enumerate(phrase[:-1]) if word.lower in ("to", "until")), None)
    if at is None or phrase[at + 1].tag == "VB":
        return []
    return leading(phrase[at + 1 :]) or phrase[at + 1 : at + 3]


def _valued(s: Statement, type: FactType, thing: str, value: Phrase, placed: bool, changed: bool) -> Meaning | None:
    if not value:
        return None
    first = leading(value) or value
    if s.when and any(map(s.is_date, value[:2])):
        day = s.when.day.isoformat() if s.when.day else key(value)
        return Meaning(
            type, 0.6, "value", day, True, detail=key([w for w in value if not s.is_date(w)]), facet="date", thing=thing
        )
    if placed and not first[0].is_number and not is_time(first):
        return (
            Meaning(type, 0.5, "location", key(first), not s.adds, thing=thing)
            if substance(first) or is_specific(first)
            else None
        )
    if len(first) <= 2 and first[-1].lower in lexicon.COLOURS:
        return Meaning(type, 0.4, "colour", key(first), True, thing=thing)
    if is_specific(first) or (first[-1].is_noun and len(first) == 1 and is_concrete(first[0])):
        said = " ".join(word.lower for word in first)
        unit = (
            ""
            if not any(w.is_number for w in first)
            else ""
            if _SPAN.search(said)
            else key([w for w in first if not w.is_number and w.lower in words("old tall long wide high deep")])
        )
        return Meaning(type, 0.5, "value", key(first), not s.adds, facet=unit, changed=changed, thing=thing)
    return None


def _personal(s: Statement, subject: Phrase) -> Meaning | None:
    """ "My name", "my goal", "my favourite film", "my dog's name"."""
    what, main = key(subject), head(leading(subject) or subject)
    owner = next((subject[:at] for at, word in enumerate(subject) if word.tag == "POS"), [])
    if s.negated or not main:
        return None
    if slot := _OWN_SLOTS.get(key(subject[len(owner) :])):
        if slot != "name" and not (
            is_specific(s.rest)
            or s.when
            or starts(s.body, "a", "an")
            or slot == "occupation"
            and s.body[-1].lower in lexicon.TRADES
        ):
            return None
        value = " ".join(word.lower for word in leading(s.rest)) if slot == "name" else key(s.rest)
        facet = "nickname" if what.endswith("nickname") else ""
        type: FactType = "relationship" if owner else "profile"
        importance = STANDING if slot == "name" and not owner else 0.6
        return Meaning(type, importance, slot, value, True, facet=facet, thing=key(owner) or "-") if value else None
    if any(word.lemma in _AIMS for word in subject[:3]) and (starts(s.body, "to") or is_specific(s.body)):
        worthy = substance(s.body) > s.source.among_people or is_specific(s.body)
        if worthy and starts(s.body, "to"):
            return Meaning("goal", 0.7, about("task", key(s.body)), key(s.body), thing="-")
    if any(word.lower in ("favourite", "favorite", "go-to", "preferred") for word in subject[:-1]) and (
        substance(s.body) or key(s.body) and len(s.rest) < 4
    ):
        return Meaning(
            "preference",
            0.6,
            "value",
            key(s.rest),
            s.group[-1].lower == "is" and not starts(s.body, "also"),
            thing=what,
        )
    if what in (
        "pronoun",
        "hobby",
        "passion",
        "native language",
        "first language",
        "blood type",
        "timezone",
        "time zone",
        "major",
    ):
        return Meaning(
            "profile", 0.7, "value", key(s.rest) or s.rest[0].lower, what not in ("hobby", "passion"), thing=what
        )
    return None


def adjustment(s: Statement) -> Meaning | None:
    """ "I moved my studio to Flint Row" and "We raised the timeout to 45 seconds" are about the studio and the timeout."""
    if not s.happened or s.negated or not (s.verb in lexicon.SETTING or s.verb in ("paint", "repaint")):
        return None
    named = leading(s.rest)
    named = named[:-1] if named and named[-1].lower in ("back", "up", "down", "forward") else named
    if not starts(named, "my", "our", "the") or not (main := head(named)):
        return None
    if named[-1].lower in lexicon.COLOURS:
        return _valued(s, _type(s, main.lemma), key(named[:-1]), named[-1:], False, True)
    if key(named) == "name" and (name := after(s.rest, "to")):
        return Meaning("profile", STANDING, "name", " ".join(word.lower for word in name), True)
    if not (is_concrete(main) or main.lemma in lexicon.SETTINGS or len(named) > 2):
        return None
    type = "project" if starts(named, "our", "the") else _type(s, main.lemma)
    return _valued(s, type, key(named), _after_to(s.rest), s.verb in ("move", "relocate", "migrate"), changed=True)
