"""From turns to memories: extract, gate and fold. The worker takes these steps with MongoDB between them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from stillroom.grouping import grouped
from stillroom.long_work import work_on
from stillroom.model.claims import AskedToForget, Assertion, Claim, Extraction, Extractor, Verdict, Window
from stillroom.model.memories import MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.model.withholdings import Withholding
from stillroom.remember.episodes import episodes_of
from stillroom.remember.fold import assertion_of
from stillroom.remember.quality import refusal
from stillroom.remember.withholding.facts import FactVeil, implied_by
from stillroom.remember.withholding.forgetting import (
    TURNS_SEARCHED,
    forgetting_as_reported,
    forgetting_id,
    forgetting_of,
    is_unresolved,
)
from stillroom.remember.withholding.requests import ClauseClassifier, requests_in
from stillroom.remember.withholding.veil import Veil

TURNS_FOLLOWED = 2
"""An episode names this many turns before it."""

Report = tuple[StoredMessage, list[AskedToForget]]


@dataclass(frozen=True)
class Extracted:
    assertions: list[Assertion]
    refused: list[str]
    """The gate's reason for each claim that it refused."""
    failed: dict[str, Exception]
    """By message key, those that could not be read this time."""
    forget: list[Report]
    """The requests to forget that the extractor reports, by message."""


async def extract(
    window: Window, extractor: Extractor, verdict: Callable[[Claim], Verdict] = lambda _: "accepted"
) -> Extracted:
    """What a window's new turns assert, once each claim has passed the gate."""
    extraction = await extractor.extract(window)
    return await work_on((turn.text for turn in window.turns), lambda: _checked(extraction, window, verdict))


def _checked(extraction: Extraction, window: Window, verdict: Callable[[Claim], Verdict]) -> Extracted:
    new = {turn.id: turn for turn in window.turns if turn.id in window.new}
    assertions, refused = [], []
    for claim in extraction.claims:
        message = new.get(claim.message_id)
        if message is None:
            refused.append("source")
        elif reason := refusal(claim, message, window):
            refused.append(reason)
        else:
            assertions.append(assertion_of(claim, message, verdict(claim)))
    failed = {new[message_id].key: error for message_id, error in extraction.failed.items()}
    asked = grouped((one for one in extraction.forget if one.message_id in new), lambda one: one.message_id)
    return Extracted(assertions, refused, failed, [(new[message_id], own) for message_id, own in asked.items()])


def episodes_in(run: Sequence[StoredMessage], at: int) -> list[MemoryRecord]:
    """The episodes of one of a session's unbroken run of turns, linked to the turns before it."""
    earlier = run[max(at - TURNS_FOLLOWED, 0) : at][::-1]
    return episodes_of(run[at], [turn.key for turn in earlier], earlier[0].text if earlier else "")


def outdated_at(episode: MemoryRecord, drawn: Iterable[tuple[Assertion, MemoryRecord]]) -> datetime | None:
    """When the first of its facts stopped holding: by a later statement, or by the owner's edit.

    `drawn` holds the assertions of the episode's message, each with its fact.
    """
    ends: list[datetime | None] = []
    for said, fact in drawn:
        cited = (s.quote for s, key in zip(fact.sources, fact.messages, strict=True) if key == said.message_key)
        if any(quote in episode.text or episode.sources[0].quote in quote for quote in (said.claim.quote, *cited)):
            ends.append(fact.valid_to if fact.status == "superseded" else None)
            ends += (
                old.valid_to for old in fact.earlier if said.edits or said.said_at < (old.valid_to or said.said_at)
            )
    return min(filter(None, ends), default=None)


async def forgettings_in(
    messages: Iterable[StoredMessage], classifier: ClauseClassifier, reports: Iterable[Report] = ()
) -> list[Withholding]:
    """What one user asks in these messages to have forgotten."""
    turns, found = sorted(messages, key=lambda message: message.order), []
    for at, turn in enumerate(turns):
        if turn.role == "user" and turn.memorable and (requests := await requests_in(turn.text, classifier)):
            found.append(await forgetting_of(turn, requests, turns[max(0, at - TURNS_SEARCHED) :], classifier))
    by_id = {withholding.id: withholding for withholding in found if withholding}
    for message, asked in reports:
        if is_unresolved(by_id.get(forgetting_id(message))):
            by_id[forgetting_id(message)] = await forgetting_as_reported(message, asked, turns, classifier)
    return list(by_id.values())


async def remember(
    messages: Iterable[StoredMessage], extractor: Extractor | None, classifier: ClauseClassifier | None = None
) -> list[MemoryRecord]:
    """Every memory that the running system would make of one user's messages.

    With no extractor there are only episodes, and with no classifier nothing is forgotten.
    """
    spoken = [m for m in messages if m.spoken]
    episodes: list[MemoryRecord] = []
    assertions: list[Assertion] = []
    reports: list[Report] = []
    for turns in grouped(sorted(spoken, key=lambda m: m.order), lambda m: m.session_key).values():
        episodes += (episode for at in range(len(turns)) for episode in episodes_in(turns, at))
        if extractor:
            extracted = await extract(Window(turns, frozenset(t.id for t in turns if t.memorable)), extractor)
            for error in extracted.failed.values():
                raise error
            assertions += extracted.assertions
            reports += extracted.forget
    by_key = {message.key: message for message in spoken}
    withholdings = await forgettings_in(spoken, classifier, reports) if classifier else []
    slots = FactVeil(withholdings).fold(assertions, by_key).values()
    facts = [fact for slot in slots for fact in slot.shown]
    if classifier and withholdings:
        veil = Veil([*withholdings, *implied_by(slots, assertions, by_key, classifier.heads.vocabulary)])
        episodes = [left for episode in episodes if (left := veil.episode(episode, by_key[episode.messages[0]])).text]
    ended = {i: fact for fact in facts if fact.status == "superseded" for i in fact.assertions}
    drawn = grouped(((a, ended[a.id]) for a in assertions if a.id in ended), lambda pair: pair[0].message_key)
    for episode in episodes:
        episode.outdated_at = outdated_at(episode, drawn.get(episode.messages[0], ()))
    return episodes + sorted(facts, key=lambda fact: (fact.order, fact.id))
