"""The speaker's things and settings: where they are, what they are set to, and changes to either."""

from dataclasses import replace

from stillroom.model.memories import FactType
from stillroom.remember.predicates import about
from stillroom_extraction.reader.lexicon import WEEKDAYS, words
from stillroom_extraction.reader.phrases import Phrase, after, head, is_specific, is_time, key, keyed, leading, starts
from stillroom_extraction.reader.slots.alternatives import kind_of
from stillroom_extraction.reader.slots.identity import name_in
from stillroom_extraction.reader.slots.places import is_trade
from stillroom_extraction.reader.slots.slot import Slot
from stillroom_extraction.reader.statement import Statement

_COLOURS = words("""red orange yellow green blue purple violet pink brown black white grey gray silver gold beige teal
    navy turquoise maroon cream blonde ginger""")
_SETTING_VERBS = words("""change set bump raise lower increase decrease reduce update move push reschedule postpone
    extend shorten cut drop switch rename bring shift relocate migrate double up cap delay adjust""")
_OF_WORK = words("""deadline timeout budget launch release limit port version region target meeting standup stand-up
    demo ttl quota threshold rate price fee date branch database server cluster repo repository office backend frontend
    api app service stack site project codebase team production prod staging retention interval window conference""")
"""What belongs to a project even when the speaker says "my"."""
_OWN_SLOTS = {"age": "age", "birthday": "birthday", "employer": "employer", "hometown": "origin", "home": "residence"}
_OWN_SLOTS |= dict.fromkeys(words("name nickname first_name full_name real_name"), "name")
_OWN_SLOTS |= dict.fromkeys(words("job occupation profession job_title role title day_job"), "occupation")
_PLACED = ("located", "hosted", "based", "deployed", "due", "scheduled", "stored", "kept", "parked", "set", "pushed")
_FILLERS = words("now currently still actually not never really")


def belonging(s: Statement) -> Slot | None:
    """For a statement whose subject is a thing."""
    subject = [word for word in s.subject if word.lower not in ("my", "our", "the")]
    if not starts(s.subject, "my", "our", "the") or not key(subject) or not s.rest:
        return None
    said = [word for word in s.rest if word.lower not in _FILLERS]
    if s.verb == "be" and s.holds and not starts(s.subject, "the") and (found := _own_slot(s, subject, said)):
        return found
    moves = s.verb in ("move", "relocate") or starts(said, "moved")
    passive = s.verb in ("be", "get") and bool(said) and said[0].tag == "VBN" and said[0].lemma in _SETTING_VERBS
    if passive or (s.happened and s.verb in _SETTING_VERBS | {"go", "rise", "fall", "slip"}):
        found = _valued(s, _after_to(said), moves)
    elif s.tense in ("present", "ongoing", "future"):
        said = said[1:] if starts(said, *_PLACED) else said
        placed = starts(said, "in", "on", "at", "near") and s.verb in ("be", "run", "live", "sit", "stay")
        found = _valued(s, said[placed:], placed) if placed or s.verb == "be" else _timetabled(s)
    else:
        return None
    return found and _of(found, s.subject)


def adjustment(s: Statement) -> Slot | None:
    """ "I moved my studio to Flint Row" is about the studio, and "We raised the timeout to 45" about the timeout."""
    if not s.own or not s.happened or s.negated or s.verb not in _SETTING_VERBS | {"paint", "repaint"}:
        return None
    upto = next((at for at, word in enumerate(s.rest) if word.lower in ("to", "from", "until", "by")), len(s.rest))
    named = [word for word in s.rest[:upto] if word.lower not in ("back", "up", "down", "forward")]
    if not starts(named, "my", "our", "the") or not 1 < len(named) <= 7:
        return None
    if key(named) == "name" and (name := name_in(after(s.rest, "to"))):
        return Slot("name", name, exclusive=True)
    if named[-1].lower in _COLOURS:
        named, found = named[:-1], _valued(s, named[-1:], placed=False)
    else:
        premises = named[-1].lower in ("gym", "office", "studio", "shop", "desk", "base")
        found = _valued(s, _after_to(s.rest), premises or s.verb in ("move", "relocate", "migrate"))
    return found and _of(found, named)


def _of(slot: Slot, thing: Phrase) -> Slot:
    """Files it under the thing's main noun, so that "the report deadline" meets "the deadline for the report"."""
    main, owner = head(leading(thing) or thing) or thing[-1], _owner(thing)
    return replace(
        slot,
        type="profile" if starts(thing, "my") and main.lemma not in _OF_WORK else "project",
        thing=f"{key(owner)} {keyed(main)}".strip(),
        qualifier=" ".join(sorted(key([word for word in thing[len(owner) :] if word is not main]).split())),
        refers_back=starts(thing, "the"),
    )


def _owner(thing: Phrase) -> Phrase:
    return next((thing[:at] for at, word in enumerate(thing) if word.tag == "POS"), thing[:0])


def _after_to(phrase: Phrase) -> Phrase:
    at = next((at for at, word in enumerate(phrase[:-1]) if word.lower in ("to", "until")), None)
    if at is None or phrase[at + 1].tag == "VB":
        return []
    return leading(phrase[at + 1 :]) or phrase[at + 1 : at + 3]


def _valued(s: Statement, value: Phrase, placed: bool) -> Slot | None:
    if not value or value[0].tag in ("TO", "IN", "VBG", "VBN"):
        return None
    first = leading(value) or value
    slot = Slot("value", key(first), exclusive=not s.adds and not s.negated, negated=s.negated)
    if s.when and any(map(s.is_date, value[: 1 if value[0].tag == "JJ" else 2])):
        day, hour = s.day.isoformat() if s.day else key(value), key([word for word in value if not s.is_date(word)])
        return replace(slot, value=f"{day} {hour}" if s.changed else day, detail=hour, facet="date")
    if placed and not is_time(first) and (first[0].text[0].isalpha() or first[-1].is_name):
        # A thing can be "on fire" or "in trouble" without having moved.
        located = is_specific(first) or first[0].tag in ("DT", "PRP$") or not first[-1].known
        return replace(slot, predicate="location") if located else None
    if len(first) <= 2 and first[-1].lower in _COLOURS:
        return replace(slot, predicate="colour")
    named = len(first) <= 5 and is_specific(first) and first[0].lower not in ("a", "an")
    dimension = key([word for word in first if word.lower in ("old", "tall", "long", "wide", "high", "deep")])
    return replace(slot, facet=dimension) if named or kind_of(key(value)) else None


def _timetabled(s: Statement) -> Slot | None:
    if s.verb not in ("close", "open", "start", "end", "expire", "cost", "begin", "renew", "use") or not key(s.rest):
        return None
    one = (
        (is_specific(s.rest) or s.when is not None) and not s.negated and not s.adds and (s.verb != "use" or s.changed)
    )
    # Closing at four on Fridays says nothing of Mondays.
    days = " ".join(keyed(word) for word in s.rest if word.lower.removesuffix("s") in WEEKDAYS)
    return Slot(about("does", s.verb), key(s.rest), exclusive=one, negated=s.negated, facet=days)


def _own_slot(s: Statement, subject: Phrase, said: Phrase) -> Slot | None:
    """ "My name is" and "my dog's name is" speak to the same slots as "I am called" and "my dog is called"."""
    owner = _owner(subject)
    what = key(subject[len(owner) :])
    if what.startswith(("favourite ", "go-to ", "preferred ")) and key(said):
        single = s.group[-1].lower == "is" and not s.adds and not s.negated
        return Slot("value", key(s.rest), "preference", exclusive=single, negated=s.negated, thing=key(subject))
    if not (predicate := _OWN_SLOTS.get(what)):
        return None
    said = said[1:] if starts(said, "in") else said
    value = key(leading(said)) if is_specific(leading(said)) or s.when or is_trade(said) else ""
    if predicate == "birthday" and s.day:
        value = s.day.strftime("%m-%d")
    if not (value := name_in(said) if predicate == "name" else value):
        return None
    exclusive = not s.negated and (not owner or s.changed or predicate != "name")
    facet = "nickname" if what == "nickname" else ""
    type: FactType = "relationship" if owner else "profile"
    return Slot(predicate, value, type, exclusive=exclusive, negated=s.negated, facet=facet, thing=key(owner))
