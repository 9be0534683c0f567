"""Turns a parsed clause into claims."""

import re
from collections.abc import Iterator
from dataclasses import replace

from stillroom.model.claims import Claim
from stillroom.model.memories import Entity
from stillroom.remember.predicates import USER, about, normalised
from stillroom_extraction.rules import lexicon
from stillroom_extraction.rules.belongings import adjustment, belonging
from stillroom_extraction.rules.candidates import Candidate
from stillroom_extraction.rules.habits import given_up, habit
from stillroom_extraction.rules.happenings import decision, event, intention, undertaking
from stillroom_extraction.rules.identity import identity
from stillroom_extraction.rules.parser import Word
from stillroom_extraction.rules.phrases import Meaning, is_specific, key, keyed, starts, substance
from stillroom_extraction.rules.rivals import kind_of
from stillroom_extraction.rules.statements import Statement, statements_of
from stillroom_extraction.rules.wording import restored, worded, worded_instruction

_SECRETS = lexicon.words("password passcode passphrase pin token secret")
_FORBIDDING = lexicon.words("never not stop no avoid")
_ORDERING = lexicon.words("always use give include add answer reply respond")


def claims_of(parsed: list[Word], source: Candidate) -> Iterator[Claim]:
    if source.clause.mode == "instruction":
        yield from _instruction(parsed, source)
        return
    for statement in statements_of(parsed, source):
        if statement.subject[-1].lemma in _SECRETS and not any(map(str.isdigit, statement.said)):
            continue
        for meaning in filter(None, (_meaning(statement), given_up(statement))):
            yield _claim(statement, meaning)


def _meaning(s: Statement) -> Meaning | None:
    if not s.own and not s.relation:
        return belonging(s)
    found = (
        identity(s)
        or decision(s)
        or (adjustment(s) if s.own else None)
        or intention(s)
        or undertaking(s)
        or habit(s)
        or event(s)
    )
    if s.relation:
        return _of_a_relation(s, s.relation, found)
    if not found and s.source.clause.mode == "noted" and key(s.rest):
        return Meaning("profile", 0.7, about("does", s.verb), key(s.rest), negated=s.negated)
    return found


def _of_a_relation(s: Statement, relation: Word, found: Meaning | None) -> Meaning | None:
    named = any(word.is_name for word in s.subject)
    if s.verb in ("die", "pass away") and s.happened and not s.negated:
        return Meaning("relationship", 0.7, "died", "died")
    if not found and (is_specific(s.rest) or named and substance(s.rest) or s.source.clause.mode == "noted"):
        found = Meaning("relationship", 0.4, about("does", s.verb), key(s.rest), negated=s.negated)
        found = found if s.tense not in ("would", "can") and found.value else None
    if not found:
        return None
    # Nobody's facts are in every context but the speaker's own.
    found = replace(found, importance=min(found.importance, 0.6))
    if relation.lemma in lexicon.ONE_OF_MANY and not named and not s.source.corrects:
        found = replace(found, exclusive=False)
    if (
        found.predicate == "name"
        and not s.source.corrects
        and not s.changed
        and relation.lemma not in lexicon.words("boss manager doctor gp dentist therapist landlord vet")
    ):
        found = replace(found, exclusive=False)
    if relation.lemma == "team" or found.type == "event":
        return found
    return replace(found, type="relationship")


def _claim(s: Statement, meaning: Meaning) -> Claim:
    source = s.source
    speaker = source.turn.name or USER
    thing = meaning.thing or ("" if s.own else key(s.subject))
    text = worded(s)
    if meaning.text:
        text = (
            f"{source.turn.name} {meaning.text.strip()}."
            if source.turn.name
            else f"{meaning.text[0].upper()}{meaning.text[1:].strip()}."
        )

    def plain(key: str) -> str:
        return normalised(restored(key, source))

    name = " ".join(word.text for word in s.subject if word.is_name)
    return Claim(
        message_id=source.turn.id,
        quote=source.quote,
        text=restored(text, source),
        type=meaning.type,
        importance=meaning.importance,
        subject=speaker if thing in ("", "-") else f"{speaker}'s {plain(thing)}",
        predicate=restored(meaning.predicate, source).casefold(),
        value=plain(meaning.value),
        exclusive=meaning.exclusive,
        negated=meaning.negated,
        detail=plain(meaning.detail),
        facet=plain(meaning.facet),
        changed=meaning.changed,
        event_date=s.when.day if s.when else None,
        entities=[Entity(kind="person", name=restored(name, source), role=s.relation.lower)]
        if s.relation and name
        else [],
    )


def _instruction(parsed: list[Word], source: Candidate) -> Iterator[Claim]:
    occasion = parsed[0].tag in ("WRB", "DT", "IN")
    verb = next(
        (word for word in parsed if word.lower not in ("always", "never", "do", "not", "ever", "only")), parsed[0]
    )
    if occasion:
        # "Whenever I run it, it crashes" has no order in it.
        ordered = any(
            word.tag in ("VB", "VBP")
            and word.index > 2
            and parsed[word.index - 1].lower not in ("i", "you", "to", "we", "they")
            or word.lower in _ORDERING
            and word.index > 2
            and parsed[word.index - 1].lower != "i"
            for word in parsed
        )
    else:
        ordered = not (
            verb.tag in ("VBD", "VBG", "VBZ", "VBN", "PRP")
            or any(word.lower in ("is", "was") and word.dep == "ROOT" for word in parsed)
        )
    topic = [word for word in parsed if word.lower not in _ORDERING | _FORBIDDING and word.lemma not in _ORDERING]
    if not ordered or not key(topic):
        return
    forbids = starts(parsed, "never", "stop", "no", "avoid") or (len(parsed) > 1 and parsed[1].lower == "not")
    value = normalised(restored(key(topic), source))
    choices = [keyed(word) for word in topic if kind_of(keyed(word)) in ("units", "temperature", "indentation")]
    contest = kind_of(choices[0]) if len(choices) == 1 and not occasion else None
    yield Claim(
        message_id=source.turn.id,
        quote=source.quote,
        text=worded_instruction(parsed, source),
        type="procedure"
        if source.turn.project or occasion or re.search(r"\bwhen\b", source.clause.text)
        else "preference",
        importance=0.8,
        subject=source.turn.name or USER,
        predicate=about("instruction", contest or value),
        value=choices[0] if contest else value,
        exclusive=bool(contest) and not forbids,
        negated=forbids,
    )
