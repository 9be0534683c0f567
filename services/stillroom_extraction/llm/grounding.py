"""Holds a model's proposal against the turns that it cites. What they do not bear out gives way to their own words."""

import re
from collections.abc import Sequence
from typing import Any, cast, get_args

from stillroom.model.claims import Claim
from stillroom.model.memories import PERSONAL_TYPES, Entity, FactType, MemoryRecord
from stillroom.providers.chat.redact import REMOVED
from stillroom.providers.chat.support import SourceWords, content_words
from stillroom.recall.quoting import CUT, shortened
from stillroom.recall.words import is_small_talk
from stillroom.remember.fold import reference_to
from stillroom.remember.importance import importance_of
from stillroom.remember.predicates import MANY_VALUED, SINGLE_VALUED, USER, about, normalised
from stillroom.remember.quality import MAX_CHARACTERS
from stillroom_extraction.llm.dates import Dates
from stillroom_extraction.llm.endings import may_end, supports_ending
from stillroom_extraction.llm.instructions import MAX_ALSO, MAX_ENTITIES, MAX_TOPICS
from stillroom_extraction.llm.material import SAID, Material, Piece
from stillroom_extraction.llm.polarity import loses_negation, with_its_denial
from stillroom_extraction.llm.proposals import Proposal
from stillroom_extraction.llm.quotes import Ungrounded, located

_ASSISTANT = "assistant"
_MAX_ROLE_CHARACTERS = 80
_SPEAKER = re.compile(r"(?:the )?(?:user|speaker|i|me)(?='s |$)")
_TELLS_OF_THE_USER = re.compile(
    r"\b(?:I (?:recall|remember)|you(?:['’]ve| have)? (?:said|told|mentioned))\b"
    r"|^\W*(?:you(?:['’]re|['’]ve| are| have| own| live| work| like| love| prefer)|(?:the )?user)\b(?! to\b)",
    re.IGNORECASE,
)


def claim_of(proposal: Proposal, material: Material) -> Claim:
    turns = material.turns()
    source, quote = located(proposal.quote, proposal.turn, turns)
    message = source.message
    own_type = next((t.name for t in material.policy.types if t.name.lower() == (proposal.type or "").lower()), None)
    if own_type:  # it is folded and ranked as a fact about the work at hand
        proposal = proposal.model_copy(update={"type": "project"})
    if message.role == "assistant":
        proposal = _as_the_assistants(proposal, quote)
    kind = _type(proposal)
    others = [turns[n - 1] for n in proposal.also or () if 0 < n <= len(turns) and turns[n - 1] is not source]
    cited = [source, *others[:MAX_ALSO]]
    said = "\n".join(f"{turn.message.name or ''}\n{turn.text}" for turn in cited)
    dates = Dates.of(proposal, message, SourceWords([said]))
    named = material.facts_numbered(proposal.ends)
    subject = _subject(proposal.subject, message.name)
    statement = dates.removed_from(proposal.text)
    # To say what it ends, a statement needs the old fact's words too.
    evidence = SourceWords([said, *(fact.text for fact in named)])
    doubt = _doubt(statement, quote, evidence, source, alone=not others)
    misplaced = _misplaced(proposal, statement, subject, evidence, material.known)
    doubt = doubt or misplaced
    ended = [fact for fact in named if may_end(message, fact) and supports_ending(proposal, quote, fact, doubt)]
    if doubt:
        quote = with_its_denial(quote, source.text)
        if not ended and not _tells_something(quote, message.role):
            raise Ungrounded(f"unsupported_{doubt}")
    text = shortened(quote, MAX_CHARACTERS - len(CUT)) if doubt else " ".join(proposal.text.split())
    if misplaced or doubt == "negation" or (doubt and not _quotes_value(proposal, quote)):
        slot = _own_slot(text, _subject(None, message.name) if misplaced == "subject" else subject)
    else:
        slot = _named_slot(proposal, subject, may_close=doubt in (None, "overlap"))
    return Claim(
        message_id=message.id,
        quote=quote,
        text=text,
        verbatim=bool(doubt),
        type=kind,
        own_type=own_type,
        importance=_importance(proposal, kind),
        topics=list(dict.fromkeys(filter(None, proposal.topics or ())))[:MAX_TOPICS],
        constraint=bool(proposal.constraint or proposal.vital),
        revises=bool(proposal.revises or proposal.ends),
        ends=[reference_to(fact) for fact in ended],
        **slot,
        event_date=dates.event,
        takes_effect=dates.takes_effect,
        expires=dates.expires,
        context=_borne_out(proposal.context, SourceWords(turn.text for turn in turns)),
        reaction=_borne_out(proposal.reaction, SourceWords(t.text for t in cited if t.message.role == "user")),
        entities=_entities(
            proposal, said, [material.notes, *(t.text for t in turns), *(k.text for k in material.known)]
        ),
        by_llm=True,
    )


def _as_the_assistants(proposal: Proposal, quote: str) -> Proposal:
    """Only its own deeds and advice count, and bind nobody: it may have made up what it says of the user."""
    kind = (proposal.type or "event").lower()
    own = normalised(proposal.subject or "").removeprefix("the ") == _ASSISTANT and kind not in PERSONAL_TYPES
    if not own or _TELLS_OF_THE_USER.search(quote) or _TELLS_OF_THE_USER.search(proposal.text):
        raise Ungrounded("assistant")
    changes = {"subject": _ASSISTANT, "type": "decision" if kind == "decision" else "event", "predicate": None}
    return proposal.model_copy(update=changes | {"constraint": False, "vital": False, "negated": False})


def _tells_something(quote: str, role: str) -> bool:
    """Whether a quote can stand as a fact. A user's question tells nothing, but an assistant's may be a suggestion."""
    asks = role == "user" and quote.endswith(("?", "？"))
    return not (asks or is_small_talk(quote) or is_small_talk(" ".join(content_words(quote))))


def _type(proposal: Proposal) -> FactType:
    if (kind := (proposal.type or "profile").lower()) not in get_args(FactType):
        raise Ungrounded("type")
    if proposal.lasting is False and kind in ("procedure", "preference") and not proposal.expires:
        raise Ungrounded("one_off")
    return cast(FactType, kind)


def _importance(proposal: Proposal, kind: FactType) -> float:
    if proposal.importance is not None and proposal.constraint is None and proposal.vital is None:
        return proposal.importance
    return importance_of(kind, constraint=bool(proposal.constraint), vital=bool(proposal.vital))


def _doubt(statement: str, quote: str, evidence: SourceWords, source: Piece, alone: bool) -> str | None:
    """What is wrong with the model's wording, the worst first."""
    if loses_negation(statement, quote, source.text):
        return "negation"
    if lack := evidence.lack(statement):
        return lack
    return "overlap" if alone and not content_words(statement) & content_words(quote) else None


def _misplaced(
    proposal: Proposal, statement: str, subject: str, evidence: SourceWords, known: Sequence[MemoryRecord]
) -> str | None:
    """Which of its subject and its value the turns do not have."""
    if _invented(content_words(subject), evidence) and all(subject.casefold() != k.subject.casefold() for k in known):
        return "subject"
    # "Owns a sailboat" shares half of its words with "I own a canoe", but not the one that matters.
    return "value" if _invented(content_words(proposal.value or "") & content_words(statement), evidence) else None


def _invented(words: set[str], evidence: SourceWords) -> bool:
    return bool(words) and not words & evidence.stems


def _quotes_value(proposal: Proposal, quote: str) -> bool:
    return bool(proposal.value) and SourceWords([quote]).says(proposal.value or "")


def _own_slot(text: str, subject: str) -> dict[str, Any]:
    """A slot that only a repeat of these words shares, so that they close nothing."""
    return {"subject": subject, "predicate": about(SAID, normalised(text)), "value": normalised(text)}


def _named_slot(proposal: Proposal, subject: str, may_close: bool) -> dict[str, Any]:
    predicate, value = _slot(proposal)
    if proposal.negated and not may_close:
        return _own_slot(proposal.quote, subject)
    exclusive = predicate in SINGLE_VALUED if proposal.exclusive is None else proposal.exclusive
    exclusive = exclusive and may_close and bool(proposal.predicate) and not proposal.negated
    closing = {"exclusive": exclusive, "changed": exclusive, "negated": bool(proposal.negated)}
    return {"subject": subject, "predicate": predicate, "value": value} | closing


def _subject(given: str | None, speaker: str | None) -> str:
    subject = " ".join((given or USER).replace("’", "'").split())
    own = _SPEAKER.match(subject.lower())
    return (speaker or USER) + subject[own.end() :] if own else subject


def _slot(proposal: Proposal) -> tuple[str, str]:
    """The predicate and the value, named as the other extractor names them."""
    value = re.sub(r"^(?:an?|the) ", "", normalised(proposal.value or "")) or normalised(proposal.text)
    name, colon, suffix = (proposal.predicate or "").partition(":")
    name = normalised(name).replace(" ", "_")
    if name in (*MANY_VALUED, ""):
        return about(name or SAID, value), value
    return (about(name, normalised(suffix)) if colon else name), value


def _borne_out(remark: str | None, evidence: SourceWords) -> str | None:
    return remark if remark and REMOVED not in remark and evidence.lack(remark) is None else None


def _entities(proposal: Proposal, said: str, background: list[str]) -> list[Entity]:
    """A name must stand in the cited turns. A role may also come from the notes."""
    entities: dict[str, Entity] = {}
    for entity in filter(None, (proposal.entities or [])[:MAX_ENTITIES]):
        name = entity.name.strip()
        if name and REMOVED not in name and re.search(rf"(?<![a-z]){re.escape(name)}(?![a-z])", said, re.IGNORECASE):
            role = _borne_out(entity.role[:_MAX_ROLE_CHARACTERS], SourceWords(background)) if entity.role else None
            entities[name.casefold()] = Entity(kind=entity.kind, name=name, role=role)
    return list(entities.values())
