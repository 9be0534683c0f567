"""Where someone lives, comes from and works."""

import re

from stillroom_extraction.reader import lexicon
from stillroom_extraction.reader.lexicon import words
from stillroom_extraction.reader.meaning import Meaning
from stillroom_extraction.reader.phrases import (
    Phrase,
    after,
    beyond,
    head,
    is_definite,
    is_proper,
    key,
    starts,
    substance,
)
from stillroom_extraction.reader.rivals import REGIONS, tool_kind
from stillroom_extraction.reader.statements import Statement

_MOVING = words("move relocate emigrate settle")
_POSTS = words("job role position post gig work career")
_FRAME = re.compile(r"[Ii]n ((?:the )?[A-Z]\w+(?: [A-Z]\w+)?),? I ")
_NO_FIRMS = words("home free fun money cash scale speed pace peanut charity gym top bottom beginning")
_ON_THE_SIDE = words("second side part-time weekend weekends evenings volunteer sometimes occasionally")


def place(s: Statement) -> Meaning | None:
    if s.tense not in ("present", "ongoing", "perfect", "past"):
        return None
    return _home(s) or _origin(s) or _leaving_work(s) or _work(s)


def _home(s: Statement) -> Meaning | None:
    moved = s.verb in _MOVING and s.happened and not s.negated and not s.is_old_news
    if moved and starts(s.body, "to", "from", "back", "house", "home", "over", "out", "up", "down", "in", "into"):
        home = _named(s.body, "to") or _named(s.body, "in")
    elif _resides(s):
        home = _named(s.body, "in") or _named(s.body, "on", "at", "near", "outside", "of")
    else:
        return None
    if not home or tool_kind(key(home)) or s.says("basically", "practically", "virtually"):
        return None
    if key(home) in lexicon.SERVICES or not lexicon.DEPARTMENTS.isdisjoint((home[0].lower, home[-1].lower)):
        return None
    # One also moves to management, and to plan B.
    if moved and home[0].known and not home[0].is_name and not home[0].is_number and not s.source.quote.islower():
        return None
    if starts(home, "the") and s.says("near") and not s.says("in"):
        return None  # A landmark is in whatever town one lives in.
    street = home[0].is_number or any(w.index == home[0].index - 1 and w.lower in ("on", "at") for w in s.body)
    # "In Skyrim I live in Whiterun" holds within a frame, unless that is a real region.
    frame = _FRAME.match(s.source.quote)
    framed = frame is not None and frame[1].lower() not in (*REGIONS, *lexicon.MONTHS, key(home))
    return Meaning(
        "profile",
        0.7,
        "residence",
        key(home),
        exclusive=not s.negated and not s.adds and not framed,
        negated=s.negated,
        facet="street" if street else _scale(home),
        changed=(moved or s.changed) and not street,
    )


def _resides(s: Statement) -> bool:
    if not (s.verb in ("live", "reside") or (s.verb == "be" and s.says("based", "located", "settled"))):
        return False
    if s.says("until", "till", "temporarily", "briefly"):
        return False
    return s.says("for", "since") if s.tense == "perfect" else s.tense != "past"


def _named(phrase: Phrase, *prepositions: str) -> Phrase:
    """The first place with a name: in "in a flat in Leeds", Leeds."""
    while found := after(phrase, *prepositions):
        if is_proper(found) or (found[0].is_number and found[-1].is_name):
            return found
        phrase = [word for word in phrase if word.index > found[-1].index]
    return []


def _scale(where: Phrase) -> str:
    return "region" if key(where) in REGIONS else ""


def _origin(s: Statement) -> Meaning | None:
    if s.verb not in ("be", "come", "hail") or s.tense != "present" or not starts(s.body, "from", "originally"):
        return None
    if not (origin := _named(s.body, "from", "in")) or tool_kind(key(origin)) or key(origin) in lexicon.DEPARTMENTS:
        return None
    return Meaning("profile", 0.6, "origin", key(origin), not s.negated, s.negated, facet=_scale(origin))


def _is_a_post(phrase: Phrase) -> bool:
    return (main := head(phrase)) is not None and main.lemma in _POSTS


def _leaving_work(s: Statement) -> Meaning | None:
    if not s.happened or s.negated or s.is_old_news:
        return None
    dismissed = s.verb in ("be", "get") and (starts(s.body, "laid", "fired", "sacked") or s.says("redundant"))
    dismissed = dismissed and not starts(s.body[1:], "up")
    # One also retires a server, and resigns oneself.
    withdrew = (
        s.verb in ("resign", "retire") and not s.says("myself") and (not substance(s.thing) or _is_a_post(s.thing))
    )
    own_post = _is_a_post(s.thing) and starts(s.thing, "my", "his", "her")
    if dismissed or withdrew or (s.verb in ("quit", "leave", "lose") and own_post):
        firm = _named(s.body, "at", "from", "with", "by")
    elif s.verb in ("change", "switch") and starts(s.body, "jobs", "employers") and len(s.body) < 3:
        firm = []
    elif s.verb == "leave" and s.thing and s.thing[0].is_name:
        if s.names_an_hour:
            return None
        firm = s.thing
    elif s.verb in ("quit", "stop") and starts(s.body, "working") and (firm := _named(s.body, "at", "for")):
        pass
    else:
        return None
    return Meaning("profile", 0.7, "employer", key(firm), negated=True)


def _work(s: Statement) -> Meaning | None:
    begun, works = _begins_work(s), _works(s)
    role: Phrase = after(s.body, "as") or (after(s.body, "to") if starts(s.body, "promoted") else [])
    if _is_trade(s.complement) and ((s.verb == "become" and s.happened) or (s.verb == "be" and s.tense != "past")):
        role, begun = s.complement, s.verb == "become"
    elif not (begun or works):
        return None
    firm: Phrase = s.thing if s.verb == "join" else after(s.body, "at", "for")
    if not firm and s.verb in ("switch", "change"):
        firm = _named(s.body, "to")
    if not firm and (begun or (s.verb == "be" and works)):
        firm = _named(s.body, "with", "by")
    if key(firm) in _NO_FIRMS:
        firm = []
    some_days = any(word.lower[:-1] in lexicon.WEEKDAYS for word in s.body) and not s.says("to", "through")
    on_the_side = some_days or s.says(*_ON_THE_SIDE)
    changed = (begun or s.changed) and not s.adds and not on_the_side
    replaces = not s.negated and not s.adds and not on_the_side
    if key(role).endswith("student"):
        firm = []
    if is_proper(firm) or (substance(firm) and not role):
        exclusive = replaces and (changed or (is_proper(firm) and not begun))
        detail = beyond(s.body, firm) if s.negated and on_the_side else key(role)
        return Meaning("profile", 0.7, "employer", key(firm), exclusive, s.negated, detail=detail, changed=changed)
    if substance(role):
        return Meaning("profile", 0.7, "occupation", key(role), replaces and (changed or works), s.negated)
    return None


def _begins_work(s: Statement) -> bool:
    if not s.happened or s.negated or s.is_old_news:
        return False
    if s.verb in ("start", "get", "land", "accept", "take", "begin", "switch", "change"):
        return (
            _is_a_post(s.thing)
            or starts(s.body, "at", "as", "hired", "promoted")
            or (starts(s.body, "working") and not s.says("on", "out"))
        )
    if s.verb == "join":
        # One also joins clubs, and friends for lunch.
        named = bool(s.thing) and all(word.is_name for word in s.thing) and not s.says("for", "group", "club")
        named = named and key(s.thing) not in lexicon.SERVICES and not s.says("gym", "choir", "society", "call")
        named = named and not (is_definite(after(s.body, "at")) and not s.says("of", "office")) and not s.names_an_hour
        return (named and not s.among_people and not s.in_request) or s.says("as")
    return (s.verb == "be" and starts(s.body, "promoted", "hired")) or (
        s.verb in ("retrain", "qualify") and s.says("as")
    )


def _works(s: Statement) -> bool:
    if s.tense == "past" or (s.tense == "perfect" and not s.says("since", "years")) or (s.when and not s.says("since")):
        return False
    if s.verb == "be" and s.changed and s.says("at", "with") and not s.complement:
        return s.specific and "job" in s.source.turn.text
    if s.verb == "work":
        return not starts(s.body, "on", "hard", "out", "with", "through", "towards")
    return (s.verb == "be" and s.says("employed")) or (s.verb in ("earn", "make") and s.says("living"))


def _is_trade(phrase: Phrase) -> bool:
    main = head(phrase)
    if main is None or not (starts(phrase, "a", "an", "the") or main is phrase[0]):
        return False
    return main.lower in lexicon.TRADES or main.lower.endswith(("ologist", "ician"))
