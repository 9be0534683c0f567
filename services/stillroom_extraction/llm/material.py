"""What the model reads in one call, and how a window is divided into calls."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from stillroom.model.claims import Claim, Window
from stillroom.model.memories import MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.model.policy import TenantPolicy
from stillroom.providers.chat.redact import REMOVED, redacted
from stillroom.providers.chat.support import content_words
from stillroom.recall.quoting import shortened
from stillroom.recall.words import is_small_talk
from stillroom.remember.predicates import MANY_VALUED, SINGLE_VALUED
from stillroom.remember.quality import MAX_CHARACTERS
from stillroom.remember.unspoken import without_unspoken

CONTEXT_TURNS = 4
MAX_NOTE_CHARACTERS = 8000
SAID = "said"
"""The predicate of a statement that fits no slot."""

_MAX_PIECES = 16
_MAX_KNOWN = 60
_CONTEXT_CHARACTERS = 1200
_SMALLEST_HALF = 200
_BREAKS = (re.compile(r"\n\s*\n"), re.compile(r"[.!?]\s|[。！？\n]"), re.compile(r"\s"))
_LETTER = re.compile(r"[^\W\d_]")


@dataclass(frozen=True, eq=False)
class Piece:
    """A turn, or part of a long one, with secrets and echoes taken out."""

    message: StoredMessage
    text: str
    new: bool = True
    before: tuple["Piece", ...] = ()
    """The turns that lead up to it, oldest first."""


@dataclass(frozen=True)
class Material:
    pieces: Sequence[Piece]
    """What to find facts in, oldest first."""
    known: Sequence[MemoryRecord] = ()
    notes: str = ""
    policy: TenantPolicy = field(default_factory=TenantPolicy)

    def turns(self) -> list[Piece]:
        """The pieces among their context. The model cites them by position, from 1."""
        turns, seen = [], {piece.message.id for piece in self.pieces}
        for piece in self.pieces:
            turns += [turn for turn in piece.before if turn.message.id not in seen]
            seen.update(turn.message.id for turn in piece.before)
            turns.append(piece)
        return turns

    def facts_numbered(self, numbers: Sequence[int | None] | None) -> list[MemoryRecord]:
        """The known facts that the model cites. A written memory or another member's is never among them."""
        cited = (fact for n, fact in enumerate(self.known, 1) if n in (numbers or ()))
        return [fact for fact in cited if fact.origin == "extracted" and fact.user_id == self.pieces[0].message.user_id]

    def as_json(self, found: Sequence[str] = ()) -> str:
        """JSON, so that no turn can pass for another turn or for an instruction."""
        sections = {
            "notes": self.notes,
            "known": [_known(number, record) for number, record in enumerate(self.known, 1)],
            "turns": [_turn(number, turn) for number, turn in enumerate(self.turns(), 1)],
            "already_found": list(found),
        }
        return json.dumps({name: held for name, held in sections.items() if held}, ensure_ascii=False)

    def holds(self, claim: Claim) -> bool:
        return any(piece.message.id == claim.message_id and claim.quote in piece.text for piece in self.pieces)

    def halves(self) -> list["Material"]:
        """Smaller calls that cover the same text, between messages if possible. Empty if it cannot be divided."""
        if (middle := len(self.pieces) // 2) > 0:
            return [replace(self, pieces=part) for part in (self.pieces[:middle], self.pieces[middle:])]
        [piece] = self.pieces
        if len(piece.text) < 2 * _SMALLEST_HALF:
            return []
        return [
            replace(self, pieces=[replace(piece, text=text)]) for text in _cut(piece.text, len(piece.text) * 2 // 3)
        ]

    def bare(self) -> "Material | None":
        """The same without its background, or None if it has none."""
        if not (self.known or self.notes or any(piece.before for piece in self.pieces)):
            return None
        return Material([replace(piece, before=()) for piece in self.pieces], policy=self.policy)


def sources_of(window: Window, assistant: bool) -> list[StoredMessage]:
    """The turns that facts may come from. A user's "ok" may settle a question, but an assistant's is worth no call."""
    return [
        turn
        for turn in window.turns
        if turn.id in window.new and turn.memorable
        if turn.role == "user" or (assistant and not is_small_talk(without_unspoken(turn.text)))
    ]


def materials_of(windows: Sequence[Window], limit: int, notes: str, assistant: bool) -> list[Material]:
    """The calls for some windows of one session, each with at most `limit` characters of new text."""
    pieces = {source: pieces for window in windows for source, pieces in _pieces(window, limit, assistant)}
    known = list({record.id: record for window in windows for record in window.known}.values())
    groups: list[list[Piece]] = []
    room = 0
    for piece in (piece for source in sorted(pieces) for piece in pieces[source]):
        # Context counts too, or short questions between long answers would make a prompt of any size.
        answers = [turn for turn in piece.before[-1:] if (turn.message.order, turn.message.id) not in pieces]
        size = len(piece.text) + sum(len(turn.text) for turn in answers if turn.message.role != "user")
        if size > room or len(groups[-1]) == _MAX_PIECES:
            groups.append([])
            room = limit
        groups[-1].append(piece)
        room -= size
    notes = redacted("\n\n".join(filter(None, [windows[0].notes, notes])))[:MAX_NOTE_CHARACTERS]
    return [Material(group, _related(known, group), notes, windows[0].policy) for group in groups]


def _related(known: list[MemoryRecord], pieces: Sequence[Piece]) -> list[MemoryRecord]:
    """Those that share the rarest words with the turns.

    "I moved" and "had a steak" share none with what they end, so next come the facts that are worst to keep too long.
    """
    if len(known) <= _MAX_KNOWN:
        return known
    said = content_words("\n".join(turn.text for piece in pieces for turn in (*piece.before[-1:], piece)))
    shared = {record.id: content_words(f"{record.subject} {record.text}") & said for record in known}
    counts = Counter(word for words in shared.values() for word in words)

    def closeness(record: MemoryRecord) -> tuple[float, bool]:
        pressing = record.predicate in SINGLE_VALUED or record.constraint or record.type == "todo"
        return sum(1 / counts[word] for word in shared[record.id]), pressing

    return sorted(known, key=closeness, reverse=True)[:_MAX_KNOWN]


def _pieces(window: Window, limit: int, assistant: bool) -> Iterator[tuple[tuple[str, str], list[Piece]]]:
    sources = {turn.id for turn in sources_of(window, assistant)}
    earlier: list[Piece] = []
    for turn in (turn for turn in window.turns if turn.memorable):
        text = redacted(turn.text, turn.role, earlier[-1].message.text if earlier else "")
        if turn.id in sources:
            parts = [part for part in _cut(text, limit) if _LETTER.search(part.replace(REMOVED, "")) or earlier]
            before = tuple(earlier[-CONTEXT_TURNS:])
            yield (turn.order, turn.id), [Piece(turn, part, before=before) for part in parts]
        earlier.append(Piece(turn, shortened(text, _CONTEXT_CHARACTERS), new=False))


def _cut(text: str, limit: int) -> Iterator[str]:
    """At paragraphs, else sentences, else words."""
    start = 0
    while len(text) - start > limit:
        ends = ([found.end() for found in mark.finditer(text, start + limit // 2, start + limit)] for mark in _BREAKS)
        end = next((found[-1] for found in ends if found), start + limit)
        yield text[start:end]
        start = end
    yield text[start:]


def _turn(number: int, turn: Piece) -> dict[str, Any]:
    message = turn.message
    shown: dict[str, Any] = {"turn": number, "role": message.role}
    if message.name:
        shown["name"] = message.name
    if turn.new:
        shown["new"] = True
        if not message.undated:
            shown["said_on"] = message.created_at.strftime("%A %Y-%m-%d")
    return shown | {"text": turn.text}


def _known(number: int, record: MemoryRecord) -> dict[str, Any]:
    shown = {"fact": number, "text": shortened(redacted(record.text), MAX_CHARACTERS), "subject": record.subject}
    if not record.undated:
        shown["said_on"] = record.valid_from.date().isoformat()
    predicate, _, value = (record.predicate or "").partition(":")
    if predicate in MANY_VALUED and value:
        return shown | {"predicate": predicate, "value": value}
    return shown | ({"predicate": record.predicate} if record.predicate and predicate != SAID else {})
