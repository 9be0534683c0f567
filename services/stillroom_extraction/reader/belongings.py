"""The speaker's things and settings: where they are, what they are set to, and changes to either."""

from dataclasses import replace

from stillroom.remember.predicates import about
from stillroom_extraction.reader import lexicon
from stillroom_extraction.reader.lexicon import words
from stillroom_extraction.reader.meaning import STANDING, Meaning
from stillroom_extraction.reader.phrases import (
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
from stillroom_extraction.reader.statements import Statement

_AIMS = words("goal aim dream plan ambition resolution objective target")
_OWN_SLOTS = {"age": "age", "birthday": "birthday", "employer": "employer", "hometown": "origin", "home": "residence"}
_OWN_SLOTS |= dict.fromkeys(words("name nickname first_name full_name"), "name")
_OWN_SLOTS |= dict.fromkeys(words("job occupation profession job_title role title day_job"), "occupation")
_PARTICULARS = words("pronoun hobby passion native_language first_language blood_type timezone time_zone major")
_SAID_OF_A_NAME = words("wrong incorrect correct common rare unusual long short weird different irrelevant private")
_STATES = words("""chaos fire disarray trouble danger ruins shambles limbo lockdown hold sale maintenance debt demand
    flux pieces tatters""")
"""What a thing can be "in" or "on" without having moved."""
_PLACING = words("be run live sit stay host deploy")
_AT_HAND = words("""code function script query test error output attempt question answer approach implementation
    understanding guess point concern problem issue calculation solution reasoning thinking apology bad mistake""")
_WORKPLACE = lexicon.SETTINGS - words("rent salary wedding flight appointment interview exam party lease size")
_PLACED = ("located", "hosted", "based", "deployed", "due", "scheduled", "stored", "kept", "parked", "set")
_PREMISES = words("gym office studio shop desk base")
_DIMENSIONS = words("old tall long wide high deep")
_ONE_TIME_EACH = words("close open start end expire cost begin renew")


def belonging(s: Statement) -> Meaning | None:
    """A statement whose subject is a thing."""
    subject = [word for word in s.subject if word.lower not in ("my", "our", "the")]
    main = head(leading(subject) or subject)
    if not main or not (s.rest or s.tense == "ongoing") or (s.tense in ("would", "can", "former") and not s.noted):
        return None
    equates = s.verb == "be" and (s.tense == "present" or s.when) and not s.negated and starts(s.subject, "my", "our")
    if equates and s.rest and (personal := _own_slot(s, subject) or _aim(s, subject) or _favourite(s, subject)):
        return personal
    if key(subject) in ("job", "hobby", "day job") and s.tense == "ongoing":
        return Meaning("profile", 0.6, about("does", s.verb), key(s.rest) or s.verb, thing="")
    known = (
        is_concrete(main)
        or main.lemma in lexicon.SETTINGS
        or (is_specific(s.rest) and (len(subject) > 1 or main.lemma == "project"))
    )
    at_hand = main.lemma in _AT_HAND and not (starts(s.subject, "our") and any(word.is_name for word in s.body))
    if not s.noted and (at_hand or not known):
        return None
    found = _new_value(s) or _present_value(s) or _anything_else(s)
    return found and _of(found, s.subject)


def _of(meaning: Meaning, thing: Phrase) -> Meaning:
    """Files it under the thing's main noun, so that "the report deadline" meets "the deadline for the report"."""
    main = head(leading(thing) or thing) or thing[-1]
    owner = next((thing[:at] for at, word in enumerate(thing) if word.tag == "POS"), thing[:0])
    qualifier = sorted(key([word for word in thing[len(owner) :] if word is not main]).split())
    # One thing must get one type in every wording, or within a project its values would not meet.
    personal = starts(thing, "my") and main.lemma not in _WORKPLACE
    return replace(
        meaning,
        type="event" if meaning.type == "event" else "profile" if personal else "project",
        thing=f"{key(owner)} {keyed(main)}".strip(),
        qualifier=" ".join(qualifier),
        refers_back=starts(thing, "the"),
    )


def _new_value(s: Statement) -> Meaning | None:
    body = [word for word in s.rest if word.tag != "RB"]
    passive = s.verb in ("be", "get") and bool(body) and body[0].tag == "VBN" and body[0].lemma in lexicon.SETTING
    if s.negated or not (passive or (s.happened and s.verb in lexicon.SETTING | {"go", "rise", "fall", "slip"})):
        return None
    return _valued(s, _after_to(s.rest), placed=s.verb in ("move", "relocate") or starts(body, "moved"))


def _present_value(s: Statement) -> Meaning | None:
    if s.tense not in ("present", "ongoing", "future") or s.negated:
        return None
    body = [word for word in s.rest if word.lower not in ("now", "currently", "still", "actually")]
    body = body[1:] if starts(body, *_PLACED) else body
    placed = starts(body, "in", "on", "at", "near") and s.verb in _PLACING
    return _valued(s, body[placed:], placed) if placed or s.verb == "be" else None


def _anything_else(s: Statement) -> Meaning | None:
    if not s.noted and not _is_telling(s):
        return None
    settles = s.tense == "present" and not s.negated and not s.adds and (s.changed or s.verb in _ONE_TIME_EACH)
    return Meaning(
        "event" if s.happened else "profile",
        0.7 if s.noted else 0.4,
        about("does", s.verb),
        key(s.rest),
        exclusive=settles and bool(s.specific or s.when),
        negated=s.negated,
        # Closing at four on Fridays says nothing of Mondays.
        facet=" ".join(keyed(word) for word in s.rest if word.lower.removesuffix("s") in lexicon.WEEKDAYS),
    )


def _is_telling(s: Statement) -> bool:
    if s.verb in lexicon.TALKING | lexicon.TINKERING:
        return False
    if starts(s.subject, "the") and s.happened and not any(word.lemma in lexicon.SETTINGS for word in s.subject):
        return False
    if s.specific or s.when:
        return s.verb != "be" or s.substance > 0
    if s.among_people or s.in_request or not starts(s.subject, "my", "our") or s.tense != "present" or s.negated:
        return False
    if s.verb == "be":
        return starts(s.body, "a", "an", "written", "made", "built", "about") and s.substance > 0
    return s.substance > 0 and s.verb not in lexicon.LIGHT - {"need", "have", "use", "make"}


def _after_to(phrase: Phrase) -> Phrase:
    at = next((at for at, word in enumerate(phrase[:-1]) if word.lower in ("to", "until")), None)
    if at is None or phrase[at + 1].tag == "VB":
        return []
    return leading(phrase[at + 1 :]) or phrase[at + 1 : at + 3]


def _valued(s: Statement, value: Phrase, placed: bool) -> Meaning | None:
    if not value:
        return None
    first = leading(value) or value
    if s.when and any(map(s.is_date, value[: 1 if value[0].tag == "JJ" else 2])):
        day = s.when.day.isoformat() if s.when.day else key(value)
        hour = key([word for word in value if not s.is_date(word)])
        return Meaning(
            "profile", 0.6, "value", f"{day} {hour}" if s.changed else day, exclusive=True, detail=hour, facet="date"
        )
    if placed and not is_time(first) and (first[0].text[0].isalpha() or first[-1].is_name):
        located = (substance(first) or is_specific(first)) and first[0].lower not in _STATES
        return Meaning("profile", 0.5, "location", key(first), exclusive=not s.adds) if located else None
    if len(first) <= 2 and first[-1].lower in lexicon.COLOURS:
        return Meaning("profile", 0.4, "colour", key(first), exclusive=True)
    bare_noun = len(value) == 1 and first[0].is_noun and is_concrete(first[0]) and not s.among_people
    if not (is_specific(first) or bare_noun):
        return None
    dimension = key([word for word in first if word.lower in _DIMENSIONS])
    return Meaning("profile", 0.5, "value", key(first), exclusive=not s.adds, facet=dimension)


def _own_slot(s: Statement, subject: Phrase) -> Meaning | None:
    """ "My name is" and "my dog's name is" speak to the same slots as "I am called" and "my dog is called"."""
    owner = next((subject[:at] for at, word in enumerate(subject) if word.tag == "POS"), subject[:0])
    what = key(subject[len(owner) :])
    if what in _PARTICULARS and not owner:
        value = key(s.rest) or s.rest[0].lower
        return Meaning("profile", 0.7, "value", value, exclusive=what not in ("hobby", "passion"), thing=what)
    if not (slot := _OWN_SLOTS.get(what)):
        return None
    said = [word for word in s.rest if word.lower not in ("now", "actually", "in")]
    if slot == "name":
        value = " ".join(word.lower for word in leading(said)) if _is_a_name(said) else ""
    else:
        stated = s.specific or s.when or s.rest[-1].lower in lexicon.TRADES
        value = key(leading(said)) if stated else ""
    if slot == "birthday" and s.when and s.when.day:
        value = s.when.day.strftime("%m-%d")
    if not value:
        return None
    return Meaning(
        "relationship" if owner else "profile",
        STANDING if slot == "name" and not owner else 0.6,
        slot,
        value,
        exclusive=not owner or s.changed or slot != "name",
        facet="nickname" if what == "nickname" else "",
        thing=key(owner),
    )


def _is_a_name(said: Phrase) -> bool:
    """Without a capital, "my name is" may go on to say that it is misspelt, or hard to pronounce."""
    if len(said) == 1 and said[0].lower in lexicon.LANGUAGES:
        return False
    if not said or said[0].is_name or not said[0].known:
        return bool(said) and (said[0].is_name or said[0].tag not in ("DT", "RB", "VBN", "VBG"))
    described = said[0].tag in ("VBN", "VBG", "RB", "DT") or said[0].lower in _SAID_OF_A_NAME
    return not described and not any(word.tag in ("IN", "TO") for word in said[:3])


def _aim(s: Statement, subject: Phrase) -> Meaning | None:
    if not any(word.lemma in _AIMS for word in subject[:4]) or not starts(s.body, "to") or len(s.body) < 2:
        return None
    worthy = s.specific or s.substance > s.among_people or s.body[1].lemma in lexicon.LIFE_CHANGING
    return Meaning("goal", 0.7, about("task", key(s.body)), key(s.body), thing="") if worthy else None


def _favourite(s: Statement, subject: Phrase) -> Meaning | None:
    kinds = [at for at, word in enumerate(subject) if keyed(word) in ("favourite", "go-to", "preferred", "preference")]
    if not kinds or not (s.substance or (key(s.rest) and len(s.rest) < 4)):
        return None
    of_what = subject[kinds[0] + 1 :]
    if subject[kinds[0]].lower != "preference" and not (
        of_what and (not s.among_people or substance(of_what[:2]) or is_time(of_what))
    ):
        return None
    single = s.group[-1].lower == "is" and not s.adds and bool(of_what)
    return Meaning("preference", 0.6, "value", key(s.rest), exclusive=single, thing=key(subject))


def adjustment(s: Statement) -> Meaning | None:
    """ "I moved my studio to Flint Row" is about the studio, and "We raised the timeout to 45" about the timeout."""
    if not s.own or not s.happened or s.negated or s.verb not in lexicon.SETTING | {"paint", "repaint"}:
        return None
    upto = next((at for at, word in enumerate(s.rest) if word.lower in ("to", "from", "until", "by")), len(s.rest))
    named = [word for word in s.rest[:upto] if word.lower not in ("back", "up", "down", "forward")]
    if not starts(named, "my", "our", "the") or len(named) > 7 or not (main := head(leading(named))):
        return None
    if key(named) == "name" and (name := after(s.rest, "to")):
        return Meaning("profile", STANDING, "name", " ".join(word.lower for word in name), exclusive=True)
    if named[-1].lower in lexicon.COLOURS:
        named, found = named[:-1], _valued(s, named[-1:], placed=False)
    elif is_concrete(main) or main.lemma in lexicon.SETTINGS or len(named) > 2:
        found = _valued(
            s, _after_to(s.rest), placed=s.verb in ("move", "relocate", "migrate") or main.lemma in _PREMISES
        )
    else:
        return None
    return found and _of(found, named)
