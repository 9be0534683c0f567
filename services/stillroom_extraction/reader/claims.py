"""Turns a parsed clause into claims."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from stillroom.model.claims import Claim
from stillroom.model.memories import Entity
from stillroom.remember.predicates import USER, about, normalised
from stillroom_extraction.reader import lexicon
from stillroom_extraction.reader.belongings import adjustment, belonging
from stillroom_extraction.reader.candidates import Candidate
from stillroom_extraction.reader.grammar import statements_of
from stillroom_extraction.reader.habits import given_up, habit
from stillroom_extraction.reader.happenings import decision, event, intention, undertaking
from stillroom_extraction.reader.identity import identity
from stillroom_extraction.reader.meaning import STANDING, Meaning
from stillroom_extraction.reader.parser import Word
from stillroom_extraction.reader.phrases import is_definite, is_specific, key, keyed, starts
from stillroom_extraction.reader.places import place
from stillroom_extraction.reader.rivals import kind_of
from stillroom_extraction.reader.statements import Statement
from stillroom_extraction.reader.wording import restored, worded, worded_instruction

_SECRETS = lexicon.words("password passcode passphrase pin token secret")
_READERS = (place, identity, decision, adjustment, intention, undertaking, habit, event)
"""The first that finds a meaning in a statement about a person decides."""
_ONLY_ONE = lexicon.words("boss manager doctor gp dentist therapist landlord vet")
_NEVER_VOLUNTEERED = (
    (lexicon.TALKING - {"support", "follow", "owe"}) | lexicon.CHOOSING | lexicon.TINKERING | lexicon.WISHING
)
_NEVER_VOLUNTEERED |= lexicon.DISLIKING | lexicon.LIKING | lexicon.words("need get run see make take")
_FORBIDDING = lexicon.words("never not stop no avoid")
_ORDERING = lexicon.words("always use give include add answer reply respond")
_ABOUT_REPLIES = lexicon.words("""always only just ever do please in to with me your all use answer reply respond
    response speak talk write switch back instead again anymore""")


def claims_of(parsed: list[Word], source: Candidate) -> Iterator[Claim]:
    if source.clause.mode == "instruction":
        yield from _instruction(parsed, source)
        return
    for statement in statements_of(parsed, source):
        if statement.subject[-1].lemma not in _SECRETS:
            yield from (_claim(statement, meaning) for meaning in (_meaning(statement), given_up(statement)) if meaning)


def _meaning(s: Statement) -> Meaning | None:
    if not s.own and not s.relation:
        return belonging(s)
    found = next(filter(None, (read(s) for read in _READERS)), None)
    if s.relation:
        found = _of_a_relation(s, s.relation, found)
    elif not found and (s.noted or _is_volunteered(s)):
        found = _as_said(s, 0.7 if s.noted else 0.4)
    return _for_a_time(s, found) if found and s.is_passing else found


def _for_a_time(s: Statement, meaning: Meaning) -> Meaning:
    """A week with no tennis, or a month in Lisbon, ends nothing."""
    if meaning.type in ("todo", "goal", "event") or meaning.predicate in ("age", "birthday"):
        return meaning
    detail = f"{meaning.detail} {key(s.rest)} meanwhile".strip()
    return replace(meaning, exclusive=False, changed=False, detail=detail)


def _is_volunteered(s: Statement) -> bool:
    """Whether a statement of no known kind was worth a whole short message to its sender, and names something."""
    if not s.volunteered or (s.verb in _NEVER_VOLUNTEERED and not (s.relation and s.verb == "want")):
        return False
    if s.verb == "be":
        state = bool(s.complement) and not s.complement[-1].is_noun and not s.complement[-1].is_number
        told = s.substance > 0 or s.says("foot", "jobs")
        return (
            s.tense == "present"
            and told
            and not state
            and not starts(s.body, "at", "on", "a", "all")
            and not s.says("the", "hurry")
        )
    if s.verb == "keep":
        return len(s.body) == 1 and s.body[0].lower in lexicon.TRAITS
    if s.tense == "ongoing":
        return s.specific and s.substance > 0 and s.verb not in lexicon.LIGHT
    told = s.substance > 0 or (s.relation is not None and len(s.body) > 2)
    return told and not is_definite(s.thing) and s.tense in ("present", "perfect", "past") and s.verb != "have"


def _as_said(s: Statement, importance: float) -> Meaning | None:
    value = key(s.rest)
    return Meaning("profile", importance, about("does", s.verb), value, negated=s.negated) if value else None


def _of_a_relation(s: Statement, relation: Word, found: Meaning | None) -> Meaning | None:
    if s.verb in ("die", "pass away") and s.happened and not s.negated:
        name = key([word for word in s.subject if word.is_name])
        return Meaning("relationship", 0.7, about("has", keyed(relation)), "1", negated=True, detail=name, thing="")
    named = is_specific(s.subject)
    if (
        not found
        and s.tense not in ("would", "can")
        and (s.specific or (named and s.substance) or s.noted or _is_volunteered(s))
    ):
        found = _as_said(s, 0.4)
    if not found:
        return None
    # Two sentences about "my friend", or two names for "my brother", may be about two people.
    several = (relation.lemma in lexicon.ONE_OF_MANY and not named) or (
        found.predicate == "name" and relation.lemma not in _ONLY_ONE
    )
    exclusive = found.exclusive and (not several or s.source.corrects or (s.changed and found.predicate == "name"))
    return replace(found, type="relationship", importance=min(found.importance, 0.6), exclusive=exclusive)


def _claim(s: Statement, meaning: Meaning) -> Claim:
    source = s.source
    speaker = source.turn.name or USER
    thing = meaning.thing if meaning.thing is not None else "" if s.own else key(s.subject)

    def plain(key: str) -> str:
        return normalised(restored(key, source))

    name = " ".join(word.text for word in s.subject if word.is_name)
    return Claim(
        message_id=source.turn.id,
        quote=source.quote,
        text=worded(s, meaning.text),
        type=meaning.type,
        importance=meaning.importance,
        subject=f"{speaker}'s {plain(thing)}" if thing else speaker,
        predicate=restored(meaning.predicate, source).casefold(),
        value=plain(meaning.value),
        exclusive=meaning.exclusive,
        negated=meaning.negated,
        detail=plain(meaning.detail),
        facet=plain(meaning.facet),
        changed=meaning.changed,
        qualifier=plain(meaning.qualifier),
        refers_back=meaning.refers_back,
        event_date=s.when.day if s.when else None,
        entities=[Entity(kind="person", name=restored(name, source), role=s.relation.lower)]
        if s.relation and name
        else [],
    )


def _instruction(parsed: list[Word], source: Candidate) -> Iterator[Claim]:
    occasion = starts(parsed, "when", "whenever", "every", "each", "any", "anytime")
    topic = [word for word in parsed if word.lower not in _ORDERING | _FORBIDDING and word.lemma not in _ORDERING]
    if not _gives_an_order(parsed, occasion) or not key(topic):
        return
    forbids = starts(parsed, "never", "stop", "no", "avoid") or (len(parsed) > 1 and parsed[1].lower == "not")
    value = normalised(restored(key(topic), source))
    choices = [keyed(word) for word in topic if kind_of(keyed(word)) in ("units", "temperature", "indentation")]
    contest = kind_of(choices[0]) if len(choices) == 1 and not occasion else None
    if language := _reply_language(parsed):
        contest, choices, forbids = "language", [language[0]], language[1]
    yield Claim(
        message_id=source.turn.id,
        quote=source.quote,
        text=worded_instruction(parsed, source),
        type="procedure"
        if source.turn.project or occasion or re.search(r"\bwhen\b", source.clause.text)
        else "preference",
        importance=STANDING if not occasion and not re.search(r"\bwhen I\b", source.clause.text) else 0.65,
        subject=source.turn.name or USER,
        predicate=about("instruction", contest or value),
        value=choices[0] if contest else value,
        exclusive=bool(contest) and not forbids,
        negated=forbids,
    )


def _reply_language(parsed: list[Word]) -> tuple[str, bool] | None:
    """The language that an order is about, if it is about nothing else, and whether it forbids it."""
    wanted: list[str] = []
    refused: list[str] = []
    forbidding = False
    for word in parsed:
        if word.lower in lexicon.LANGUAGES:
            (refused if forbidding else wanted).append(word.lower)
        elif word.lower in _FORBIDDING or word.lower == "of":
            forbidding = True
        elif word.lower == ",":
            forbidding = False
        elif word.lower not in _ABOUT_REPLIES and word.lemma not in _ABOUT_REPLIES:
            return None
    named = wanted or refused
    return (named[0], not wanted) if len(named) == 1 else None


def _gives_an_order(parsed: list[Word], after_an_occasion: bool) -> bool:
    if after_an_occasion:
        # "Whenever I run it, it crashes" has no verb without a subject.
        return any(
            ((word.tag in ("VB", "VBP") or word.lower in _ORDERING) and before.tag not in ("PRP", "TO", "MD", "NNS"))
            or (word.tag in ("VB", "VBP") and before.lower == "me")
            for before, word in pairwise(parsed[2:])
        )
    verb = next((word for word in parsed if word.lower not in ("always", "never", "do", "not", "ever")), parsed[0])
    states = any(word.lower in ("is", "was") and word.dep == "ROOT" for word in parsed)
    return verb.lower == verb.lemma and verb.tag != "PRP" and not states
