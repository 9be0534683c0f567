"""What someone likes, has, uses and does, and when they start or stop."""

from dataclasses import replace

from stillroom.model.memories import FactType
from stillroom.remember.predicates import about
from stillroom_extraction.reader import lexicon
from stillroom_extraction.reader.lexicon import words
from stillroom_extraction.reader.meaning import STANDING, Meaning
from stillroom_extraction.reader.phrases import (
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
from stillroom_extraction.reader.rivals import kind_of, tool_kind
from stillroom_extraction.reader.statements import Statement

_PLAIN_DOING = words("play go do eat drink listen watch use have")
_ONE_AT_A_TIME = words("bank weigh earn wake_up get_up commute")
_SWITCHING = words("switch migrate move change upgrade")
_ILLNESS = words("diabetes asthma epilepsy adhd arthritis dyslexia disease syndrome disorder ibs hypertension")
_HABITUAL = words("every each usually often always regularly daily weekly twice most mostly normally never")
_LASTING = words("use study learn take teach run train read live work do play see date wear rent recover raise coach")
"""Verbs whose "-ing" form tells of weeks and not of this minute."""
_EMPTY_ALONE = lexicon.LIGHT - words("use keep work take make go do")
_SITTINGS = words("class lesson session practice appointment")
_THE_WHOLE = words("""everything database db stack project app application codebase code backend frontend editor repo
    infrastructure site team company ci hosting laptop note ticket service""")
_PARTS_OF_CODE = words("table list array column class method dataset query form field component page endpoint string")


def habit(s: Statement) -> Meaning | None:
    return _taste(s) or _switch(s) or _start_or_stop(s) or _parting(s) or _possession(s) or _practice(s)


def _object(phrase: Phrase) -> Phrase:
    """What a liking or a habit is of: in "playing the banjo" and "to play the banjo", the banjo."""
    phrase = phrase[1:] if starts(phrase, "to") else phrase
    if len(phrase) > 1 and keyed(phrase[0]) in _PLAIN_DOING and not phrase[0].is_name:
        inner = leading(phrase[2:] if phrase[1].lower in ("to", "on", "for") else phrase[1:])
        if inner and not is_time(inner):
            return inner
    return leading(phrase)


def _taste(s: Statement) -> Meaning | None:
    if s.verb == "go" and s.happened and starts(s.body, "off") and substance(gone := leading(s.body[1:])):
        return Meaning("preference", 0.6, about("likes", key(gone)), key(gone), negated=True)
    if s.verb == "care" and s.negated and starts(s.body, "for") and substance(shunned := leading(s.body[1:])):
        return Meaning("preference", 0.6, about("likes", key(shunned)), key(shunned), negated=True)
    rather = s.tense == "would" and (s.verb == "prefer" or "rather" in s.said)
    unbearable = s.verb in ("stand", "bear", "stomach", "abide") and s.tense == "can" and s.negated
    lasting = s.tense == "present" or (s.tense == "perfect" and s.says("always", "never"))
    against = unbearable or (s.verb in lexicon.DISLIKING and lasting and not s.negated)
    if not (against or rather or (s.verb in lexicon.LIKING and lasting)):
        return None
    liked = s.body[2:] if starts(s.body, "it") and not s.among_people else _object(s.body)
    if not _can_be_liked(s, liked):
        return None
    value, negated = key(liked), against or s.negated
    if (rather or s.verb == "prefer") and not negated:
        purpose, other = key(after(s.body, "for", "when", "in")), key(after(s.body[1:], "over", "to", "than"))
        if contest := kind_of(value) or (" ".join(sorted((value, other))) if other else key(after(s.body, "for"))):
            chosen = Meaning("preference", 0.6, about("prefers", contest), value, detail=purpose, facet=purpose)
            settles = bool(kind_of(value) or other or s.changed) and not s.adds
            return replace(chosen, exclusive=settles, changed=s.changed and not purpose)
    return Meaning("preference", 0.6, about("likes", value), value, negated=negated, detail=beyond(s.body, liked))


def _can_be_liked(s: Statement, liked: Phrase) -> bool:
    if starts(s.body, "it"):
        return s.substance > 0 and not s.among_people
    if not liked or s.verb in lexicon.TALKING - {"stand"}:
        return False
    if starts(s.body, "to") and liked[0].tag == "VB":
        return liked[0].lemma not in lexicon.TALKING | lexicon.LIGHT or (s.volunteered and s.verb != "hate")
    if s.among_people and liked[0].tag == "VBG" and (not is_concrete(liked[0]) or s.says("the")):
        return s.specific
    if len(liked) == 2 and liked[0].lower in ("option", "version", "plan", "idea", "number"):
        return False
    if len(liked) > 1 and liked[0].tag == "JJ" and liked[-1].lemma in ("answer", "reply", "response", "explanation"):
        return True
    if starts(liked, "the"):
        # Between people, "I love the colours" is a compliment.
        main = head(liked)
        named = all(word.is_name for word in liked[1:] if word.is_noun) and substance(liked) > 0
        return named or (not s.among_people and not s.in_request and main is not None and is_concrete(main))
    if s.verb == "prefer" and not starts(liked, "to"):
        return bool(key(liked))
    return substance(liked) > 0 or (len(liked) == 1 and is_time(liked))


def _type_of_use(s: Statement) -> FactType:
    """What a team uses, or anyone uses within a project, belongs to that project."""
    return "project" if (s.plural and not s.source.clause.company) or s.source.turn.project else "profile"


def in_use(s: Statement, tool: Phrase, changed: bool = False) -> Meaning:
    """Tools of one kind share a slot, where a change to one ends the others that served the same purpose."""
    value, purpose = key(tool), key(after(s.body, "for"))
    purpose = "" if purpose in ("good", "real", "life") else purpose
    kind = tool_kind(value)
    exclusive = bool(kind) and changed and not s.negated
    used = Meaning(_type_of_use(s), 0.6, about("uses", kind) if kind else about("does", value), value)
    return replace(
        used, exclusive=exclusive, negated=s.negated, detail=purpose, facet=purpose, changed=exclusive and not purpose
    )


def _switch(s: Statement) -> Meaning | None:
    if not s.happened or s.negated:
        return None
    if s.verb in ("replace", "swap") and tool_kind(key(s.thing)):
        return in_use(s, new) if substance(new := after(s.body, "with", "for")) else None
    new = after(s.body, "to")
    if s.verb not in _SWITCHING or not substance(new) or (s.verb == "move" and not tool_kind(key(new))):
        return None
    if not starts(s.body, "to", "from", "over", "back") and not (after(s.body, "from") and tool_kind(key(new))):
        return None
    # With the old tool named, the others of its kind are left alone.
    return replace(in_use(s, new, changed=not after(s.body, "from")), importance=0.7)


def given_up(s: Statement) -> Meaning | None:
    """What "I switched from A to B" and "I replaced A with B" also say: that A is no longer in use."""
    if not s.own or s.is_passing or not _switch(s):
        return None
    old = s.thing if s.verb in ("replace", "swap") else after(s.body, "from")
    if not substance(old) or not (tool_kind(key(old)) or is_specific(old)):
        return None
    said = "".join(word.text + " " * word.spaced for word in old if word.lower not in ("my", "our"))
    ended = replace(in_use(s, old), negated=True, importance=0.3, text=f"no longer uses {said.strip()}")
    # Moving billing off a database says nothing of its other uses.
    part = after(s.body, "for") or _part_moved(s)
    if not part:
        return ended
    purpose = " ".join({"my": "their", "our": "their"}.get(word.lower, word.text) for word in part)
    return replace(ended, detail=key(part), facet=key(part), text=f"{ended.text} for {purpose}")


def _part_moved(s: Statement) -> Phrase:
    main = head(s.thing) if s.verb in _SWITCHING else None
    return s.thing if main and is_concrete(main) and main.lemma not in _THE_WHOLE else []


def _start_or_stop(s: Statement) -> Meaning | None:
    stops = s.verb in lexicon.ENDING
    if not (stops or s.verb in lexicon.BEGINNING) or not s.happened or s.negated or not s.body:
        return None
    what = _object(s.body[1:] if starts(s.body, "being", "on") else s.body)
    if not substance(what) or starts(s.body, "by", "at") or (s.verb == "drop" and not is_specific(what)):
        return None
    if stops and _is_a_moment(s, what):
        return None
    if s.among_people and not (s.when or s.specific or stops or s.substance > 1):
        return None
    if not stops and s.verb != "take up" and not s.body[0].lower.endswith("ing"):
        return None
    if key(what) in lexicon.DIETS:
        return Meaning("profile", STANDING, "diet", key(what), exclusive=not stops, negated=stops)
    return replace(in_use(s, what), negated=stops)


def _is_a_moment(s: Statement, what: Phrase) -> bool:
    """One also stops a server, quits an editor and drops a phone, and goes on using all three."""
    if s.names_an_hour or s.says("accidentally") or (s.verb == "drop" and starts(what, "my", "our")):
        return True
    if s.verb == "cancel" and s.when and (main := head(what)) and main.lemma in _SITTINGS:
        return True
    program = bool(tool_kind(key(what))) and not s.body[0].lower.endswith("ing")
    return program and (s.verb == "stop" or (s.verb == "quit" and s.says("by", "with", "without")))


def _parting(s: Statement) -> Meaning | None:
    rid = s.verb == "get" and starts(s.body, "rid")
    thing = leading(s.body[2:]) if rid else s.thing
    if not (rid or s.verb in ("sell", "rehome", "give away")) or not s.happened or s.negated:
        return None
    if not starts(thing, "my", "our", "the") or not substance(thing) or not (main := head(thing)):
        return None
    if main.is_name:
        return Meaning("profile", 0.5, "owns", keyed(main), negated=True)
    return Meaning("profile", 0.5, about("has", keyed(main)), "", negated=True)


def _possession(s: Statement) -> Meaning | None:
    body = s.body[1:] if starts(s.body, "no", "any") else s.body
    thing = leading(body)
    main = head(thing)
    now = (s.tense == "present" and not s.when) or (s.tense == "perfect" and s.says("for", "since"))
    if s.verb not in ("have", "own", "drive") or not now or not main or starts(thing, "my", "our", "to", "the"):
        return None
    kin = main.lemma in lexicon.RELATIONS or main.lower in lexicon.RELATIONS
    ill = main.lower in _ILLNESS
    if main.is_name and starts(thing, "a", "an") and not kin:
        if tool_kind(key(thing)):
            return in_use(s, thing, s.changed)
        driven = s.verb == "drive" and not s.negated
        owned = Meaning("profile", 0.5, "owns", keyed(main), negated=s.negated, detail=beyond(body, [main]))
        return replace(owned, exclusive=driven and not s.adds, facet="driven" if driven else "")
    if s.verb == "drive" or not (kin or ill or _is_worth_having(s, thing)):
        return None
    if main.lemma in ("allergy", "intolerance") and (
        cause := after(body, "to") or [w for w in thing[:-1] if w.is_noun]
    ):
        return Meaning("profile", 0.9, about("allergy", key(cause)), key(cause), negated=s.negated)
    counted = thing[0].is_number and main is not thing[0]
    kind = key([word for word in thing[counted:] if word is not main])
    value = "" if s.negated and not kind else keyed(thing[0]) if counted else kind or "1"
    return Meaning(
        "relationship" if kin else _type_of_use(s) if s.plural else "profile",
        STANDING if ill and not s.negated else 0.6 if kin else 0.5,
        about("has", keyed(main)),
        value,
        exclusive=counted and not s.negated and not s.adds and not s.says("more", "other") and not _counts_some(s),
        negated=s.negated,
        detail=beyond(body, thing),
        facet=f"counted {kind}" if counted or value == "1" else kind,
    )


def _counts_some(s: Statement) -> bool:
    """ "One cat on my lap" and "two sisters in Rome" are not all that there are."""
    return not s.changed and key(after(s.body, "on", "in", "at", "with")) not in ("", "home", "total")


def _is_worth_having(s: Statement, thing: Phrase) -> bool:
    main = head(thing)
    if main is None or not is_concrete(main) or (main.lemma in _PARTS_OF_CODE and (s.in_request or len(thing) > 2)):
        return False
    return not s.among_people or not (s.plural or s.negated or (s.substance < 3 and not s.specific))


def _practice(s: Statement) -> Meaning | None:
    """Anything else that someone does as a rule, once did, cannot do, or has never done."""
    thing = _object(s.body) if s.verb in lexicon.LIGHT | _PLAIN_DOING else s.thing
    thing = [] if is_time(thing) else thing
    if not _is_lasting(s) or not _is_worth_doing(s, thing):
        return None
    if thing and thing[0].is_number:
        thing = after(thing, "of") or thing  # "10 mg of lisinopril" is about lisinopril
    value = key(thing) or s.verb
    if s.tense == "former":
        # "I used to smoke" ends smoking. "I used to live in Hull" must not touch where one lives now.
        return Meaning("profile", 0.4, about("does", value), value, negated=not s.negated, detail=beyond(s.body, thing))
    tool = thing or after(s.body, "in", "on")
    if s.verb == "use" or (s.verb in ("run", "code", "program", "write", "deploy", "host") and tool_kind(key(tool))):
        return in_use(s, tool, s.changed) if substance(tool) else None
    if s.verb in _ONE_AT_A_TIME and not s.negated and s.specific:
        return Meaning("profile", 0.5, s.verb, key(s.body), exclusive=not s.adds, facet=key(after(s.body, "from")))
    type = _type_of_use(s) if s.plural else "profile"
    importance = STANDING if s.negated and s.verb == "eat" and s.tense != "perfect" else 0.5
    limits = [word for word in s.body if not (word.lower == "days" and s.says("these"))]
    manner = "well" if s.negated and s.says("well", "fluently") else ""
    detail = " ".join(filter(None, (s.verb, beyond(limits, thing), manner)))
    done = Meaning(type, importance, about("does", value), value, negated=s.negated, detail=detail)
    # "I now buy flour from Dunsley" revises where it is bought, and not when.
    facet = " ".join([s.verb, *(word.lower for word in s.body if word.tag == "IN")])
    revises = s.changed and not s.negated and facet != s.verb
    return replace(done, facet=facet, exclusive=revises, changed=revises)


def _is_routine(s: Statement) -> bool:
    return s.says(*_HABITUAL) or any(word.tag.endswith("S") and is_time([word]) for word in s.body)


def _is_lasting(s: Statement) -> bool:
    """Whether the verb and its tense tell of how things are, or long were."""
    if s.verb in lexicon.TALKING or s.verb in ("want", "need"):
        return False
    if s.tense == "former":
        return s.says("used")
    if s.tense == "perfect":
        return s.says("never") or (s.negated and s.says("since", "years") and not s.among_people)
    if s.verb in lexicon.LIKING | lexicon.DISLIKING | {"be", "try"} or (s.verb == "have" and not _is_routine(s)):
        return s.verb == "have" and s.tense == "can" and s.negated
    if s.verb in ("fix", "test", "edit", "install", "review") and s.volunteered and s.thing and s.thing[0].tag == "NNS":
        return s.tense == "present"
    if s.tense == "future":
        return s.negated and s.verb in ("eat", "drink", "fly", "buy")
    if s.verb in lexicon.TINKERING | _EMPTY_ALONE and not _is_routine(s):
        return s.verb in _EMPTY_ALONE - {"get"} and s.tense == "present" and s.specific and not s.among_people
    if s.tense == "can":
        return s.negated or s.verb in ("speak", "play")
    if s.tense == "ongoing":
        return s.says("been") or s.verb in _LASTING
    return s.tense == "present" and not (s.verb == "keep" and bool(s.body) and s.body[0].lower.endswith("ing"))


def _is_worth_doing(s: Statement, thing: Phrase) -> bool:
    if s.among_people and (s.plural or not s.substance):
        return False
    if s.specific and (s.substance or s.verb not in lexicon.LIGHT):
        return s.tense != "can" or not s.in_request
    if any(word.is_noun for word in thing) and not substance(thing) and s.substance < 2:
        return False
    if is_definite(thing) and s.verb not in ("play", "learn", "coach") and (s.tense != "present" or s.negated):
        return False
    if not s.substance:
        # "I smoke", "I cannot swim", "I work remotely", "I knit on Sundays".
        meaningful = s.verb not in lexicon.LIGHT | lexicon.ENDING or (s.verb == "work" and bool(s.body))
        timed = _is_routine(s) and s.verb not in _EMPTY_ALONE and any(is_time([word]) for word in s.body)
        return timed or (meaningful and len(s.body) <= 3 and (s.tense != "ongoing" or starts(s.body, "to")))
    return not s.among_people or _is_more_than_small_talk(s, thing)


def _is_more_than_small_talk(s: Statement, thing: Phrase) -> bool:
    if s.tense == "ongoing":
        studies = s.verb in ("learn", "study", "teach", "train", "coach")
        return bool(substance(thing)) and (studies or (s.says("been") and s.substance > 1 and s.verb != "do"))
    if s.verb == "be" and s.tense == "former":
        return starts(s.body, "a", "an", "in")
    plain = s.verb in lexicon.COMMON_VERBS or (s.verb not in lexicon.LIGHT and len(s.body) < 6 and substance(thing) > 0)
    return plain or s.tense != "present" or (_is_routine(s) and not s.says("always"))
