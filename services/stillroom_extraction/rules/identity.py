"""Who someone is: name, age, home, work, health and family."""

import re
from dataclasses import replace

from stillroom.remember.predicates import about
from stillroom_extraction.rules import lexicon
from stillroom_extraction.rules.lexicon import words
from stillroom_extraction.rules.parser import Word
from stillroom_extraction.rules.phrases import (
    Meaning,
    Phrase,
    after,
    beyond,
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
from stillroom_extraction.rules.rivals import REGIONS, kind_of
from stillroom_extraction.rules.statements import Statement

STANDING = 0.8
"""From this importance on a fact is in every context, so it is kept for what bears on almost any answer."""

_MOVING = words("move relocate emigrate settle")
_POSTS = words("job role position post gig work")
_FEELINGS = words(
    "afraid scared terrified interested fond passionate obsessed keen addicted fluent good bad terrible new"
)
_NOT_NAMES = words("ok okay sorry back done fine good here confused stuck sure not so ready tired lost in out home")
_FIGURES = words("""believer sucker mess idiot fool genius wreck bit little lot tad dummy moron failure joke natural
    disaster proponent advocate goner""")
_STAYING = words("until till temporarily briefly")
_SCHOOLING = words("school university college uni class")


def identity(s: Statement) -> Meaning | None:
    if s.tense not in ("present", "ongoing", "perfect", "past"):
        return None
    return _home(s) or _work(s) or _named(s) or (_being(s) if s.verb in ("be", "become", "get", "turn") else None)


def _is_old_news(s: Statement) -> bool:
    """A move of years ago is history: it says nothing of where someone is now."""
    day = s.when.day if s.when else None
    return "when" in s.said or (day is not None and (s.source.turn.created_at.date() - day).days > 730)


def _is_proper(phrase: Phrase) -> bool:
    """A name, which in chat may have no capital and then shows itself by having no article."""
    if not phrase or is_time(phrase) or phrase[0].is_number:
        return False
    if phrase[0].tag in ("DT", "PRP$"):
        return starts(phrase, "the") and phrase[-1].is_name
    return any(word.is_name for word in phrase) or (
        len(phrase) <= 2 and phrase[-1].tag in ("NN", "NNP") and is_concrete(phrase[-1])
    )


def _home(s: Statement) -> Meaning | None:
    body, moved = s.body, s.verb in _MOVING and s.happened
    if s.verb in ("live", "reside") or (s.verb == "be" and starts(body, "based", "located", "settled")):
        if (
            (s.tense == "past" and not s.negated)
            or s.said & _STAYING
            or (s.tense == "perfect" and not s.said & {"for", "since"})
        ):
            return None
        place = after(body, "in") or after(body, "on", "at", "near", "outside")
        if not _is_proper(place) and _is_proper(
            town := after([w for w in body if not place or w.index > place[-1].index], "in")
        ):
            place = town
    elif moved and starts(body, "to", "from", "back", "house", "home", "over", "out", "up", "down", "in"):
        place = after(body, "to") or after(body, "in")
        if _is_old_news(s) or s.negated or kind_of(key(place)):
            return None
    elif (s.verb == "be" and s.tense == "present" and ("from" in s.said and starts(body, "from", "originally"))) or (
        s.verb == "come" and starts(body, "from")
    ):
        place = after(body, "from")
        return (
            Meaning("profile", 0.6, "origin", key(place), not s.negated, s.negated, facet=_scale(place))
            if _is_proper(place)
            else None
        )
    else:
        return None
    if not _is_proper(place) and not (place and place[0].is_number and place[-1].is_name):
        return None
    street = next((word.lower for word in body if word.index == place[0].index - 1), "") in ("on", "at")
    facet = "street" if street or place[0].is_number else _scale(place)
    exclusive = not s.negated and not s.adds
    return Meaning(
        "profile",
        0.7,
        "residence",
        key(place),
        exclusive,
        s.negated,
        facet=facet,
        changed=(moved or s.changed) and not facet == "street",
    )


def _scale(place: Phrase) -> str:
    return "region" if key(place) in REGIONS else ""


def _work(s: Statement) -> Meaning | None:
    body, thing = s.body, leading(s.body)
    post = (main := head(thing)) is not None and main.lemma in _POSTS
    if s.happened and s.verb in ("quit", "leave", "lose", "resign", "retire") and not s.negated and not _is_old_news(s):
        firm = after(body, "at", "from", "with") if post or not thing else thing
        if (
            (post and starts(thing, "my", "his", "her"))
            or s.verb in ("resign", "retire")
            or (firm and firm[-1].is_name and s.verb == "leave")
        ):
            return Meaning("profile", 0.7, "employer", key(firm) if _is_proper(firm) else "", negated=True)
    if (
        s.happened
        and s.verb in ("be", "get")
        and starts(body, "laid", "fired", "sacked")
        and not s.negated
        and not _is_old_news(s)
    ):
        return Meaning("profile", 0.7, "employer", key(after(body, "from", "by", "at")), negated=True)
    begun = s.happened and (
        (
            s.verb in ("start", "get", "land", "accept", "take", "begin")
            and (post or starts(body, "at", "as", "working", "hired"))
        )
        or (s.verb == "join" and bool(thing) and thing[0].is_name and not kind_of(key(thing)))
        or (s.verb in ("be", "get") and starts(body, "promoted", "hired"))
        or (s.verb in ("retrain", "qualify") and starts(body, "as"))
    )
    works = (
        (s.verb == "work" or (s.verb == "be" and starts(body, "employed")))
        and (s.tense != "past")
        and not starts(body, "on", "hard", "out", "with", "through", "towards")
    )
    role = after(body, "as") or (after(body, "to") if starts(body, "promoted") else [])
    if s.verb in ("be", "become") and (s.tense != "past" or s.verb == "become") and _is_trade(_complement(s)):
        role, begun = _complement(s), s.verb == "become"
    elif not (begun or works) or (begun and (_is_old_news(s) or s.negated)):
        return None
    firm = thing if s.verb == "join" else after(body, "at", "for")
    changed = (begun or s.changed) and not s.adds
    if firm and (_is_proper(firm) or (not role and substance(firm))):
        exclusive = not s.negated and not s.adds and (changed or _is_proper(firm))
        return Meaning("profile", 0.7, "employer", key(firm), exclusive, s.negated, detail=key(role), changed=changed)
    if role and substance(role):
        exclusive = not s.negated and not s.adds and (changed or works)
        return Meaning("profile", 0.7, "occupation", key(role), exclusive, s.negated, changed=changed)
    return None


def _complement(s: Statement) -> list[Word]:
    at = next(
        (
            at
            for at, word in enumerate(s.body)
            if word.tag != "RB" and word.lower not in ("no", "longer", "now", "both")
        ),
        len(s.body),
    )
    return leading(s.body[at:])


def _is_trade(phrase: Phrase) -> bool:
    main = head(phrase)
    return (
        main is not None
        and starts(phrase, "a", "an", "the")
        and (main.lower in lexicon.TRADES or main.lower.endswith(("ologist", "ician")))
    )


def _named(s: Statement) -> Meaning | None:
    name: Phrase = []
    if s.verb == "go" and starts(s.body, "by") and not {"bus", "train", "car", "bike"} & s.said:
        return Meaning("profile", STANDING, "name", key(s.body), True, facet="nickname") if len(s.body) <= 3 else None
    if s.verb == "be" and s.tense == "present" and starts(s.body, "called", "named"):
        name = s.body[1:]
    elif (
        s.verb == "be"
        and s.tense == "present"
        and not s.plural
        and 0 < len(s.body) <= 2
        and all(word.is_name for word in s.body)
    ):
        first = s.body[0].lower
        if first not in _NOT_NAMES | lexicon.DIETS and not _is_trait(s.body[0]) and not s.body[0].text.isupper():
            name = s.body
    if not name or s.negated:
        return None
    return Meaning("profile", STANDING, "name", " ".join(word.lower for word in leading(name) or name[:1]), True)


def _is_trait(word: Word) -> bool:
    if word.lower in lexicon.TRAITS:
        return word.lower not in ("right", "left", "hard", "short", "colour", "color")
    if word.is_name:
        return word.tag == "JJ" and word.lower.endswith(("ish", "ese", "ian", "can", "i"))
    return bool(
        re.search(
            r"(?:-(?:handed|blind|intolerant|free|sighted|taught|born|impaired|certified|based)|phobic)$", word.lower
        )
    )


def _being(s: Statement) -> Meaning | None:
    said = _complement(s)
    rest = [word for word in s.body if not said or word.index > said[-1].index]
    lowered = [word.lower for word in said]
    if s.verb == "be" and starts(s.body, "born"):
        place = after(s.body, "in")
        return (
            Meaning("profile", 0.6, "birthday" if s.when else "birthplace", key(s.rest), not place)
            if s.when or substance(place)
            else None
        )
    if starts(s.body, "diagnosed") and (illness := after(s.body, "with")):
        return Meaning("profile", STANDING, about("has", key(illness)), key(illness), negated=s.negated)
    if status := next((word for word in lowered[:2] if word in lexicon.MARITAL), None):
        current = (s.verb == "be" and s.tense != "past") or (s.verb == "get" and s.happened and not _is_old_news(s))
        if current and not starts(said, "a") and not starts(rest, "in", "with") or (current and s.verb == "get"):
            return Meaning(
                "profile", 0.7, "marital_status", status, not s.negated, s.negated, detail=key(after(rest, "to"))
            )
    if (s.verb == "be" and s.tense == "past") or s.verb == "get" or (s.verb != "be" and not s.happened):
        return None
    if age := _age(said, s):
        return Meaning("profile", 0.6, "age", age, True) if not s.negated else None
    if diet := next((word for word in said if word.lower in lexicon.DIETS), None):
        if diet is said[-1]:
            return Meaning("profile", STANDING, "diet", keyed(diet), not s.negated, s.negated)
    if s.verb == "turn":
        return None
    if (
        {"allergic", "intolerant", "sensitive"} & set(lowered)
        and (cause := after(rest, "to") or said[:-1])
        and substance(cause)
    ):
        return Meaning("profile", 0.9, about("allergy", key(cause)), key(cause), negated=s.negated)
    return _attitude(s, said, rest) or _kind_of_person(s, said, rest)


def _age(said: Phrase, s: Statement) -> str:
    text = " ".join(keyed(word) if word.is_number else word.lower for word in said)
    found = re.fullmatch(
        r"(\d\d?|(?:twen|thir|for|fif|six|seven|eigh|nine)ty-\w+)(?: years? old| yo|(?= and\b).*)?", text
    )
    return (
        found[1]
        if found and (len(s.body) == len(said) or "old" in s.said or s.verb == "turn" or s.changed or "and" in s.said)
        else ""
    )


def _attitude(s: Statement, said: Phrase, rest: Phrase) -> Meaning | None:
    """ "A fan of", "into", "afraid of", "good at"."""
    lowered = [word.lower for word in s.body if word.tag != "RB"]
    if (
        "fan" in lowered
        or "lover" in lowered
        or lowered[:1] == ["into"]
        or lowered[:2] in (["fond", "of"], ["keen", "on"], ["obsessed", "with"], ["passionate", "about"], ["big", "on"])
    ):
        liked = after(s.body, "of", "into", "on", "with", "about") or [
            w for w in said[1:-1] if w.lower not in lexicon.EMPTY_MODIFIERS
        ]
        return (
            Meaning("preference", 0.6, about("likes", key(liked)), key(liked), negated=s.negated)
            if substance(liked)
            else None
        )
    if len(lowered) > 2 and lowered[0] in _FEELINGS and lowered[1] in ("of", "in", "at", "to") and s.tense == "present":
        topic = after(s.body, lowered[1])
        if (
            substance(topic)
            and not (lowered[1] == "to" and lowered[0] not in ("new", "addicted"))
            and not (s.source.in_request and topic[0].tag == "VBG")
        ):
            return Meaning("profile", 0.5, about(lowered[0], key(topic)), key(topic), negated=s.negated)
    return None


def _kind_of_person(s: Statement, said: Phrase, rest: Phrase) -> Meaning | None:
    main = head(said)
    meaning = Meaning(
        "profile",
        0.6,
        about("is", keyed(main) if main else ""),
        key(said),
        negated=s.negated,
        detail=beyond(s.body, said),
    )
    if any(map(_is_trait, said[:4])) or key(said) in ("colour blind", "left hand", "left handed", "hard hear"):
        health = any(word.lower.endswith(("ic", "iac", "blind", "deaf", "pregnant")) for word in said)
        return replace(meaning, importance=STANDING if health and not starts(said, "a", "an") else 0.6)
    if main and starts(said, "a", "an") and main.is_noun and not _FIGURES.intersection(word.lower for word in said[:3]):
        if is_concrete(main) or (main.lower == "person" and len(said) > 2 and said[-2].is_noun):
            return meaning
    if main and starts(said, "the") and (after(s.body, "of", "at", "for") or is_specific(said)) and is_concrete(main):
        return meaning
    if s.tense == "present" and not said and starts(s.body, "in", "on", "at"):
        where = leading(s.body[1:])
        member = (main := head(where)) is not None and main.lemma in _SCHOOLING | words(
            "band choir club team diet year recovery"
        )
        if member or (starts(s.body, "on") and _is_proper(where) and not s.when):
            return Meaning("profile", 0.5, about("does", key(where)), key(where), negated=s.negated)
    return (
        Meaning("profile", 0.5, "height", key(s.body), True)
        if "tall" in s.said or re.fullmatch(r"\d{3} ?cm", key(s.body))
        else None
    )
