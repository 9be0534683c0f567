"""Holds a model's proposal against the turns that it cites. Only what they bear out becomes a claim."""

import re
from collections.abc import Sequence
from datetime import date
from typing import cast, get_args

from stillroom.model.claims import Claim
from stillroom.model.memories import Entity, FactType, MemoryRecord
from stillroom.providers.chat.redact import REMOVED
from stillroom.providers.chat.support import Evidence, content_words
from stillroom.remember.predicates import MANY_VALUED, SINGLE_VALUED, USER, about, normalised
from stillroom_extraction.llm.instructions import MAX_ALSO, MAX_ENTITIES
from stillroom_extraction.llm.material import Piece
from stillroom_extraction.llm.polarity import loses_negation
from stillroom_extraction.llm.proposals import Proposal

_USUAL_IMPORTANCE = 0.5
_MAX_ROLE_CHARACTERS = 80
_SPEAKER = re.compile(r"(?:the )?(?:user|speaker|i|me)(?='s |$)")
_ALIKE = {mark: f"[{marks}]" for marks in ("'’‘", '"“”', "-–—") for mark in marks}


class Ungrounded(Exception):
    """Its text is the reason, as a metric's label."""


def claim_of(proposal: Proposal, turns: Sequence[Piece], known: Sequence[MemoryRecord], notes: str) -> Claim:
    source, quote = _located(proposal, turns)
    if (kind := (proposal.type or "profile").lower()) not in get_args(FactType):
        raise Ungrounded("type")
    others = [turns[n - 1] for n in proposal.also or () if 0 < n <= len(turns) and turns[n - 1] is not source]
    cited = [source, *others[:MAX_ALSO]]
    said = "\n".join(f"{turn.message.name or ''}\n{turn.text}" for turn in cited)
    evidence = Evidence([said])
    day = _event_date(proposal, source, evidence)
    subject = _subject(proposal.subject, source.message.name)
    statement = _without_date(proposal.text, day)
    if lack := evidence.lack(statement):
        raise Ungrounded(f"unsupported_{lack}")
    if not others and not content_words(proposal.text) & content_words(quote):
        raise Ungrounded("unsupported_overlap")
    # "Owns a sailboat" shares half of its words with "I own a canoe", but not the one that matters.
    if _invented(content_words(proposal.value or "") & content_words(statement), evidence):
        raise Ungrounded("unsupported_value")
    if _invented(content_words(subject), evidence) and all(subject.casefold() != k.subject.casefold() for k in known):
        raise Ungrounded("unsupported_subject")
    if loses_negation(proposal.text, quote, source.text):
        raise Ungrounded("unsupported_negation")
    predicate, value = _slot(proposal)
    exclusive = predicate in SINGLE_VALUED if proposal.exclusive is None else proposal.exclusive
    exclusive = exclusive and bool(proposal.predicate) and not proposal.negated
    surroundings = Evidence(turn.text for turn in turns)
    return Claim(
        message_id=source.message.id,
        quote=quote,
        text=" ".join(proposal.text.split()),
        type=cast(FactType, kind),
        importance=_USUAL_IMPORTANCE if proposal.importance is None else proposal.importance,
        subject=subject,
        predicate=predicate,
        value=value,
        exclusive=exclusive,
        changed=exclusive,
        negated=bool(proposal.negated),
        event_date=day,
        context=_borne_out(proposal.context, surroundings),
        reaction=_borne_out(proposal.reaction, Evidence(t.text for t in cited if t.message.role == "user")),
        entities=_entities(proposal, said, [notes, *(turn.text for turn in turns), *(k.text for k in known)]),
    )


def _located(proposal: Proposal, turns: Sequence[Piece]) -> tuple[Piece, str]:
    """The new turn that has the quote, and the quote in that turn's own characters.

    Models miscount turns, and straighten quotation marks and line breaks. Any other difference is no quote.
    """
    words = ("".join(_ALIKE.get(mark) or re.escape(mark) for mark in word) for word in proposal.quote.split())
    pattern = re.compile(r"\s+".join(words))
    named = [turn for number, turn in enumerate(turns, 1) if number == proposal.turn]
    for turn in (*named, *turns):
        if turn.new and (found := pattern.search(turn.text)) and found[0] in turn.message.text:
            return turn, found[0]
    raise Ungrounded("secret" if REMOVED in proposal.quote else "no_quote")


def _invented(words: set[str], evidence: Evidence) -> bool:
    return bool(words) and not words & evidence.stems


def _event_date(proposal: Proposal, source: Piece, evidence: Evidence) -> date | None:
    day, words = proposal.event_date, proposal.date_words
    if day is None or not words or not evidence.says(words):
        return None
    return None if source.message.undated and str(day.year) not in words else day


def _without_date(text: str, day: date | None) -> str:
    """A resolved date is the one name and number that a statement may have and its turns lack."""
    if day is None:
        return text
    month, number = f"(?:{day:%B}|{day:%b})", rf"0?{day.day}(?:st|nd|rd|th)?"
    written = rf"(?:{number} (?:of )?{month}|{month} {number}|{month})(?:,? {day.year})?"
    return re.sub(rf"\b(?:{day.isoformat()}|{written}|{day:%A}|{day.year})\b", "", text)


def _subject(given: str | None, speaker: str | None) -> str:
    subject = " ".join((given or USER).replace("’", "'").split())
    own = _SPEAKER.match(subject.lower())
    return (speaker or USER) + subject[own.end() :] if own else subject


def _slot(proposal: Proposal) -> tuple[str, str]:
    """The predicate and the value, named as the rule extractor names them."""
    value = re.sub(r"^(?:an?|the) ", "", normalised(proposal.value or "")) or normalised(proposal.text)
    name, colon, suffix = (proposal.predicate or "").partition(":")
    name = normalised(name).replace(" ", "_")
    if name in MANY_VALUED or not name:
        return about(name or "said", value), value
    return (about(name, normalised(suffix)) if colon else name), value


def _borne_out(remark: str | None, evidence: Evidence) -> str | None:
    return remark if remark and REMOVED not in remark and evidence.lack(remark) is None else None


def _entities(proposal: Proposal, said: str, background: list[str]) -> list[Entity]:
    """A name must stand in the cited turns. A role may also come from the notes."""
    entities: dict[str, Entity] = {}
    for entity in filter(None, (proposal.entities or [])[:MAX_ENTITIES]):
        name = entity.name.strip()
        if name and REMOVED not in name and re.search(rf"(?<![a-z]){re.escape(name)}(?![a-z])", said, re.IGNORECASE):
            role = _borne_out(entity.role[:_MAX_ROLE_CHARACTERS], Evidence(background)) if entity.role else None
            entities[name.casefold()] = Entity(kind=entity.kind, name=name, role=role)
    return list(entities.values())
