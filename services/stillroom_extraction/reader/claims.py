"""Makes a claim of a statement, or of the speaker's own words."""

import re
from dataclasses import asdict, dataclass
from datetime import date

from stillroom.heads.labels import Labels
from stillroom.model.claims import Claim
from stillroom.model.memories import Entity, FactType, Topic
from stillroom.model.messages import StoredMessage
from stillroom.remember.importance import STANDING, importance_of
from stillroom.remember.predicates import USER, about, normalised
from stillroom.remember.quality import MAX_CHARACTERS
from stillroom_extraction.reader.dates import find_date
from stillroom_extraction.reader.passages import Passage
from stillroom_extraction.reader.phrases import PERSONAL_PRONOUNS, key
from stillroom_extraction.reader.slots.slot import Slot
from stillroom_extraction.reader.statement import Statement
from stillroom_extraction.reader.surroundings import people_in

_TOPIC_OF: dict[str, Topic] = {"residence": "home", "employer": "work", "occupation": "work", "diet": "diet"}
_LIKELY = 0.5
_DENIES = re.compile(r"\b(?:no|not|never|outgr\w+)\b|n'?t\b", re.IGNORECASE)
_IN_THE_PAST = re.compile(r"\b(?:was|were|had|did|went|got|since|\w{3,}ed)\b")


@dataclass(frozen=True)
class DraftClaim:
    """A passage's fact, once its words are chosen."""

    passage: Passage
    labels: Labels
    quote: str
    text: str
    verbatim: bool
    statement: Statement | None = None
    slot: Slot | None = None


def claim_of(found: DraftClaim, turn: StoredMessage) -> Claim:
    labels, s, restored = found.labels, found.statement, found.passage.restored
    words = normalised(found.text)[:MAX_CHARACTERS]
    slot = found.slot or Slot(about("said", words), words, None)
    type = _type(slot, found, turn)
    speaker, whose = turn.name or USER, _whose(slot, found, type)
    # That an allergy or a diet is over constrains nothing.
    lifted = slot.negated and slot.predicate.startswith(("allergy:", "diet", "name", "is:"))
    allergy = slot.predicate.startswith("allergy:") or (labels["health"] >= _LIKELY and "allerg" in words)
    vital = not lifted and (labels["vital"] >= _LIKELY or (allergy and not _DENIES.search(found.quote)))
    limits = not lifted and (labels["constraint"] >= _LIKELY or slot.predicate == "diet")
    constraint = vital or limits or type == "procedure"
    own_name = slot.predicate == "name" and not whose and not lifted
    name = restored(" ".join(word.text for word in s.subject if word.is_name)) if s else ""
    people = {one["name"]: one["role"].lower() for one in people_in(found.quote) if one["name"]}
    people |= {name: s.relation.lower} if s and s.relation and name else {}
    # "The deadline is 3 May" holds at once. "I start at Scania on 3 May" does not.
    ahead = s and s.is_ahead and slot.thing is None and not slot.predicate.startswith(("task:", "birthday"))
    # A move or a joining that retires nothing may still have changed something.
    doubted = s and (s.changed or (s.verb in ("join", "move") and s.is_news))
    keys = {part: normalised(restored(getattr(slot, part))) for part in ("value", "detail", "facet", "qualifier")}
    return Claim.model_validate(
        asdict(slot)
        | keys
        | {
            "message_id": turn.id,
            "quote": found.quote,
            "text": _text(found, turn),
            "verbatim": found.verbatim,
            "type": type,
            "importance": max(importance_of(type, constraint=constraint, vital=vital), STANDING * own_name),
            "subject": f"{speaker}'s {normalised(restored(whose))}" if whose else speaker,
            "predicate": restored(slot.predicate).casefold(),
            "event_date": _day(found, turn, type),
            "entities": [Entity(kind="person", name=name, role=role) for name, role in people.items()],
            "topics": _topics(slot, found),
            "constraint": constraint,
            "revises": max(labels["change"], labels["done"]) >= _LIKELY or lifted or slot.changed or bool(doubted),
            "takes_effect": s.day if s and ahead else None,
            "by_llm": False,
        }
    )


def _topics(slot: Slot, found: DraftClaim) -> list[Topic]:
    """In "I live in Bristol and work as a nurse" each slot knows its own, where the heads saw the two together."""
    if found.statement and not found.statement.alone and (own := _TOPIC_OF.get(slot.predicate)):
        return [own]
    return found.labels.topics


def _text(found: DraftClaim, turn: StoredMessage) -> str:
    text = " ".join((found.text if found.verbatim else found.passage.restored(found.text)).split())
    text = f"{turn.name}: {text}" if turn.name and found.verbatim else text
    return text if len(text) <= MAX_CHARACTERS else text[: MAX_CHARACTERS - 1].rsplit(" ", 1)[0] + "…"


def _day(found: DraftClaim, turn: StoredMessage, type: FactType) -> date | None:
    if found.statement and found.statement.when:
        return found.statement.day
    past = type not in ("todo", "goal") and bool(_IN_THE_PAST.search(found.quote))
    when = find_date(found.quote, None if turn.undated else turn.created_at.date(), past)
    return when.day if when else None


def _type(slot: Slot, found: DraftClaim, turn: StoredMessage) -> FactType:
    guess = "preference" if found.labels.type == "procedure" else found.labels.type
    in_use = slot.predicate.startswith(("uses:", "does:")) and slot.type == "profile" and slot.thing is None
    if in_use and (turn.project or guess == "project"):
        return "project"  # what a team uses, or anyone uses within a project, belongs to that project
    # "Loved that book" has the form of a deed.
    return guess if not slot.type or (slot.type == "event" and guess == "preference") else slot.type


def _whose(slot: Slot, found: DraftClaim, type: FactType) -> str:
    """Who or what of the speaker's the fact is about. Empty for the speaker."""
    s, text = found.statement, found.passage.text
    if slot.thing is not None:
        return slot.thing
    if s and (s.relation or (found.slot and not s.own)):
        return key(s.subject)
    first = text.partition(" ")[0].lower()
    if first in ("i", "we") and found.slot:
        return ""
    if first in PERSONAL_PRONOUNS or type == "relationship":
        people = people_in(found.text)
        return people[0]["role"].lower() if len(people) == 1 else "people"
    return ""
