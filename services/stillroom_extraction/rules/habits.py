"""What someone likes, has, uses and does, and when they start or stop."""

from dataclasses import replace

from stillroom.model.memories import FactType
from stillroom.remember.predicates import about
from stillroom_extraction.rules import lexicon
from stillroom_extraction.rules.identity import STANDING
from stillroom_extraction.rules.lexicon import words
from stillroom_extraction.rules.phrases import (
    Meaning,
    Phrase,
    after,
    beyond,
    head,
    is_concrete,
    is_definite,
    is_specific,
    is_time,
    key,
    keyed,
    leading,
    starts,
    substance,
)
from stillroom_extraction.rules.rivals import kind_of
from stillroom_extraction.rules.statements import Statement

_PLAIN_DOING = words("play go do eat drink listen watch use have")
_ONE_AT_A_TIME = words("drive bank weigh earn wake_up get_up commute")
_SWITCHING = words("switch migrate move change upgrade")
_ILLNESS = words("diabetes asthma epilepsy adhd arthritis dyslexia disease syndrome disorder ibs hypertension")
_HABITUAL = words("every each usually often always regularly daily weekly sometimes twice most mostly normally never")


def habit(s: Statement) -> Meaning | None:
    return _taste(s) or _switch(s) or _start_or_stop(s) or _possession(s) or _practice(s)


def _object(phrase: Phrase) -> Phrase:
    """What a liking or a habit is of: in "playing the banjo" and "to play the banjo", the banjo."""
    phrase = phrase[1:] if starts(phrase, "to") else phrase
    if len(phrase) > 1 and phrase[0].lemma in _PLAIN_DOING and not phrase[0].is_name:
        inner = leading(phrase[2:] if phrase[1].lower in ("to", "on", "for") else phrase[1:])
        if inner and not is_time(inner):
            return inner
    return leading(phrase)


def _taste(s: Statement) -> Meaning | None:
    against = s.verb in lexicon.DISLIKING or (s.verb in ("stand", "bear") and s.tense == "can" and s.negated)
    if not against and s.verb not in lexicon.LIKING:
        return None
    lasting = s.tense == "present" or s.tense == "can" or (s.tense == "perfect" and bool(s.said & {"always", "never"}))
    if not (lasting or (s.tense == "would" and s.verb == "prefer")) or (s.verb in lexicon.DISLIKING and s.negated):
        return None
    liked = _object(s.body)
    if not liked or not (
        substance(liked) or liked[0].tag == "VB" or s.verb == "prefer" or (is_time(liked) and len(liked) == 1)
    ):
        return None
    if (is_definite(liked) and (s.source.among_people or "of" in s.said or len(liked) > 2)) or (
        liked[0].tag == "VB" and liked[0].lemma in lexicon.TALKING | lexicon.LIGHT
    ):
        return None
    value, negated = key(liked), against or s.negated
    if s.verb == "prefer" and not negated:
        purpose, other = key(after(s.body, "for", "when", "in")), key(after(s.body[1:], "over", "to", "than"))
        contest = kind_of(value) or (
            " ".join(sorted((value, other))) if other else purpose if s.changed or after(s.body, "for") else ""
        )
        if contest:
            return Meaning(
                "preference",
                0.6,
                about("prefers", contest),
                value,
                not s.adds,
                facet=purpose,
                changed=s.changed and not purpose,
                detail=purpose,
            )
    return Meaning("preference", 0.6, about("likes", value), value, negated=negated, detail=beyond(s.body, liked))


def _type_of_use(s: Statement) -> FactType:
    """What a team uses, or anyone uses within a project, belongs to that project."""
    return "project" if s.plural or s.source.turn.project else "profile"


def in_use(s: Statement, tool: Phrase, changed: bool = False) -> Meaning:
    """Tools of one kind share a slot, where a change to one ends the others that served the same purpose."""
    value, purpose = key(tool), key(after(s.body, "for"))
    kind = kind_of(value)
    predicate = about("uses", kind) if kind else about("does", value)
    exclusive = bool(kind) and changed and not s.negated
    return Meaning(
        _type_of_use(s), 0.6, predicate, value, exclusive, s.negated, purpose, purpose, exclusive and not purpose
    )


def _switch(s: Statement) -> Meaning | None:
    new = after(s.body, "to")
    if s.verb in _SWITCHING and s.happened and not s.negated and new and substance(new):
        if starts(s.body, "to", "from", "over", "back") and (s.verb != "move" or kind_of(key(new))):
            old = after(s.body, "from")
            # With the old tool named, the others of its kind are left alone.
            return replace(in_use(s, new, changed=not old), importance=0.7)
    return None


def given_up(s: Statement) -> Meaning | None:
    """What "I switched from A to B" and "I replaced A with B" also say: that A is no longer in use."""
    old: Phrase = []
    if s.happened and not s.negated and s.own:
        if s.verb in _SWITCHING and starts(s.body, "to", "from", "over") and _switch(s):
            old = after(s.body, "from")
        elif s.verb in ("replace", "swap") and after(s.body, "with", "for"):
            old = leading(s.body) if kind_of(key(leading(s.body))) else []
    if not substance(old):
        return None
    said = "".join(word.text + " " * word.spaced for word in old if word.lower not in ("my", "our"))
    return replace(in_use(s, old), negated=True, importance=0.3, detail="", text=f"no longer uses {said}")


def _start_or_stop(s: Statement) -> Meaning | None:
    stops = s.verb in lexicon.ENDING
    if not (stops or s.verb in lexicon.BEGINNING) or not s.happened or s.negated:
        return None
    what = _object(s.body[1:] if starts(s.body, "being") else s.body)
    if (
        not substance(what)
        or after(s.body, "to")
        or (not stops and s.verb != "take up" and not s.body[0].lower.endswith("ing"))
    ):
        return None
    if key(what) in lexicon.DIETS:
        return Meaning("profile", STANDING, "diet", key(what), not stops, stops)
    return replace(in_use(s, what), negated=stops, detail="", type=_type_of_use(s))


def _possession(s: Statement) -> Meaning | None:
    body = s.body[1:] if starts(s.body, "no", "any") else s.body
    thing = leading(body)
    main = head(thing)
    if not main or not (is_concrete(main) or main.lemma in lexicon.RELATIONS or main.lemma in _ILLNESS):
        return None
    if s.verb in ("sell", "rehome") and s.happened and starts(thing, "my", "our", "the") and not s.negated:
        return Meaning("profile", 0.5, about("has", keyed(main)), "", negated=True)
    if s.verb not in ("have", "own") or not (
        s.tense == "present" or (s.tense == "perfect" and s.said & {"for", "since"})
    ):
        return None
    if s.when and s.tense == "present" or is_definite(thing) or starts(thing, "my", "our", "to"):
        return None
    if main.lemma in ("allergy", "intolerance") and (
        cause := after(body, "to") or [w for w in thing[:-1] if w.is_noun]
    ):
        return Meaning("profile", 0.9, about("allergy", key(cause)), key(cause), negated=s.negated)
    kin = main.lemma in lexicon.RELATIONS
    if (
        s.source.in_request
        and not kin
        and main.lemma
        in words("table list array column class method dataset query form field component page endpoint string")
    ):
        return None
    counted = thing[0].is_number and main is not thing[0]
    kind = key([word for word in thing[counted:] if word is not main])
    value = "" if s.negated and not kind else keyed(thing[0]) if counted else kind or "1"
    importance = STANDING if main.lemma in _ILLNESS and not s.negated else 0.6 if kin else 0.5
    return Meaning(
        "relationship" if kin else _type_of_use(s) if s.plural else "profile", importance, about("has", keyed(main)), value,
        exclusive=counted and not s.negated and not s.adds, negated=s.negated, detail=beyond(body, thing), facet=f"counted {kind}" if counted or value == "1" else kind,
    )  # fmt: skip


def _practice(s: Statement) -> Meaning | None:
    """Anything else that someone does as a rule, cannot do, or has never done."""
    never = s.tense == "perfect" and "never" in s.said
    lately = s.tense == "ongoing" and (
        "been" in s.said or s.verb in words("use study learn take teach run train build write read live work")
    )
    if not (
        s.tense in ("present", "former")
        or (s.tense == "can" and (s.negated or s.verb in ("speak", "play")))
        or never
        or lately
    ):
        return None
    if (
        s.verb in lexicon.TALKING
        or s.verb in lexicon.LIKING | lexicon.DISLIKING
        and s.tense != "former"
        or s.verb in ("want", "need", "try")
    ):
        return None
    if (
        s.tense == "former"
        and "used" not in s.said
        or (s.verb == "be" and s.tense != "former" and not never)
        or (s.verb == "have" and s.tense != "former" and not never and not s.said & _HABITUAL)
    ):
        return None
    thing = _object(s.body) if s.verb in lexicon.LIGHT | _PLAIN_DOING else leading(s.body)
    thing = [] if is_time(thing) else thing
    routine = bool(s.said & _HABITUAL) or any(word.tag.endswith("S") and is_time([word]) for word in s.body)
    light = s.verb in lexicon.LIGHT - {"use", "keep", "work", "take", "make", "go", "do"}
    if (
        s.verb in lexicon.TINKERING
        and not (routine or never)
        or (light and not (routine or s.tense == "former" or never or is_specific(s.body)))
    ):
        return None
    if thing and not substance(thing) and not (is_specific(s.body) or substance(s.body) > 1):
        return None
    if (
        not substance(s.body)
        and not is_specific(s.body)
        and not routine
        and (s.verb in lexicon.LIGHT or len(s.body) > 3 or s.source.among_people)
        and not s.changed
    ):
        return None
    if s.tense == "can" and (is_definite(thing) or s.verb in lexicon.LIGHT - {"have"}):
        return None
    if s.source.among_people and (
        s.plural
        or not (
            routine
            or lately
            or is_specific(s.body)
            or s.verb in lexicon.COMMON_VERBS
            or len(s.body) < 7
            and substance(thing)
            and s.verb not in lexicon.LIGHT - {"keep"}
            or "keep" == s.verb
            and substance(thing)
        )
    ):
        return None
    value = key(thing) or s.verb
    if s.tense == "former":
        # "I used to smoke" ends smoking. "I used to live in Hull" must not touch where one lives now.
        return Meaning("profile", 0.4, about("does", value), value, negated=not s.negated, detail=beyond(s.body, thing))
    if s.verb == "use" or (
        s.verb in ("run", "code", "program", "write") and kind_of(key(thing or after(s.body, "in", "on")))
    ):
        return in_use(s, thing or after(s.body, "in", "on"), s.changed) if substance(s.body) else None
    if s.verb in _ONE_AT_A_TIME and not s.negated and is_specific(s.body):
        return Meaning("profile", 0.5, s.verb, key(s.body), not s.adds)
    detail = f"{s.verb} {beyond(s.body, thing)}".strip()
    importance = STANDING if s.negated and s.verb == "eat" and s.own else 0.5
    return Meaning(
        _type_of_use(s) if s.plural else "profile",
        importance,
        about("does", value),
        value,
        negated=s.negated,
        detail=detail,
    )
