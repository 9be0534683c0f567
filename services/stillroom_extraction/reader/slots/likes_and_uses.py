"""What someone likes, has, uses and does, and when they start or stop."""

from dataclasses import replace

from stillroom.remember.predicates import about
from stillroom_extraction.reader.lexicon import DIETS, DISLIKING, LIKING, RELATIONS, words
from stillroom_extraction.reader.phrases import (
    Phrase,
    after,
    beyond,
    head,
    is_specific,
    is_time,
    key,
    keyed,
    leading,
    starts,
)
from stillroom_extraction.reader.slots.alternatives import kind_of, tool_kind
from stillroom_extraction.reader.slots.slot import Slot
from stillroom_extraction.reader.statement import Statement

_PLAIN_DOING = words("play go do eat drink listen watch use have")
_ENDING = words("quit stop give_up drop cut_out ditch abandon cancel")
_SWITCHING = words("switch migrate move change upgrade")
_THE_WHOLE = words("everything database db stack project app codebase code backend frontend editor repo site team")


def habit(s: Statement) -> Slot | None:
    return _taste(s) or _switch(s) or _start_or_stop(s) or _parting(s) or _possession(s)


def _object(phrase: Phrase) -> Phrase:
    """What a liking or a habit is of: in "playing the banjo" and "to play the banjo", the banjo."""
    phrase = phrase[1:] if starts(phrase, "to") else phrase
    if len(phrase) > 1 and keyed(phrase[0]) in _PLAIN_DOING and not phrase[0].is_name:
        inner = leading(phrase[2:] if phrase[1].lower in ("to", "on", "for") else phrase[1:])
        if inner and not is_time(inner):
            return inner
    return leading(phrase)


def _lasting(s: Statement) -> Phrase:
    """The body without "these days", which limits nothing."""
    return [word for word in s.body if not (word.lower == "days" and s.says("these"))]


def _taste(s: Statement) -> Slot | None:
    liked, negated = _object(s.body), s.negated
    if s.verb == "be" and s.holds and s.says("fan", "into"):
        liked = after(s.body, "of", "into") or [word for word in s.complement[:-1] if word.is_noun]
    elif s.verb == "go" and s.happened and starts(s.body, "off"):
        liked, negated = leading(s.body[1:]), True
    elif (s.verb in ("stand", "bear") and s.tense == "can" and negated) or (s.verb in DISLIKING and s.holds):
        liked, negated = liked if s.tense == "can" or not negated else [], True
    elif not (s.verb in LIKING and s.holds) and not (s.tense == "would" and (s.verb == "prefer" or s.says("rather"))):
        return None
    if not (value := key(liked)):
        return None
    if (s.verb == "prefer" or s.says("rather")) and not negated:
        purpose, other = key(after(s.body, "for", "when", "in")), key(after(s.body[1:], "over", "to", "than"))
        if contest := kind_of(value) or (" ".join(sorted((value, other))) if other else key(after(s.body, "for"))):
            settles = bool(kind_of(value) or other or s.changed) and not s.adds
            chosen = Slot(about("prefers", contest), value, "preference", detail=purpose, facet=purpose)
            return replace(chosen, exclusive=settles, changed=s.changed and not purpose)
    detail = "" if s.verb in ("be", "go") else beyond(_lasting(s), liked)
    return Slot(about("likes", value), value, "preference", negated=negated, detail=detail)


def in_use(s: Statement, tool: Phrase, changed: bool = False) -> Slot:
    """Tools of one kind share a slot, where a change to one ends the others that served the same purpose."""
    value, purpose = key(tool), key(after(s.body, "for"))
    purpose = "" if purpose in ("good", "real", "life") else purpose
    kind = tool_kind(value)
    exclusive = bool(kind) and changed and not s.negated
    used = Slot(about("uses", kind) if kind else about("does", value), value, detail=purpose, facet=purpose)
    return replace(used, exclusive=exclusive, negated=s.negated, changed=exclusive and not purpose)


def _switch(s: Statement) -> Slot | None:
    if not s.is_news:
        return None
    if s.verb in ("replace", "swap") and tool_kind(key(s.thing)):
        return in_use(s, new) if key(new := after(s.body, "with", "for")) else None
    new, old = after(s.body, "to"), after(s.body, "from")
    if s.verb not in _SWITCHING or not key(new) or (s.verb == "move" and not tool_kind(key(new))):
        return None
    # With the old tool named, the others of its kind are left alone.
    plain = starts(s.body, "to", "from", "over", "back") or (old and tool_kind(key(new)))
    return in_use(s, new, changed=not old) if plain else None


def given_up(s: Statement) -> tuple[Slot, Phrase] | None:
    """What "I switched from A to B" and "I replaced A with B" also say: that A is no longer in use."""
    old = s.thing if s.verb in ("replace", "swap") else after(s.body, "from")
    if not s.own or s.is_passing or not _switch(s) or not (tool_kind(key(old)) or is_specific(old)):
        return None
    # Moving billing off a database says nothing of its other uses.
    main = head(s.thing) if s.verb in _SWITCHING else None
    part = after(s.body, "for") or (s.thing if main and main.lemma not in _THE_WHOLE else [])
    return replace(in_use(s, old), negated=True, detail=key(part), facet=key(part)), old


def _start_or_stop(s: Statement) -> Slot | None:
    stops, gerund = s.verb in _ENDING, bool(s.body) and s.body[0].lower.endswith("ing")
    what = _object(s.body[1:] if starts(s.body, "being", "on") else s.body)
    if (
        not (stops or s.verb == "take up" or (s.verb in ("start", "begin") and gerund))
        or not s.is_news
        or not key(what)
    ):
        return None
    # One also stops a server, quits an editor, drops a phone and cancels a lesson, and goes on with all four.
    program = tool_kind(key(what)) and not gerund and (s.verb == "stop" or s.says("by", "with", "without"))
    slip = (s.verb == "drop" and (starts(what, "my", "our") or not is_specific(what))) or s.says("accidentally")
    lesson = s.verb == "cancel" and what[-1].lemma in ("class", "lesson", "session", "practice", "appointment")
    if stops and (program or slip or (lesson and s.when) or s.names_an_hour):
        return None
    if key(what) in DIETS:
        return Slot("diet", key(what), exclusive=not stops, negated=stops)
    return replace(in_use(s, what), negated=stops)


def _parting(s: Statement) -> Slot | None:
    rid = s.verb == "get" and starts(s.body, "rid")
    thing = leading(s.body[2:]) if rid else s.thing
    if not (rid or s.verb in ("sell", "rehome", "give away")) or not s.is_news:
        return None
    if not starts(thing, "my", "our", "the") or not (main := head(thing)):
        return None
    return (
        Slot("owns", keyed(main), negated=True) if main.is_name else Slot(about("has", keyed(main)), "", negated=True)
    )


def _possession(s: Statement) -> Slot | None:
    body = s.body[1:] if starts(s.body, "no", "any") else s.body
    thing = leading(body)
    if s.verb not in ("have", "own", "drive") or not s.holds or s.when or not (main := head(thing)):
        return None
    cause = key(after(body, "to") or [word for word in thing[:-1] if word.is_noun])
    if main.lemma in ("allergy", "intolerance") and cause:
        return Slot(about("allergy", cause), cause, negated=s.negated)
    kin = main.lemma in RELATIONS or main.lower in RELATIONS
    if main.is_name and starts(thing, "a", "an") and not kin:
        driven = s.verb == "drive" and not s.negated
        owned = Slot("owns", keyed(main), negated=s.negated, detail=beyond(body, [main]), facet="driven" * driven)
        return in_use(s, thing, s.changed) if tool_kind(key(thing)) else replace(owned, exclusive=driven and not s.adds)
    if s.verb == "drive" or starts(thing, "my", "our", "to", "the"):
        return None
    counted = thing[0].is_number and main is not thing[0]
    kind = key([word for word in thing[counted:] if word is not main])
    value = "" if s.negated and not kind else keyed(thing[0]) if counted else kind or "1"
    # "One cat on my lap" and "two sisters in Rome" are not all that there are.
    some = s.says("more", "other") or (not s.changed and beyond(body, thing) not in ("", "home", "total"))
    return Slot(
        about("has", keyed(main)),
        value,
        "relationship" if kin else "profile",
        exclusive=counted and not s.negated and not s.adds and not some,
        negated=s.negated,
        detail=beyond(body, thing),
        facet=f"counted {kind}" if counted or value == "1" else kind,
    )


def practice(s: Statement) -> Slot | None:
    """Anything else that someone does as a rule, once did, cannot do, or has never done."""
    thing = _object(s.body) if s.verb in _PLAIN_DOING else s.thing
    thing = [] if is_time(thing) else (after(thing, "of") or thing) if thing and thing[0].is_number else thing
    value = key(thing) or s.verb  # "10 mg of lisinopril" is about lisinopril
    if s.tense == "former" and s.says("used"):
        # "I used to smoke" ends smoking. "I used to live in Hull" must not touch where one lives now.
        return Slot(about("does", value), value, None, negated=not s.negated, detail=beyond(s.body, thing))
    if s.verb in ("be", "have") or not (s.holds or s.tense == "can"):
        return None
    tool = thing or after(s.body, "in", "on")
    if key(tool) and (
        s.verb == "use" or (s.verb in ("run", "code", "write", "deploy", "host") and tool_kind(key(tool)))
    ):
        return in_use(s, tool, s.changed)
    if s.verb in ("bank", "weigh", "earn", "wake up", "get up", "commute") and not s.negated and is_specific(s.body):
        return Slot(s.verb, key(s.body), exclusive=not s.adds, facet=key(after(s.body, "from")))
    manner = "well" if s.negated and s.says("well", "fluently") else ""
    detail = " ".join(filter(None, (s.verb, beyond(_lasting(s), thing), manner)))
    # "I now buy flour from Dunsley" revises where it is bought, and not when.
    facet = " ".join([s.verb, *(word.lower for word in s.body if word.tag == "IN")])
    revises = s.changed and not s.negated and facet != s.verb and bool(thing)
    done = Slot(about("does", value), value, None, negated=s.negated, detail=detail, facet=facet)
    return replace(done, exclusive=revises, changed=revises)
