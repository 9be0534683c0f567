"""Publishes new turns, marks them as done, and follows them until they are searchable."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from stillroom.errors import StillroomError
from stillroom.model.fields import MAX_MESSAGES
from stillroom.model.harvest import Marked, Remembered, SessionTurns
from stillroom_harvest.conversation import TranscriptTurn, as_id
from stillroom_harvest.findings import FileProblem
from stillroom_harvest.ledger import Ledger
from stillroom_harvest.outgoing import requests
from stillroom_harvest.sifter import Portion

# Enough to keep many workers busy, and far below the gateway's backlog limit.
_MOST_IN_FLIGHT = 20_000


class Stalled(StillroomError):
    """The workers finished nothing for as long as the harvest would wait."""


@dataclass(slots=True)
class _Sent:
    receipt_id: str
    file: str
    user: str = ""
    session_id: str = ""
    ids: tuple[str, ...] = ()
    """Empty for what an earlier run sent."""


class Uploader:
    def __init__(self, ledger: Ledger, run_id: str, on_change: Callable[[], None]) -> None:
        self._ledger, self._run_id, self._on_change = ledger, run_id, on_change
        self._waiting: deque[_Sent] = deque()
        self._unmarked: list[SessionTurns] = []
        self._uncounted: list[SessionTurns] = []
        self.sent = self.settled = 0
        self.remembered = Remembered()
        self.problems: dict[str, FileProblem] = {}
        """One a file."""

    def send(self, portion: Portion) -> None:
        if portion.unmarked:
            self._note(portion, portion.unmarked, None)
        for body, turns in requests(portion):
            published = self._ledger.publish(body)
            ids = tuple(published.message_ids)
            self._waiting.append(_Sent(published.receipt_id, portion.file, portion.user, portion.session_id, ids))
            self.sent += len(ids)
            self._note(portion, turns, published.receipt_id)
            self._on_change()

    def follow(self, receipt_ids: list[str], file: str) -> None:
        """Wait also for what an interrupted run left on its way."""
        self._waiting.extend(_Sent(receipt_id, file) for receipt_id in receipt_ids)

    def mark(self) -> None:
        """Comes after the publish: a run that dies between the two sends those ids again, which stores nothing."""
        if self._unmarked:
            self._ledger.mark(self._run_id, self._unmarked)
            self._unmarked = []

    def keep_pace(self) -> None:
        self._wait_while(lambda: self.sent - self.settled > _MOST_IN_FLIGHT)

    def finish(self) -> None:
        self._wait_while(lambda: bool(self._waiting))
        self._count()

    def _note(self, portion: Portion, turns: list[TranscriptTurn], receipt_id: str | None) -> None:
        # The entries of a merged reply all point at the one message that holds them.
        listed = [
            portion.marked(piece).model_copy(update={"message_id": as_id(turn.id)})
            for turn in turns
            for piece in turn.pieces or (turn,)
        ]
        self._unmarked.append(portion.listed(listed, receipt_id))
        if len(self._unmarked) == MAX_MESSAGES:
            self.mark()

    def _wait_while(self, condition: Callable[[], bool]) -> None:
        since = time.monotonic()
        while condition():
            oldest = self._waiting[0]
            receipt = self._ledger.receipt(oldest.receipt_id)
            if receipt.status in ("ready", "failed"):
                self._settle(self._waiting.popleft(), receipt.error if receipt.status == "failed" else None)
                since = time.monotonic()
            elif (waited := time.monotonic() - since) > self._ledger.patience:
                raise Stalled(
                    f"The workers finished nothing in {waited:.0f} s. What was sent is safe, and becomes searchable "
                    "once they do; see `stillroom status`."
                )
            else:
                time.sleep(min(0.02 + waited / 10, 0.5))
            self._on_change()

    def _settle(self, sent: _Sent, error: str | None) -> None:
        self.settled += len(sent.ids)
        if error is not None:
            message = f"some messages failed in the stack ({error.rstrip('.')}); see `stillroom dead` to retry them"
            self.problems.setdefault(sent.file, FileProblem(sent.file, message))
        if sent.ids:
            turns = [Marked(id=message_id) for message_id in sent.ids]
            self._uncounted.append(SessionTurns(user_id=sent.user, session_id=sent.session_id, turns=turns))
        if sum(len(session.turns) for session in self._uncounted) >= MAX_MESSAGES:
            self._count()

    def _count(self) -> None:
        if self._uncounted:
            more = self._ledger.remembered(self._run_id, self._uncounted)
            self.remembered.facts += more.facts
            self.remembered.episodes += more.episodes
            self._uncounted = []
