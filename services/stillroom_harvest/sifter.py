"""Tells new turns from those that this run or an earlier one has dealt with."""

from collections import Counter
from dataclasses import dataclass, field
from hashlib import blake2b

from stillroom.model.harvest import Marked, SessionTurns, Verdict
from stillroom_harvest.conversation import Transcript, TranscriptTurn, as_id, merged
from stillroom_harvest.ledger import Ledger
from stillroom_harvest.readers.base import FormatReader
from stillroom_harvest.readers.text import REPEATED

ALREADY = "harvested before"
ERASED = "erased by its owner"

_GENERATION = 150_000


@dataclass(slots=True)
class Portion:
    """Some turns of one conversation, and whose they are."""

    user: str
    file: str
    reader: FormatReader
    conversation: Transcript
    turns: list[TranscriptTurn]
    unmarked: list[TranscriptTurn] = field(default_factory=list)
    """Turns that the stack holds, though no harvest has marked them."""

    @property
    def session_id(self) -> str:
        return as_id(self.conversation.id)

    def marked(self, turn: TranscriptTurn, *, with_marks: bool = True) -> Marked:
        marks = self.reader.marks(self.conversation, turn) if with_marks else ()
        texts = ("\0".join(map(str, mark)).encode(errors="surrogatepass") for mark in marks)
        return Marked(id=as_id(turn.id), marks=[blake2b(text, digest_size=16).hexdigest() for text in texts])

    def listed(self, turns: list[Marked], receipt_id: str | None = None) -> SessionTurns:
        return SessionTurns(user_id=self.user, session_id=self.session_id, turns=turns, receipt_id=receipt_id)


class Sifter:
    """Works on the log entries that a reply was merged from, since an earlier read may have ended between them."""

    def __init__(self, ledger: Ledger | None, run_id: str, afresh: bool, skipped: Counter[str]) -> None:
        self._ledger, self._run_id, self._afresh, self._skipped = ledger, run_id, afresh, skipped
        # Bounded, so only repeats that lie far apart are left to the stack.
        self._young: set[int] = set()
        self._old: set[int] = set()

    def sift(self, portions: list[Portion]) -> list[str]:
        """Leaves in each portion only its new turns. Gives the receipts that earlier runs left unfinished."""
        for portion in portions:
            self._drop_repeats(portion)
        portions = [portion for portion in portions if portion.turns]
        if not (self._ledger and portions):
            return []
        asked = [
            portion.listed(
                [
                    portion.marked(piece, with_marks=not portion.conversation.original)
                    for turn in portion.turns
                    for piece in turn.pieces or (turn,)
                ]
            )
            for portion in portions
        ]
        answer = self._ledger.sift(self._run_id, asked, self._afresh)
        for portion, verdict in zip(portions, answer.sessions, strict=True):
            self._drop_known(portion, verdict)
        return answer.unfinished

    def _drop_repeats(self, portion: Portion) -> None:
        if len(self._young) > _GENERATION:
            self._old, self._young = self._young, set()
        # Mostly nothing repeats, which a whole portion shows several times quicker than its turns one by one.
        pieces = [piece for turn in portion.turns for piece in turn.pieces or (turn,)]
        own, marks = _keys(portion, pieces)
        keys = {*own, *marks}
        if len(keys) == len(own) + len(marks) and self._young.isdisjoint(keys) and self._old.isdisjoint(keys):
            self._young |= keys
            return
        kept = []
        for turn in portion.turns:
            if pieces := [piece for piece in turn.pieces or (turn,) if self._is_new(portion, piece)]:
                kept.append(merged(pieces))
        self._keep(portion, kept, REPEATED)

    def _is_new(self, portion: Portion, piece: TranscriptTurn) -> bool:
        own, marks = _keys(portion, [piece])
        telling = own if portion.conversation.original else own + marks
        new = self._young.isdisjoint(telling) and self._old.isdisjoint(telling)
        self._young.update(own, marks)
        return new

    def _drop_known(self, portion: Portion, verdict: Verdict) -> None:
        marked, stored = set(verdict.marked), set(verdict.stored)
        kept: list[TranscriptTurn] = []
        for turn in () if verdict.erased else portion.turns:
            if pieces := [piece for piece in turn.pieces or (turn,) if as_id(piece.id) not in marked]:
                (portion.unmarked if as_id(pieces[0].id) in stored else kept).append(merged(pieces))
        self._keep(portion, kept, ERASED if verdict.erased else ALREADY)

    def _keep(self, portion: Portion, kept: list[TranscriptTurn], reason: str) -> None:
        self._skipped[reason] += len(portion.turns) - len(kept)
        portion.turns = kept


def _keys(portion: Portion, pieces: list[TranscriptTurn]) -> tuple[list[int], list[int]]:
    """Hashes of the pieces' ids and of their marks. They hold within this process only."""
    user, conversation, marks = hash(portion.user), portion.conversation, portion.reader.marks
    session = hash((user, conversation.id))
    own = [hash((session, piece.id)) for piece in pieces]
    return own, [hash(mark) ^ user for piece in pieces for mark in marks(conversation, piece)]
