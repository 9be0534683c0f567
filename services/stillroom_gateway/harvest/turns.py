"""Which turns are new, and what came of those that were sent."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from stillroom.bus.publishing import Producer
from stillroom.erasure.tombstones import Scope, Tombstones
from stillroom.model.fields import now
from stillroom.model.harvest import Marked, Remembered, SessionTurns, Sifted, SiftRequest, Verdict
from stillroom.model.owner import Owner
from stillroom.stores.database import Database
from stillroom.stores.harvest import HarvestMark, HarvestMarks

Owned = Sequence[tuple[Owner, SessionTurns]]


@dataclass(frozen=True)
class HarvestedTurns:
    marks: HarvestMarks
    database: Database
    tombstones: Tombstones
    producer: Producer

    async def sift(self, sessions: Owned, request: SiftRequest) -> Sifted:
        keys = [[_keys(owner, session, turn) for turn in session.turns] for owner, session in sessions]
        wanted = [key for of_session in keys for of_turn in of_session for key in of_turn]
        marks = await self.marks.find([*wanted, *(_session_key(owner, session) for owner, session in sessions)])
        erased = [False] * len(sessions) if request.afresh else await self._erased(sessions, marks)

        messages = _messages(sessions)
        if request.afresh:
            for (owner, _), of_session in zip(sessions, keys, strict=True):
                found = (marks[key].message for of_turn in of_session for key in of_turn if key in marks)
                messages |= {key: owner for key in found if key}
        held = await self.database.messages.existing(messages)
        if request.afresh:  # what this very run sent may still be on the bus
            marks = {key: mark for key, mark in marks.items() if mark.message in held or mark.run == request.run_id}

        verdicts, receipts = [], {}
        for (owner, session), of_session, gone in zip(sessions, keys, erased, strict=True):
            verdicts.append(verdict := Verdict(erased=gone))
            for turn, of_turn in () if gone else zip(session.turns, of_session, strict=True):
                if mark := next((marks[key] for key in of_turn if key in marks), None):
                    verdict.marked.append(turn.id)
                    if mark.receipt and mark.run != request.run_id:
                        receipts[mark.receipt] = owner
                elif owner.message_key(session.session_id, turn.id) in held:
                    verdict.stored.append(turn.id)
        return Sifted(sessions=verdicts, unfinished=await self._unfinished(receipts))

    async def mark_done(self, sessions: Owned, run_id: str) -> None:
        moment, marks = now(), {}
        for owner, session in sessions:
            marks[HarvestMarks.key(owner)] = marks[_session_key(owner, session)] = HarvestMark(moment)
            for turn in session.turns:
                message = owner.message_key(session.session_id, turn.message_id or turn.id)
                mark = HarvestMark(moment, message, run_id, session.receipt_id)
                marks |= dict.fromkeys(_keys(owner, session, turn), mark)
        await self.marks.lay(marks)

    async def remembered(self, sessions: Owned) -> Remembered:
        """The memories that these turns gave rise to. One that they only confirm is not counted."""
        messages = _messages(sessions)
        records, _ = await self.database.memories.citing(messages)
        kinds = Counter(record.kind for record in records if record.messages[0] in messages)
        return Remembered(facts=kinds["fact"], episodes=kinds["episode"])

    async def _erased(self, sessions: Owned, marks: dict[str, HarvestMark]) -> list[bool]:
        """A session's own erase always holds. Its user's erase holds if the session was harvested before it."""
        scopes = [Scope.of(owner, session.session_id) for owner, session in sessions]
        stones = await self.tombstones.over([*scopes, *(Scope.of(scope.owner) for scope in scopes)])
        erased = []
        for (owner, session), over_session, over_user in zip(sessions, stones, stones[len(scopes) :], strict=False):
            if mark := marks.get(_session_key(owner, session)):
                erased.append(any(stone.at >= mark.at for stone in over_session))
            else:
                erased.append(len(over_session) > len(over_user))
        return erased

    async def _unfinished(self, receipts: dict[str, Owner]) -> list[str]:
        asked = (self.producer.receipt(receipt, owner.tenant, owner.user_id) for receipt, owner in receipts.items())
        states = zip(receipts, await asyncio.gather(*asked), strict=True)
        return [receipt for receipt, state in states if state and state.status in ("queued", "stored")]


def _messages(sessions: Owned) -> dict[str, Owner]:
    return {owner.message_key(one.session_id, turn.id): owner for owner, one in sessions for turn in one.turns}


def _session_key(owner: Owner, session: SessionTurns) -> str:
    return HarvestMarks.key(owner, "session", session.session_id)


def _keys(owner: Owner, session: SessionTurns, turn: Marked) -> list[str]:
    return [
        HarvestMarks.key(owner, "turn", session.session_id, turn.id),
        *(HarvestMarks.key(owner, mark) for mark in turn.marks),
    ]
