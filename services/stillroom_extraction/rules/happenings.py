"""What someone did, decided, must do or hopes to do."""

from dataclasses import replace

from stillroom.model.memories import FactType
from stillroom.remember.predicates import about
from stillroom_extraction.rules import lexicon
from stillroom_extraction.rules.habits import in_use
from stillroom_extraction.rules.lexicon import words
from stillroom_extraction.rules.phrases import (
    Meaning,
    Phrase,
    after,
    beyond,
    head,
    is_definite,
    is_specific,
    key,
    keyed,
    leading,
    starts,
    substance,
)
from stillroom_extraction.rules.rivals import kind_of
from stillroom_extraction.rules.statements import Statement

_PREPARING = words("train save prepare study revise apply aim")
_MAKING = words("work build write develop make create design hack renovate restore launch start organise organize plan")
_NO_PLAN = lexicon.TALKING - words("help support explore share") | words("be keep stay continue make_sure see try use")
_SOMEDAY = words("someday eventually within")


def _task(s: Statement, type: FactType, importance: float, verb: str, phrase: Phrase) -> Meaning:
    """Doing a thing and meaning to do it share a slot, so that the deed closes the to-do."""
    thing = leading(phrase)
    value = f"{verb} {key(thing or phrase)}".strip()
    return Meaning(
        type, importance, about("task", value), value, negated=s.negated, detail=beyond(phrase, thing) if thing else ""
    )


def decision(s: Statement) -> Meaning | None:
    chose = s.verb in lexicon.CHOOSING or (s.verb == "go" and starts(s.body, "with") and not starts(s.body[1:], "my"))
    if not chose or not s.happened or not (substance(s.body) or is_specific(s.body)):
        return None
    if (
        s.verb in ("agree", "settle")
        and not starts(s.body, "to", "on")
        or (s.verb == "pick" and not is_specific(s.body))
    ):
        return None
    if s.negated or (s.source.among_people and substance(s.body) < 2 and not is_specific(s.body)):
        return None
    using = (
        starts(s.body, "to")
        and len(s.body) > 2
        and s.body[1].lower in ("use", "go", "stick", "switch", "adopt", "settle")
    )
    choice = s.body[2:] if using else s.body
    choice = leading(choice[1:] if starts(choice, "with", "on", "to", "for") else choice)
    if kind_of(key(choice)):
        replaces = bool(after(s.body, "for")) or s.changed or "switch" in s.said
        return replace(in_use(s, choice, replaces), type="decision", importance=0.8)
    if using and (is_definite(choice) or not substance(choice)) and not is_specific(choice):
        return None
    return Meaning("decision", 0.7, about("decided", key(s.body)), key(s.body))


def intention(s: Statement) -> Meaning | None:
    body = s.body
    obliged = s.tense == "must" or (s.verb in ("need", "have") and s.tense == "present" and starts(body, "to"))
    wished = s.verb in lexicon.WISHING and (
        s.tense == "would"
        if s.verb in ("like", "love")
        else s.tense in ("present", "ongoing") or (s.tense == "perfect" and "always" in s.said)
    )
    if s.verb in _PREPARING and s.tense == "ongoing" and (aim := after(body, "for")) and substance(aim):
        return _task(s, "goal", 0.6, s.verb, aim)
    if s.tense in ("must", "future"):
        verb, phrase = s.verb, body
    elif (
        (obliged or wished)
        and len(body) > 1
        and (starts(body, "to") or body[1].lower.endswith("ing") and starts(body, "of", "about", "on"))
    ):
        verb, phrase = keyed(body[1]) if body[1].lower.endswith("ing") else body[1].lemma, body[2:]
    elif wished and s.verb == "consider" and body and body[0].lower.endswith("ing"):
        verb, phrase = body[0].lemma, body[1:]
    else:
        return None
    if s.source.clause.mode != "noted" and not _is_a_plan(s, verb, phrase):
        return None
    return _task(s, "todo" if obliged or (s.tense == "future" and s.when) else "goal", 0.6, verb, phrase)


def _is_a_plan(s: Statement, verb: str, phrase: Phrase) -> bool:
    thing = leading(phrase)
    if (
        verb in _NO_PLAN
        and not (verb in ("be", "see") and s.when)
        and not (verb == "be" and starts(phrase, "a", "an") and substance(thing))
    ):
        return False
    if starts(phrase, "sure", "out", "how", "what") or (s.negated and not s.when):
        return False
    lasting = verb in lexicon.LIFE_CHANGING or bool(s.said & _SOMEDAY)
    if not (substance(phrase) or is_specific(phrase) or (lasting and s.when)) or (
        thing and not substance(thing) and not is_specific(phrase)
    ):
        return False
    if s.when and s.when.day:
        return True
    if s.source.in_request or s.tense == "future" or s.verb == "try":
        return (
            lasting
            and verb not in ("run", "apply", "pass", "cut", "open")
            or (lasting and not s.source.in_request)
            or (s.verb in ("plan", "aim") and is_specific(phrase))
        )
    if s.source.among_people:
        return lasting or is_specific(phrase) or (s.verb == "plan" and verb not in lexicon.LIGHT)
    return (
        verb not in lexicon.TINKERING - {"call", "return", "fix", "update"}
        or not is_definite(thing)
        and starts(thing, "my", "our")
    )


def undertaking(s: Statement) -> Meaning | None:
    """Something under way, or in the diary."""
    thing = leading(s.body[1:] if starts(s.body, "on") else s.body)
    if (
        s.when
        and s.tense in ("present", "ongoing")
        and s.verb not in lexicon.TALKING | lexicon.LIKING | words("want need try")
    ):
        main = head(thing)
        if "been" not in s.said and (
            substance(s.body) or (main and main.lemma in lexicon.APPOINTMENTS) or s.verb in lexicon.LIFE_CHANGING
        ):
            return _task(s, "event", 0.5, s.verb, s.body)
    if s.tense != "ongoing" or s.negated:
        return None
    if s.verb in _MAKING and (s.verb != "work" or starts(s.body, "on")) and not starts(s.body, "to"):
        if (substance(thing) and not is_definite(thing)) or (thing and (substance(s.body) > 1 or is_specific(s.body))):
            return _task(s, "project", 0.6, "make", s.body[1:] if starts(s.body, "on") else s.body)
    if (
        s.verb in lexicon.LIFE_CHANGING | words("expect get go")
        and s.verb not in ("run", "learn", "study")
        and (
            is_specific(s.body)
            or starts(s.body, "a", "married", "twins")
            and substance(s.body)
            or starts(s.body, "married")
        )
    ):
        return (
            _task(s, "goal", 0.5, s.verb, s.body)
            if s.verb != "get" or starts(s.body, "married") or (main := head(thing)) and main.lemma in lexicon.PETS
            else None
        )
    return None


def event(s: Statement) -> Meaning | None:
    if not s.happened or s.negated or s.verb in lexicon.LIKING | lexicon.WISHING - {"try"} or s.verb == "need":
        return None
    dated = s.when is not None
    passive = (
        s.verb in ("be", "get")
        and bool(s.body)
        and s.body[0].tag == "VBN"
        and s.body[0].lemma in lexicon.MILESTONES | words("accept invite offer elect injure")
    )
    milestone = s.verb in lexicon.MILESTONES or s.verb in ("grow up", "pass away") or passive
    thing = leading(s.body)
    if (s.verb in lexicon.TALKING and not (dated and is_specific(s.body))) or (
        s.verb == "be" and not passive and not (dated and starts(s.body, "in", "at"))
    ):
        return None
    if (
        s.verb in lexicon.TINKERING
        and not (dated and substance(s.body))
        and not (s.verb in ("add", "implement", "receive") and is_specific(s.body))
    ):
        return None
    if not substance(s.body) and not (milestone and (not thing or passive or is_specific(s.body))):
        return None
    if thing and not substance(thing) and not passive and not is_specific(s.body) and substance(s.body) < 2:
        return None
    recent = bool(s.said & {"just", "recently", "finally", "last"})
    if not (
        dated or is_specific(s.body) or (milestone and not is_definite(thing)) or (recent and not is_definite(thing))
    ):
        fresh = starts(thing, "a", "an", "my", "our") or (s.verb == "go" and not s.plural)
        if (
            s.source.in_request
            or s.source.clause.mode == "guessed"
            and not fresh
            or (s.source.among_people and (not fresh or s.plural or s.verb in lexicon.LIGHT - {"go"}))
        ):
            return None
        if not fresh and s.verb in lexicon.LIGHT | words("run change see read write"):
            return None
    return _task(s, "event", 0.6 if milestone else 0.5 if dated else 0.4, s.verb, s.body)
