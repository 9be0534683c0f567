"""What someone did, decided, must do or hopes to do."""

from dataclasses import replace

from stillroom.model.memories import FactType
from stillroom.remember.predicates import about
from stillroom_extraction.reader import lexicon
from stillroom_extraction.reader.habits import in_use
from stillroom_extraction.reader.lexicon import words
from stillroom_extraction.reader.meaning import Meaning
from stillroom_extraction.reader.phrases import (
    Phrase,
    after,
    beyond,
    head,
    is_definite,
    is_specific,
    is_time,
    key,
    leading,
    starts,
    substance,
)
from stillroom_extraction.reader.rivals import tool_kind
from stillroom_extraction.reader.statements import Statement

_PREPARING = words("train save prepare study revise apply aim")
_MAKING = words("""work build write develop make create design hack renovate restore launch start organise organize plan
    open migrate record knit""")
_NO_PLAN = (lexicon.TALKING - words("help support explore share send")) | words("be keep stay continue try use")
_ADOPTING = words("use go stick switch adopt settle move migrate")
_DONE_TO = lexicon.MILESTONES | words("accept invite offer elect award select admit")
_EVERYDAY = lexicon.LIGHT | words("run change see read write open close type pick")
_LEAVING_A_MARK = words("join open start sign finish complete build write attend visit take get paint volunteer")
_ERRANDS = words("call return fix update")


def _task(s: Statement, type: FactType, importance: float, verb: str, phrase: Phrase) -> Meaning:
    """Doing a thing and meaning to do it share a slot, so that the deed closes the to-do."""
    thing = leading(phrase)
    value = f"{verb} {key(thing or phrase)}".strip()
    detail = beyond(phrase, thing) if thing else ""
    return Meaning(type, importance, about("task", value), value, negated=s.negated, detail=detail)


def decision(s: Statement) -> Meaning | None:
    if not _chooses(s) or not (
        s.substance or s.specific or (starts(s.body, "to") and len(s.body) > 3 and not s.in_request)
    ):
        return None
    adopting = starts(s.body, "to") and len(s.body) > 2 and s.body[1].lower in _ADOPTING
    choice = s.body[2:] if adopting else s.body
    choice = leading(choice[1:] if starts(choice, "with", "on", "to", "for") else choice)
    if adopting and starts(choice, "a", "an") and not (s.specific or s.substance > 1) and s.says("use"):
        return None
    if tool_kind(key(choice)) and not s.says("not"):
        replaces = bool(after(s.body, "for")) or s.changed or s.says("switch", "move", "migrate")
        return replace(in_use(s, choice, replaces), type="decision", importance=0.7)
    if (not s.substance and s.in_request) or (
        s.substance < 2 and not s.specific and (s.among_people or is_definite(choice))
    ):
        return None
    return Meaning("decision", 0.7, about("decided", key(s.body)), key(s.body), negated=starts(s.body, "not"))


def _chooses(s: Statement) -> bool:
    if not s.happened or s.negated:
        return False
    if s.verb == "go":
        return starts(s.body, "with") and not starts(s.body[1:], "my") and not s.among_people
    if s.verb in ("agree", "settle"):
        return starts(s.body, "to", "on", "that")
    return s.verb in lexicon.CHOOSING and (s.verb != "pick" or s.specific)


def intention(s: Statement) -> Meaning | None:
    if s.verb in _PREPARING and s.tense == "ongoing" and substance(aim := after(s.body, "for")):
        return _task(s, "goal", 0.6, s.verb, aim) if not s.says("other") else None
    obliged = s.tense == "must" or (s.verb in ("need", "have") and s.tense == "present" and starts(s.body, "to"))
    if not (meant := _meant(s, obliged)) or not (s.noted or _is_a_plan(s, *meant)):
        return None
    return _task(s, "todo" if obliged or (s.tense == "future" and s.when) else "goal", 0.6, *meant)


def _meant(s: Statement, obliged: bool) -> tuple[str, Phrase] | None:
    """The verb that someone means to do, and what follows it."""
    if s.tense in ("must", "future"):
        return s.verb, s.body
    if s.verb in ("like", "love"):
        wished = s.tense == "would"
    elif s.verb == "be":
        wished = s.tense == "present" and starts(
            s.body, "determined", "about", "due", "scheduled", "set", "supposed", "meant"
        )
    else:
        now = s.tense in ("present", "ongoing") or (s.tense == "perfect" and s.says("always"))
        wished = s.verb in lexicon.WISHING and now
    body = s.body[1:] if s.verb == "be" else s.body
    if not (obliged or wished) or not body:
        return None
    if len(body) > 1 and starts(body, "to"):
        return body[1].lemma, body[2:]
    body = body[1:] if starts(body, "of", "about", "on") else body
    return (body[0].lemma, body[1:]) if body and body[0].tag == "VBG" else None


def _is_a_plan(s: Statement, verb: str, phrase: Phrase) -> bool:
    thing, dated = leading(phrase), bool(s.when and s.when.day)
    becoming = verb == "be" and starts(phrase, "a", "an") and substance(thing) > 0
    if verb in _NO_PLAN and not becoming and not (verb in ("be", "see") and dated):
        return False
    if starts(phrase, "sure", "out", "how", "what", "more") or (s.negated and not dated):
        return False
    lasting = (
        verb in lexicon.LIFE_CHANGING
        or becoming
        or s.says("someday", "eventually", "within", "day")
        or starts(phrase, "better")
    )
    if not is_specific(phrase) and not (
        substance(phrase if starts(phrase, "better") else thing or phrase)
        or (lasting and not thing and (dated or s.specific))
    ):
        return False
    if dated or s.says("should"):
        return dated
    if s.tense == "future" and is_definite(thing):
        return False
    if s.in_request or s.tense in ("future", "would") or s.verb == "try":
        # A program too is run, opened and saved.
        technical = s.in_request and verb in ("run", "apply", "pass", "cut", "open", "launch", "learn", "train")
        return (lasting and not technical and not (s.in_request and s.tense == "would")) or (
            s.verb in ("plan", "aim") and is_specific(phrase)
        )
    if s.among_people:
        return lasting or is_specific(phrase) or (s.verb == "plan" and verb not in lexicon.LIGHT)
    return verb not in lexicon.TINKERING - _ERRANDS or starts(thing, "my", "our")


def undertaking(s: Statement) -> Meaning | None:
    """Something under way, or in the diary."""
    if _is_in_the_diary(s):
        return _task(s, "event", 0.5, s.verb, s.body)
    if s.tense != "ongoing" or s.negated or (starts(s.body, "to") and s.verb in _MAKING):
        return None
    if s.verb in _MAKING and (s.verb != "work" or starts(s.body, "on")):
        made = s.body[1:] if starts(s.body, "on") else s.body
        thing = leading(made)
        new = (
            substance(thing)
            and not is_definite(thing)
            and not (s.among_people and not starts(thing, "a", "an", "another"))
        )
        return (
            _task(s, "project", 0.6, "make", made)
            if new or s.specific or (substance(thing) and s.substance > 1 + s.among_people)
            else None
        )
    main = head(s.thing)
    newcomer = main is not None and (main.lemma in lexicon.PETS or main.lemma in ("baby", "twin", "child"))
    if s.verb in ("get", "have", "expect") and (newcomer or starts(s.body, "married", "divorced")):
        return _task(s, "goal", 0.6, s.verb, s.body)
    if s.verb in lexicon.LIFE_CHANGING - {"run", "learn", "study"} and (
        s.specific or (starts(s.body, "a") and s.substance)
    ):
        return _task(s, "goal", 0.5, s.verb, s.body)
    return None


def _is_in_the_diary(s: Statement) -> bool:
    if not s.when or s.tense not in ("present", "ongoing") or s.says("been", "since"):
        return False
    if s.verb in (lexicon.TALKING - {"see"}) | lexicon.LIKING | lexicon.TINKERING | {"want", "need"}:
        return False
    if s.verb == "be":
        return starts(s.body, "in", "at", "off", "on", "away", "back") and s.substance > 0
    main = head(s.thing)
    return bool(
        s.substance or (main and main.lemma in lexicon.APPOINTMENTS) or s.verb in lexicon.LIFE_CHANGING | {"turn"}
    )


def event(s: Statement) -> Meaning | None:
    if not s.happened or s.negated or s.verb in (lexicon.LIKING | lexicon.WISHING | {"need"}) - {"try"}:
        return None
    passive = s.verb in ("be", "get") and bool(s.body) and s.body[0].tag == "VBN" and s.body[0].lemma in _DONE_TO
    milestone = passive or s.verb in lexicon.MILESTONES or s.verb == "grow up"
    if not (passive or _is_a_deed(s)) or not _has_an_object(s, milestone) or not _stands_out(s, milestone):
        return None
    return _task(s, "event", 0.6 if milestone else 0.5 if s.when else 0.4, s.verb, s.body)


def _is_a_deed(s: Statement) -> bool:
    if s.verb == "be":
        return starts(s.body, "in", "at", "to") and bool(s.when or s.specific)
    if s.verb in lexicon.TALKING and s.among_people:
        return bool(s.when) and (s.specific or s.substance > 1)
    if s.verb == "have" and s.among_people and (main := head(s.thing)) and is_time([main]):
        return bool(s.when) and s.substance > 1
    if s.verb in lexicon.TALKING | lexicon.TINKERING:
        return bool(s.when) and (
            s.specific or (s.verb not in ("think", "feel", "realize", "realise") and s.substance > 0)
        )
    return not (s.verb == "get" and starts(s.body, "done", "stuck", "confused", "lost"))


def _has_an_object(s: Statement, milestone: bool) -> bool:
    if (
        s.verb in ("graduate", "retire", "elope", "marry")
        or (s.source.clause.company and s.says("broke", "split"))
        or (milestone and s.verb in ("be", "get"))
    ):
        return True
    if s.thing and not substance(s.thing):
        return s.substance > 1 or (s.specific and s.substance > 0)
    # "Had a crazy game" tells how it felt, and not what it was.
    felt = s.verb == "have" and any(word.lower in lexicon.EMPTY_MODIFIERS for word in s.thing)
    return s.substance > (felt and s.among_people)


def _stands_out(s: Statement, milestone: bool) -> bool:
    """Whether a past deed could be told from the speaker's others later on."""
    if s.when:
        return True
    if s.in_request:
        named = any(word.is_name and len(word.text) > 2 for word in s.body)
        return (s.specific and s.substance > (1 if named else 2)) or (milestone and not is_definite(s.thing))
    if s.among_people:
        begun = s.verb in _LEAVING_A_MARK and starts(s.thing, "a", "an", "my") and s.substance > 1
        return (
            begun
            or (s.specific and s.verb not in ("take", "meet") and (s.substance > 1 or is_specific(s.thing)))
            or (milestone and not is_definite(s.thing))
        )
    if s.specific or milestone or starts(s.thing, "a", "an", "my", "our") or s.verb == "go":
        return True
    return s.verb not in _EVERYDAY | lexicon.CHOOSING and s.source.clause.mode != "guessed"
