"""Where someone lives, comes from and works. Names mislead, so the heads must agree on what the clause is about."""

from dataclasses import replace

from stillroom.heads.labels import Labels
from stillroom_extraction.reader.lexicon import WEEKDAYS, words
from stillroom_extraction.reader.phrases import Phrase, after, beyond, head, is_proper, is_time, key, starts
from stillroom_extraction.reader.slots.alternatives import REGIONS, tool_kind
from stillroom_extraction.reader.slots.slot import Slot
from stillroom_extraction.reader.statement import Statement

_TRADES = words("""nurse doctor teacher engineer developer dev programmer designer manager director lawyer solicitor
    attorney accountant architect analyst consultant scientist researcher professor lecturer student chef baker barista
    waiter waitress bartender driver pilot mechanic electrician plumber carpenter builder farmer midwife paramedic
    surgeon dentist vet pharmacist therapist psychologist physiotherapist radiographer librarian journalist editor
    translator firefighter officer soldier cashier clerk receptionist secretary administrator assistant technician
    locksmith welder florist hairdresser barber butcher tailor banker recruiter salesperson agent founder ceo cto cfo
    intern apprentice freelancer contractor captain lead head supervisor producer surveyor economist statistician
    physician optician caretaker cleaner carer worker auditor actuary principal postdoc
    paralegal notary judge barrister coach tutor trainer instructor illustrator animator photographer copywriter
    marketer broker trader underwriter bookkeeper courier trucker roofer joiner decorator landscaper machinist
    operator dispatcher inspector detective guard attendant steward curator archivist chemist physicist dietitian
    nutritionist counsellor counselor hygienist optometrist veterinarian anaesthetist psychiatrist realtor planner
    coordinator specialist executive strategist tester sysadmin interpreter reporter priest nanny servant""")
_PROGRAMS = words("excel powerpoint outlook gmail photoshop figma zoom minecraft spreadsheet")
"""With the tools, what one spends the day in without living there."""
_POSTS = words("job role position post gig work career")
_NO_FIRMS = words("home free fun money cash scale speed pace night charity gym top bottom beginning")
_ON_THE_SIDE = words("second side part-time weekend weekends evenings volunteer sometimes occasionally")
_NOT_OF_A_HOME = ("work", "code", "devices", "screen", "money", "account", "figure")
_ON_TOPIC = 0.3


def place(s: Statement, labels: Labels) -> Slot | None:
    return _home(s, labels) or _origin(s, labels) or _leaving_work(s) or _work(s, labels)


def _is_a_place(where: Phrase, s: Statement, labels: Labels) -> bool:
    if not where or tool_kind(key(where)) or key(where) in _PROGRAMS:
        return False
    return (
        max(labels["home"], labels["travel"]) >= max(labels[other] for other in _NOT_OF_A_HOME)
        or labels["home"] >= 2 * _ON_TOPIC
        or (s.verb in ("live", "reside") and not s.alone)
    )


def _home(s: Statement, labels: Labels) -> Slot | None:
    moved = s.verb in ("move", "relocate", "emigrate", "settle") and s.is_news
    resides = s.verb in ("live", "reside") or (s.verb == "be" and s.says("based", "located", "settled"))
    if moved and starts(s.body, "to", "from", "back", "house", "home", "over", "out", "up", "down", "in", "into"):
        home = _named(s.body, "to") or _named(s.body, "in")
    elif resides and s.holds and not s.says("basically", "practically", "virtually"):
        home = _named(s.body, "in") or _named(s.body, "on", "at", "near", "outside", "of")
    else:
        return None
    # A landmark is in whatever town one lives in, and "in Skyrim I live in Whiterun" holds only within its frame.
    if not _is_a_place(home, s, labels) or (starts(home, "the") and s.says("near")):
        return None
    frame = _named([word for word in s.body if word.index > home[-1].index], "in")
    replaces = not s.negated and not s.adds and (not frame or key(frame) in REGIONS)
    street = home[0].is_number or any(w.index == home[0].index - 1 and w.lower in ("on", "at") for w in s.body)
    facet, changed = "street" if street else _scale(home), (moved or s.changed) and not street
    return Slot("residence", key(home), exclusive=replaces, negated=s.negated, facet=facet, changed=changed)


def _named(phrase: Phrase, *prepositions: str) -> Phrase:
    """The first place with a name: in "in a flat in Leeds", Leeds."""
    while found := after(phrase, *prepositions):
        # Without its capital, "leeds" looks like a plural or a verb.
        is_bare = len(found) == 1 and found[0].tag in ("NNS", "VBZ") and not is_time(found)
        if is_bare:
            return [replace(found[0], lemma=found[0].lower)]
        if is_proper(found) or (found[0].is_number and found[-1].is_name):
            return found
        phrase = [word for word in phrase if word.index > found[-1].index]
    return []


def _scale(where: Phrase) -> str:
    return "region" if key(where) in REGIONS else ""


def _origin(s: Statement, labels: Labels) -> Slot | None:
    if s.verb not in ("be", "come") or s.tense != "present" or not starts(s.body, "from", "originally", "not"):
        return None
    origin = _named(s.body[:6], "from")
    if not origin or tool_kind(key(origin)) or max(labels["work"], labels["code"]) > labels["identity"]:
        return None
    return Slot("origin", key(origin), exclusive=not s.negated, negated=s.negated, facet=_scale(origin))


def _is_a_post(phrase: Phrase) -> bool:
    return (main := head(phrase)) is not None and main.lemma in _POSTS


def _leaving_work(s: Statement) -> Slot | None:
    if not s.is_news or s.names_an_hour:
        return None
    dismissed = s.verb in ("be", "get") and (starts(s.body, "laid", "fired", "sacked") or s.says("redundant"))
    # One also retires a server, resigns oneself and gets fired up.
    withdrew = s.verb in ("resign", "retire") and not s.says("myself") and (not s.thing or _is_a_post(s.thing))
    own_post = s.verb in ("quit", "leave", "lose") and _is_a_post(s.thing) and starts(s.thing, "my", "his", "her")
    if (dismissed and not starts(s.body[1:], "up")) or withdrew or own_post:
        return Slot("employer", key(_named(s.body, "at", "from", "with", "by")), negated=True)
    stopped = s.verb in ("quit", "stop") and starts(s.body, "working")
    firm = _named(s.body, "at", "for") if stopped else s.thing if s.verb == "leave" else []
    return Slot("employer", key(firm), negated=True) if firm and (stopped or firm[0].is_name) else None


def _work(s: Statement, labels: Labels) -> Slot | None:
    begun = s.is_news and _begins_work(s, labels)
    works = s.holds and s.verb == "work" and not starts(s.body, "on", "hard", "out", "with", "through", "towards")
    role: Phrase = after(s.body, "as") or (after(s.body, "to") if starts(s.body, "promoted") else [])
    if is_trade(s.complement) and ((s.verb == "become" and s.is_news) or (s.verb == "be" and s.holds)):
        role, begun = s.complement, s.verb == "become"
    elif not (begun or works):
        return None
    firm: Phrase = s.thing if s.verb == "join" else after(s.body, "at", "for")
    firm = firm or (_named(s.body, "with", "by") if begun else [])
    if key(firm) in _NO_FIRMS or key(role).endswith("student"):
        firm = []
    some_days = any(word.lower[:-1] in WEEKDAYS for word in s.body) and not s.says("to", "through")
    on_the_side = some_days or s.says(*_ON_THE_SIDE)
    replaces = not s.negated and not s.adds and not on_the_side
    changed = (begun or s.changed) and not s.adds and not on_the_side
    if is_proper(firm) or (key(firm) and not role):
        detail = beyond(s.body, firm) if s.negated and on_the_side else key(role)
        exclusive = replaces and (changed or is_proper(firm))
        return Slot("employer", key(firm), exclusive=exclusive, negated=s.negated, detail=detail, changed=changed)
    exclusive = replaces and (changed or works)
    return Slot("occupation", key(role), exclusive=exclusive, negated=s.negated) if key(role) else None


def _begins_work(s: Statement, labels: Labels) -> bool:
    if s.verb == "join" and not s.says("as"):
        # One also joins clubs and streaming services, so a name alone is no new employer.
        named = bool(s.thing) and all(word.is_name for word in s.thing)
        return named and s.says("team", "department", "office", "full-time") and "work" in labels.topics
    if s.verb in ("start", "get", "land", "accept", "take", "begin", "switch", "change", "join", "be"):
        working = starts(s.body, "working") and not s.says("on", "out")
        opening = starts(s.body, "hired", "promoted") or (s.verb != "be" and starts(s.body, "at", "as"))
        begins = working or opening or s.verb == "join" or (s.verb != "be" and _is_a_post(s.thing))
        return begins and labels["work"] >= _ON_TOPIC
    return s.verb in ("retrain", "qualify") and s.says("as")


def is_trade(phrase: Phrase) -> bool:
    main = head(phrase)
    if main is None or not (starts(phrase, "a", "an", "the") or main is phrase[0]):
        return False
    return main.lower in _TRADES or main.lower.endswith(("ologist", "ician"))
