"""The facts of one slot, as a pure function of its assertions and of those elsewhere that end one of them by name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import groupby
from typing import Any

from stillroom.grouping import grouped
from stillroom.model.claims import Assertion, Claim, Edit, FactReference, Verdict
from stillroom.model.fields import digest, metadata_tags, now
from stillroom.model.memories import PERSONAL_TYPES, MemoryRecord, Revision, Source, Status
from stillroom.model.messages import StoredMessage
from stillroom.remember.corrections import corrects, is_denied, lists_more, outranks
from stillroom.remember.predicates import USER, normalised
from stillroom.remember.speakers import is_personal

MAX_SOURCES = 20
"""A fact shows its first source and the latest ones. All its assertions are kept."""

_VAGUENESS_OF_DATES = timedelta(days=31)
"""A month is dated by its first day, so a deed may seem this much older than the to-do that it closes."""

_NAME_OR_NUMBER = re.compile(r"(?<= )[A-Z][^\W_]+|\d+")
_THE_USERS = re.compile(r"(?<=\b[Tt]he )user's\b")
_RUN = re.compile(r"[^\W_]+|\d+")


def assertion_of(claim: Claim, message: StoredMessage, verdict: Verdict = "accepted") -> Assertion:
    """Place a claim. Its id and slot are the same on every delivery of the message."""
    project = None if claim.type in PERSONAL_TYPES else message.project
    topic = (claim.subject.casefold(), claim.predicate.casefold())
    whose, subject = message.owner.own_key, topic[0]
    if message.space:
        personal = _is_personal(claim, speaker := (message.name or USER).casefold())
        # To those who read a space, "the user" is themselves.
        text = _THE_USERS.sub("member's" if personal else "group's", claim.text)
        claim = claim if claim.verbatim else claim.model_copy(update={"text": text})
        if not personal:
            whose = message.owner.key
            subject = USER + subject.removeprefix(speaker) if subject.partition("'s ")[0] == speaker else subject
    return Assertion(
        id=digest("assertion", message.key, *topic, claim.qualifier, claim.value, claim.detail, int(claim.negated)),
        slot=digest("slot", whose, project, message.visibility, message.private_to, subject, topic[1]),
        claim=claim,
        tenant=message.tenant,
        user_id=message.user_id,
        space=message.space,
        session_id=message.session_id,
        message_key=message.key,
        entry_id=message.entry_id,
        order=message.order,
        said_at=message.created_at,
        undated=message.undated,
        role="assistant" if message.role == "assistant" else "user",
        speaker=message.name,
        **message.placement | {"project": project},
        metadata=message.metadata,
        verdict=verdict,
    )


def under_verdicts(new: Assertion, judged: Iterable[Assertion]) -> Assertion:
    """A repeat that was said before its fact was rejected is rejected too, however late it arrives."""
    for old in judged:
        in_time = new.said_at <= (old.judged_at or old.said_at)
        if old.verdict == "rejected" and old.slot == new.slot and in_time and _Fact([old]).is_repeated_by(new):
            return new.model_copy(update={"verdict": old.verdict, "judged_at": old.judged_at})
    return new


def _is_personal(claim: Claim, speaker: str) -> bool:
    """The local reader calls "the deadline" the speaker's too. An LLM does so only when it is theirs."""
    subject = claim.subject.casefold()
    own = subject == speaker or (bool(claim.by_llm) and subject.startswith(f"{speaker}'s "))
    return is_personal(claim.quote, claim.topics, subject_is_speaker=own)


def fact_id(assertion_id: str) -> str:
    """The id of a fact that this assertion begins. A stored fact keeps the one that it first had; see `identity`."""
    return digest("fact", assertion_id)


def reference_to(fact: MemoryRecord) -> FactReference:
    """For an extracted fact, whatever edits it has had."""
    first, text = fact.sources[0], fact.earlier[0].text if fact.earlier else fact.text
    return FactReference(session_id=first.session_id, message_id=first.message_id, text_digest=digest(text))


@dataclass(eq=False)
class _Fact:
    said: list[Assertion]
    """The assertion that began it, then its repeats."""
    closer: Assertion | None = None
    successor: str | None = None
    qualifier: str | None = None
    """That of the fact that it replaced, if it named its subject more briefly."""
    unreviewed: tuple[str, ...] = ()
    """Staged repeats. They are no sources, but they go where the fact goes."""
    rewording: Edit | None = None
    """The owner's last edit of its text."""
    overruled_at: datetime | None = None
    """When the owner corrected a rival fact, which counts as said later than this one."""

    def __post_init__(self) -> None:
        self.add(self.said.pop())

    def add(self, assertion: Assertion) -> None:
        self.said.append(assertion)
        for edit in assertion.edits:
            if edit.text is not None and (self.rewording is None or self.rewording.at < edit.at):
                self.rewording = edit

    @property
    def correction(self) -> Edit | None:
        """The rewording, if it says something else than the speaker did."""
        return self.rewording if self.rewording and corrects(self.rewording, self.claim) else None

    def is_repeated_by(self, new: Assertion) -> bool:
        """Once it is corrected, the new value repeats it and the old is news. In a space, a fact has one speaker."""
        if new.user_id != self.said[0].user_id:
            return False
        if edit := self.correction:
            if edit in new.edits:
                return True
            if edit.at < new.said_at:
                return not new.claim.negated and not corrects(edit, new.claim)
        return _repeats(new.claim, self.claim)

    def close(self, by: "_Fact") -> None:
        if (edit := self.correction) and outranks(edit, by.said[0]):
            if not by.claim.negated:
                by.overruled_at, by.successor = edit.at, self.id
        else:
            self.closer, self.successor = by.said[0], by.id

    @property
    def id(self) -> str:
        return fact_id(self.said[0].id)

    @property
    def about(self) -> str:
        return self.claim.qualifier if self.qualifier is None else self.qualifier

    @property
    def claim(self) -> Claim:
        return self.said[0].claim

    @property
    def end(self) -> datetime | None:
        """When it stops holding, which may be in the future: by a later statement, or by its own expiry."""
        ends = [self.overruled_at] if self.overruled_at else []
        if self.closer:
            ends.append(_not_before_said(self.closer, self.closer.claim.takes_effect))
        if (expires := self.said[-1].claim.expires) and expires < date.max:
            ends.append(_not_before_said(self.said[-1], expires + timedelta(days=1)))
        return min(ends, default=None)


def _not_before_said(assertion: Assertion, day: date | None) -> datetime:
    """The start of a day in the speaker's own zone, or the moment of speaking if that is later."""
    said_at = assertion.said_at
    return datetime.combine(day, time.min, said_at.tzinfo) if day and day > said_at.date() else said_at


def fold_slots(assertions: Iterable[Assertion], endings: Iterable[Assertion] = ()) -> dict[str, list[MemoryRecord]]:
    """The facts of several whole slots, by slot. `endings` are assertions of other slots that may end some of them."""
    assertions = list(assertions)
    ending = grouped(((key, a) for a in (*assertions, *endings) for key in a.ended_messages), lambda pair: pair[0])
    return {
        slot: fold(own, endings=[other for a in own for _, other in ending.get(a.message_key, ())])
        for slot, own in grouped(assertions, lambda a: a.slot).items()
    }


def fold(
    assertions: Iterable[Assertion], at: datetime | None = None, endings: Iterable[Assertion] = ()
) -> list[MemoryRecord]:
    """Every fact of a slot at a moment (now), oldest first. The order and repetition of the input do not matter."""
    ordered = _in_order(assertions)
    in_force = [a for a in _in_order([*ordered, *endings]) if a.verdict == "accepted"]
    accepted = _timeline(in_force, {a.id for a in ordered})
    staged = [a for a in ordered if a.verdict == "staged" and not _absorbed(a, accepted)]
    rejected = [a for a in ordered if a.verdict == "rejected"]
    records = [_as_of(fact, at or now()) for fact in accepted]
    records += [_record(fact, "staged") for fact in _grouped(staged)]
    records += [_record(fact, "rejected") for fact in _grouped(rejected)]
    return sorted(records, key=lambda record: (record.order, record.id))


def _in_order(assertions: Iterable[Assertion]) -> list[Assertion]:
    unique = {a.id: a for a in sorted(assertions, key=lambda a: (len(a.edits), a.verdict, a.order))}
    return sorted(unique.values(), key=lambda a: (a.order, a.message_key, a.id))


def _timeline(assertions: list[Assertion], own: set[str]) -> list[_Fact]:
    """`own` holds the ids of the slot's own assertions. The others can end a fact here, and begin none."""
    facts: list[_Fact] = []
    current: list[_Fact] = []
    for message_key, group in groupby(assertions, key=lambda a: a.message_key):
        together = list(group)
        current = [fact for fact in current if not fact.overruled_at or together[0].said_at < fact.overruled_at]
        begun: list[_Fact] = []
        for assertion in together:
            if assertion.id in own and not _joined(assertion, current + begun):
                begun.append(_Fact([assertion]))
        for new in begun:
            for old in _meant(new.claim, current):
                # What one message says is true together, so it closes nothing that it also repeats.
                if old.said[-1].message_key != message_key and not old.closer and _closes(new.said[0], old):
                    old.close(new)
                    new.qualifier = old.about
        for ending in (a for a in together if a.claim.ends and not a.undated):
            for old in current:
                if old.said[-1].message_key != message_key and not old.closer and _is_named(old, ending.claim):
                    old.close(_Fact([ending]))
        current = [fact for fact in current if not fact.closer] + begun
        facts += begun
    return facts


def _is_named(fact: _Fact, ending: Claim) -> bool:
    """By any of its assertions, since one that arrives late may since have become its first."""
    return any(
        (named.session_id, named.message_id) == (a.session_id, a.claim.message_id)
        and named.text_digest == digest(a.claim.text)
        for named in ending.ends
        for a in fact.said
    )


def _meant(claim: Claim, facts: list[_Fact]) -> list[_Fact]:
    """The facts that are about the same thing as the claim."""
    if same := [fact for fact in facts if fact.about == claim.qualifier]:
        return same
    fitting = [fact for fact in facts if claim.refers_back and _within(claim.qualifier, fact.about)]
    return fitting if len({fact.about for fact in fitting}) == 1 else []


def _grouped(assertions: list[Assertion]) -> list[_Fact]:
    facts: list[_Fact] = []
    for assertion in assertions:
        if not _joined(assertion, facts):
            facts.append(_Fact([assertion]))
    return facts


def _joined(assertion: Assertion, facts: list[_Fact]) -> bool:
    fact = next((fact for fact in facts if fact.is_repeated_by(assertion)), None)
    if fact:
        fact.add(assertion)
    return fact is not None


def _absorbed(staged: Assertion, accepted: list[_Fact]) -> bool:
    for fact in accepted:
        if fact.is_repeated_by(staged) and (not fact.closer or staged.order < fact.closer.order):
            fact.unreviewed += (staged.id,)
            return True
    return False


def _repeats(new: Claim, old: Claim) -> bool:
    if (new.qualifier, new.value, new.negated) != (old.qualifier, old.value, old.negated):
        return False
    # What ends another fact is news, and must be a fact of its own for the ended one to point to.
    if not _within(new.detail, old.detail) or not set(new.ends) <= set(old.ends):
        return False
    if _is_intention(new) != _is_intention(old):
        return False
    if new.type == "event" and new.event_date not in (None, old.event_date):
        return False
    # Whatever an extractor took for equal values, a name or number that the old text lacks is news.
    return {word.casefold() for word in _NAME_OR_NUMBER.findall(new.text)} <= {
        *_RUN.findall(normalised(old.text)),
        *re.findall(r"\d+", old.text),
    }


def _within(detail: str, other: str) -> bool:
    return set(detail.split()) <= set(other.split())


def _is_intention(claim: Claim) -> bool:
    return claim.type in ("todo", "goal")


def _closes(assertion: Assertion, fact: _Fact) -> bool:
    new, old, earlier = assertion.claim, fact.claim, fact.said[0]
    if assertion.undated:
        return False
    if (edit := fact.correction) and _repeats(new, old):  # the speaker insists, against the owner's correction
        return new.exclusive or _within(normalised(new.value), normalised(edit.text or ""))
    if edit and new.negated and new.value and edit.at < assertion.said_at:
        return is_denied(edit, new)
    if new.negated and new.value and not old.exclusive and fact.rewording and lists_more(fact.rewording, old, new):
        return False
    if new.negated:
        # "No coffee after six" does not end "drinks coffee".
        return not old.negated and new.value in ("", old.value) and _within(new.detail, old.detail)
    if old.negated:
        return old.value in ("", new.value) and _within(old.detail, new.detail)
    if new.value == old.value:
        revised = new.exclusive and new.changed and new.facet == old.facet and new.detail != old.detail
        long_before = new.event_date is not None and new.event_date < earlier.said_at.date() - _VAGUENESS_OF_DATES
        return revised or (new.type == "event" and old.type == "todo" and not long_before)
    return new.exclusive and (new.changed or new.facet == old.facet)


def _as_of(fact: _Fact, moment: datetime) -> MemoryRecord:
    end = fact.end
    # A sender's clock may run ahead of ours, so what has been said counts as having happened.
    if end and end <= max(moment, (fact.closer or fact.said[-1]).said_at):
        return _record(fact, "superseded").model_copy(update={"valid_to": end, "superseded_by": fact.successor})
    return _record(fact, "active").model_copy(update={"valid_to": end, "due_at": end})


def _record(fact: _Fact, status: Status) -> MemoryRecord:
    first, claim = fact.said[0], fact.claim
    cited = list({(a.message_key, a.claim.quote): a for a in fact.said}.values())
    cited = cited[:1] + cited[1:][1 - MAX_SOURCES :]
    record = MemoryRecord(
        id=fact.id,
        kind="fact",
        type=claim.own_type or claim.type,
        text=claim.text,
        importance=max(a.claim.importance for a in fact.said),
        status=status,
        valid_from=first.said_at,
        event_date=claim.event_date,
        subject=claim.subject,
        **first.placement,
        metadata=first.metadata,
        other_metadata=_other_metadata(cited),
        sources=[Source(session_id=a.session_id, message_id=a.claim.message_id, quote=a.claim.quote) for a in cited],
        messages=[a.message_key for a in cited],
        session_id=first.session_id,
        role=first.role,
        speaker=first.speaker,
        undated=first.undated,
        context=claim.context,
        reaction=claim.reaction,
        entities=claim.entities,
        topics=claim.topics,
        constraint=any(a.claim.constraint for a in fact.said),
        verbatim=claim.verbatim,
        revises=claim.revises,
        tenant=first.tenant,
        user_id=first.user_id,
        space=first.space,
        entry_id=first.entry_id,
        order=first.order,
        slot=first.slot,
        predicate=claim.predicate,
        assertions=[*(a.id for a in fact.said), *fact.unreviewed],
    )
    return _edited(record, fact)


def _other_metadata(cited: list[Assertion]) -> list[dict[str, Any]]:
    seen, others = set(metadata_tags(cited[0].metadata)), []
    for metadata in (assertion.metadata for assertion in cited[1:] if assertion.metadata):
        pairs = dict(zip(metadata_tags(metadata), metadata.items(), strict=True))
        others.append(dict(pair for tag, pair in pairs.items() if tag not in seen))
        seen.update(pairs)
    return list(filter(None, others))


def _edited(record: MemoryRecord, fact: _Fact) -> MemoryRecord:
    edits = {(edit.at, edit.model_dump_json()): edit for assertion in fact.said for edit in assertion.edits}
    since = record.valid_from
    for key in sorted(edits):
        edit = edits[key]
        changes = edit.model_dump(exclude={"at"}, exclude_none=True)
        if edit.metadata is not None:
            changes["other_metadata"] = []
        if edit.text not in (None, record.text):
            before = Revision(id=record.id, text=record.text, status="superseded", valid_from=since, valid_to=edit.at)
            changes["earlier"], since = [*record.earlier, before], edit.at
            # What was read from the old words goes with them.
            changes |= {"verbatim": False, "event_date": None}
            changes["entities"] = [entity for entity in record.entities if entity.name in (edit.text or "")]
            if record.valid_from < edit.at and (fact.end is None or edit.at < fact.end):
                changes |= {"valid_from": edit.at, "undated": False}
        record = record.model_copy(update=changes)
    return record
