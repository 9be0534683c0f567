"""Facts under a veil, and the withholdings that follow from a fact."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from stillroom.grouping import grouped
from stillroom.heads.words import Vocabulary
from stillroom.model.claims import Assertion, Claim
from stillroom.model.fields import digest
from stillroom.model.memories import MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.model.withholdings import Gist, Place, Reason, Withholding
from stillroom.remember.fold import fact_id, fold, fold_slots
from stillroom.remember.withholding.clauses import Span, clauses, keys_of, outside
from stillroom.remember.withholding.gists import Clause, gist_of, is_fragment
from stillroom.remember.withholding.veil import Veil, place_in, span_of, speaker_of, veiled_text

Messages = Mapping[str, StoredMessage]
"""By key."""


@dataclass
class Folded:
    shown: list[MemoryRecord] = field(default_factory=list)
    held_back: list[tuple[Reason, MemoryRecord]] = field(default_factory=list)
    """The facts whose passages must not be recalled either: staged, rejected, or closed by a forgotten one."""


class FactVeil:
    def __init__(self, withholdings: Sequence[Withholding]) -> None:
        self._all = Veil(w for w in withholdings if "fact" in w.kinds)
        self._deleted = Veil(w for w in self._all.withholdings if w.reason == "deleted")

    def needs_message(self, assertion: Assertion) -> bool:
        claim = assertion.claim
        return bool(self._all) and self._all.may_touch(assertion.message_key, f"{claim.quote}\n{_written(claim)}")

    def fold(
        self, assertions: Sequence[Assertion], messages: Messages, endings: Sequence[Assertion] = ()
    ) -> dict[str, Folded]:
        """Like `fold_slots`. What was deleted was never said, while what was forgotten still closes what it closed."""
        said = {a.id: a for a in (*assertions, *endings) if not self._deleted or _veiled(a, self._deleted, messages)}
        slots = fold_slots([a for a in assertions if a.id in said], [a for a in endings if a.id in said])
        naming = [a for a in said.values() if a.claim.ends] if self._all else []
        forgotten = {fact_id(a.id) for a in naming if not _veiled(a, self._all, messages)}
        return {slot: self._parted(facts, said, messages, set(forgotten)) for slot, facts in slots.items()}

    def _parted(
        self, facts: Sequence[MemoryRecord], said: Mapping[str, Assertion], messages: Messages, gone: set[str]
    ) -> Folded:
        """`gone` holds the ids of the forgotten facts that may have closed one of these."""
        folded = Folded()
        for fact in reversed(facts):
            if fact.status == "staged" or fact.status == "rejected":
                folded.held_back.append((fact.status, fact))
            if fact.superseded_by in gone:
                folded.held_back.append(("revised", fact))
            elif left := self._shown(fact, said, messages):
                folded.shown.append(left)
                continue
            gone.add(fact.id)
        folded.shown.reverse()
        return folded

    def _shown(self, fact: MemoryRecord, said: Mapping[str, Assertion], messages: Messages) -> MemoryRecord | None:
        if not self._all:
            return fact
        own = [said[i] for i in fact.assertions if said[i].verdict == said[fact.assertions[0]].verdict]
        left = [veiled for assertion in own if (veiled := _veiled(assertion, self._all, messages))]
        if left == own or not left:
            return fact if left else None
        kept = ("id", "status", "valid_to", "superseded_by", "due_at", "assertions")
        again = fold([assertion for assertion in left if assertion == said[assertion.id]] or left)[0]
        return again.model_copy(update={name: getattr(fact, name) for name in kept})


def _written(claim: Claim) -> str:
    return "\n".join([claim.text, claim.context or "", claim.reaction or "", *(e.name for e in claim.entities)])


def _veiled(assertion: Assertion, veil: Veil, messages: Messages) -> Assertion | None:
    claim, message = assertion.claim, messages.get(assertion.message_key)
    if message is None or (whole := span_of(claim.quote, message.text)) is None:
        return assertion
    hidden = veil.hidden(message, "fact")
    touched = len(outside(whole, hidden)) > 1
    left, quote = veiled_text(message.text, whole, hidden) if touched else (claim.quote, claim.quote)
    visible, own = keys_of(left), keys_of(claim.text)
    taken = keys_of(claim.quote) - visible
    if not left or (not touched and any(veil.repeated(claim.text, message, "fact"))):
        return None
    # An extractor may have copied withheld words from the sentences around its quote.
    banned = taken | veil.overheard(message, keys_of(_written(claim)) - visible)
    if not touched and not banned:
        return assertion
    changes: dict[str, object] = {"quote": quote}
    if own & banned or (touched and 2 * len(own & visible) < len(own)):
        if touched and (not claim.verbatim or len(visible) < max(len(taken), 2)):
            return None
        changes |= {"text": left, "verbatim": True}
    changes |= {name: None for name in ("context", "reaction") if keys_of(getattr(claim, name) or "") & banned}
    changes["entities"] = [entity for entity in claim.entities if not keys_of(entity.name) & banned]
    changes["subject"] = "user" if keys_of(claim.subject) & banned else claim.subject
    return assertion.model_copy(update={"claim": claim.model_copy(update=changes)})


def implied_by(
    slots: Iterable[Folded], assertions: Sequence[Assertion], messages: Messages, vocabulary: Vocabulary
) -> list[Withholding]:
    """The withholdings of the facts that are held back. `assertions` holds all that their messages assert."""
    by_id, by_message = {a.id: a for a in assertions}, grouped(assertions, lambda a: a.message_key)
    return [
        withholding_of(reason, own, [other for key in keys for other in by_message[key]], messages, vocabulary)
        for slot in slots
        for reason, fact in slot.held_back
        if (own := [by_id[i] for i in fact.assertions if i in by_id])
        for keys in [dict.fromkeys(assertion.message_key for assertion in own)]
    ]


def deletion_id(memory_id: str) -> str:
    return digest("deletion", memory_id)


def withholding_of(
    reason: Reason, own: Sequence[Assertion], others: Sequence[Assertion], messages: Messages, vocabulary: Vocabulary
) -> Withholding:
    """Withholds what one fact's assertions say, and spares what `others` say in the same words."""
    places: list[Place] = []
    gists: list[Gist] = []
    ids, first, last = {assertion.id for assertion in own}, own[0], max(own, key=lambda assertion: assertion.order)
    beside = grouped((other for other in others if other.id not in ids), lambda other: other.message_key)
    for assertion in (assertion for assertion in own if assertion.message_key in messages):
        message = messages[assertion.message_key]
        siblings = [other.claim for other in beside.get(message.key, ())]
        for spans, gist in _parts(assertion.claim, siblings, message.text, vocabulary):
            places += (place_in(message, span) for span in spans)
            gists += [gist] if gist and gist not in gists else []
    source = messages.get(first.message_key)
    return Withholding(
        id=digest("withholding", reason, first.id),
        tenant=first.tenant,
        user_id=first.user_id,
        space=first.space,
        reason=reason,
        at=last.said_at,
        until=last.order,
        places=places,
        gists=gists,
        kinds=["fact", "episode"] if reason == "deleted" else ["episode"],
        project=first.project,
        audiences=[first.private_to],
        speaker=speaker_of(source) if source else None,
        slot=None if reason == "deleted" else first.slot,
    )


def _parts(
    claim: Claim, siblings: Sequence[Claim], text: str, vocabulary: Vocabulary
) -> Iterator[tuple[list[Span], Gist | None]]:
    if (whole := span_of(claim.quote, text)) is None:
        return
    beside = [s for s in siblings if (span := span_of(s.quote, text)) and len(outside(whole, [span])) > 1]
    own, theirs = keys_of(claim.text), {key for sibling in beside for key in keys_of(sibling.text)}
    every = [Clause.at(text, span) for span in clauses(text, whole)]
    meant = [clause for clause in every if clause.keys & (own - theirs)] or every
    for clause in meant:
        value = clause.keys & (own - theirs) if clause.keys & (theirs - own) else frozenset()
        gist = gist_of(clause, vocabulary, clause.keys & own, value)
        if gist and not claim.verbatim and (named := keys_of(claim.value).intersection(gist.telling)):
            gist.telling = sorted(named)
        yield clause.places_of(value), None if len(meant) > 1 and is_fragment(clause) else gist


def withholding_of_passages(message: StoredMessage, spans: Sequence[Span], vocabulary: Vocabulary) -> Withholding:
    """For a deleted episode. The facts that were drawn from it stay."""
    every = [Clause.at(message.text, clause) for span in spans for clause in clauses(message.text, span)]
    gists = [gist_of(clause, vocabulary) for clause in every if len(clause.keys) > 2 or clause.of_speaker]
    return Withholding(
        id=deletion_id(message.key),
        tenant=message.tenant,
        user_id=message.user_id,
        space=message.space,
        reason="deleted",
        at=message.created_at,
        until=message.order,
        places=[place_in(message, span) for span in spans],
        gists=[gist for gist in gists if gist and message.role == "user"],
        kinds=["episode"],
        project=message.project,
        audiences=[message.private_to],
        speaker=speaker_of(message),
    )
