"""Packs memories, the summary and recent turns into one prompt within a token budget."""

import re
from collections import Counter as Tally
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import groupby
from typing import Protocol

from stillroom.model.api import Turn
from stillroom.model.memories import Memory
from stillroom.recall.exchanges import exchanges
from stillroom.recall.quoting import day_label, entry, memory_label, shortened, turn_label, turn_text
from stillroom.remember.echo import SECTION_NOTES, closing, opening, without_echoes

# What each section is sure of, once the newest turn and the best memory are in. What one leaves, the others may use.
_SHARES = {"recent": 0.4, "standing": 0.15, "memories": 0.3, "summary": 0.15}
# Beyond this a text is taken not to fit without being counted. Prose has about four characters a token.
_MOST_CHARACTERS_A_TOKEN = 16
_SHORTEST_EXCERPT = 24
_LONGEST_COUNTED_BY_LINE = 4000
_PLAIN_BREAK = re.compile(r"\n(?<=[!-~]\n)(?=[!-~])")
_OPENINGS = {name: f"{opening(name)}\n{note}".strip() for name, note in SECTION_NOTES.items()}
_CLOSINGS = {name: closing(name) for name in SECTION_NOTES}

Thread = Sequence[Memory]
"""Memories that are kept or left out together: a statement first, then what it leans on and its later words."""


class Counter(Protocol):
    @property
    def additive(self) -> bool:
        """Whether lines that start and end with a visible character count the same apart as joined."""

    def count(self, text: str) -> int: ...


@dataclass(frozen=True)
class Packed:
    prompt: str
    memory_prompt: str
    """The prompt without its recent turns."""
    tokens: int
    memories: list[Memory]
    """The relevant ones, best first, then the standing ones."""
    summary: str | None
    recent: list[Turn]
    """The turns that the prompt holds whole, oldest first and unchanged."""


def pack(
    standing: Sequence[Thread],
    relevant: Sequence[Thread],
    summary: str | None,
    recent: Sequence[Turn],
    max_tokens: int,
    counter: Counter,
    reader: str | None = None,
) -> Packed:
    """`standing` and `relevant` come best first, and `recent` oldest first. `reader` is the user's id."""
    budget = max_tokens
    while True:
        packed = _Packer(standing, relevant, summary, recent, budget, counter, reader).pack()
        if packed.tokens <= max_tokens or not packed.prompt:
            return packed
        # Only a tokenizer that is not additive gets here: the whole came to more than its lines.
        budget -= max(packed.tokens - max_tokens, max_tokens - budget)


@dataclass(slots=True)
class _Piece:
    """A memory, the summary, a turn, or a tool call with its results."""

    section: str
    texts: list[tuple[str, str]]
    """A label and a text for each entry."""
    memory: Memory | None = None
    day: str = ""
    """The line that a memory stands under."""
    turns: list[Turn] = field(default_factory=list)
    full: tuple[str, int] | None = None
    """All of it as the prompt would show it, and the cost; worked out once."""
    shown: str = ""
    cost: int = 0
    whole: bool = False


class _Packer:
    def __init__(
        self,
        standing: Sequence[Thread],
        relevant: Sequence[Thread],
        summary: str | None,
        recent: Sequence[Turn],
        budget: int,
        counter: Counter,
        reader: str | None,
    ) -> None:
        self.reader = reader
        self.counter = counter
        self.budget = budget
        self.line_break = counter.count("\n")
        # Each line is charged for a break after it, and the last has none.
        self.room = budget + self.line_break
        self.filled: Tally[str | tuple[str, str]] = Tally()
        """How many pieces each section shows, and each day of a section."""
        self.said: set[tuple[object, str, str]] = set()

        self.memories, self.standing, self.relevant = _memory_pieces(standing, relevant, reader)
        self.summary = [_Piece("summary", [("|", summary)])] if summary and summary.strip() else []
        self.turns = [_turns_piece(group) for group in reversed(exchanges(recent))]

    def pack(self) -> Packed:
        if self.turns and not self._place(self.turns[0], self.room):
            self._place_excerpt(self.turns[0], self.room, self.budget // 3)
        self._fill_memories(self.relevant[:1], self.room)
        rest = self.room
        self._fill_turns(int(rest * _SHARES["recent"]))
        self._fill_memories(self.standing, int(rest * _SHARES["standing"]))
        self._fill_memories(self.relevant, int(rest * _SHARES["memories"]))
        self._fill_summary(int(rest * _SHARES["summary"]))
        # A small share may not even pay for its section's tags.
        self._fill_memories(self.standing[:1], self.room)
        self._fill_turns(self.room)
        self._fill_memories(self.standing, self.room // 3)
        self._fill_memories(self.relevant, self.room)
        self._fill_memories(self.standing, self.room)
        self._fill_summary(self.room)
        return self._result()

    def _fill_turns(self, allowance: int) -> None:
        """Newest first and with no gaps, except that a very long turn is shortened so as not to hide older ones."""
        floor = self.room - allowance
        for piece in self.turns:
            if piece.whole or self._place(piece, self.room - floor) or piece.shown:
                continue
            long = piece.full is None or piece.full[1] > self.budget // 2
            if not (long and self._place_excerpt(piece, self.room - floor, self.budget // 8)):
                break
        for piece in self.memories:
            if piece.shown and self._repeats_a_turn(piece):
                self._remove(piece)

    def _fill_memories(self, threads: list[list[_Piece]], allowance: int) -> None:
        floor = self.room - allowance
        misses = 0
        for thread in threads:
            if not (missing := [piece for piece in thread if not (piece.shown or self._repeats_a_turn(piece))]):
                continue
            if not all(self._place(piece, self.room - floor) for piece in missing):
                for piece in missing:
                    if piece.shown:
                        self._remove(piece)
                misses += 1
                if misses == 5:  # further down, a memory would get in for being short, not for being good
                    break

    def _fill_summary(self, allowance: int) -> None:
        for piece in self.summary:
            if not piece.whole and not self._place(piece, allowance):
                self._place_excerpt(piece, allowance, self.budget)

    def _repeats_a_turn(self, piece: _Piece) -> bool:
        memory = piece.memory
        if (
            memory is None
            or memory.kind != "episode"
            or not memory.sources
            or memory.user_id not in (None, self.reader)
        ):
            return False
        return (memory.space, memory.sources[0].session_id, memory.sources[0].message_id) in self.said

    def _place(self, piece: _Piece, allowance: int) -> bool:
        if piece.full is None:
            if _surely_over(piece.texts, self.budget):
                return False
            piece.full = self._render(piece.texts)
        if not self._show(piece, *piece.full, allowance):
            return False
        piece.whole = True
        for turn in piece.turns:
            self.said.add(((turn.model_extra or {}).get("space"), turn.session_id, turn.id))
        return True

    def _place_excerpt(self, piece: _Piece, allowance: int, most: int) -> bool:
        tokens = min(most, allowance + piece.cost - self._frame(piece))
        characters = 4 * tokens // len(piece.texts)
        while characters >= _SHORTEST_EXCERPT:
            shown, cost = self._render([(label, shortened(text, characters)) for label, text in piece.texts])
            if cost <= tokens:
                return cost > piece.cost and self._show(piece, shown, cost, allowance)
            characters = characters * tokens * 9 // (cost * 10)
        return False

    def _render(self, texts: list[tuple[str, str]]) -> tuple[str, int]:
        shown = "\n".join([entry(label, text) for label, text in texts])
        # The counter remembers lines, and most of a summary's were in the last prompt too.
        # A long text is one call, since its lines would cost a call each and push the others out of that memory.
        by_line = self.counter.additive and len(shown) <= _LONGEST_COUNTED_BY_LINE
        lines = _PLAIN_BREAK.split(shown) if by_line else [shown]
        return shown, sum(map(self.counter.count, lines)) + self.line_break * len(lines)

    def _frame(self, piece: _Piece) -> int:
        """What the tags of its section and the line of its day would add: nothing once they have an entry."""
        lines = [] if self.filled[piece.section] else [_OPENINGS[piece.section], _CLOSINGS[piece.section]]
        if piece.day and not self.filled[piece.section, piece.day]:
            lines.append(piece.day)
        return sum(map(self.counter.count, lines)) + self.line_break * len(lines)

    def _show(self, piece: _Piece, shown: str, cost: int, allowance: int) -> bool:
        extra = cost - piece.cost + self._frame(piece)
        if extra > allowance:
            return False
        self.room -= extra
        self.filled[piece.section] += not piece.shown
        self.filled[piece.section, piece.day] += not piece.shown
        piece.shown, piece.cost = shown, cost
        return True

    def _remove(self, piece: _Piece) -> None:
        self.filled[piece.section] -= 1
        self.filled[piece.section, piece.day] -= 1
        self.room += piece.cost + self._frame(piece)
        piece.shown, piece.cost, piece.whole = "", 0, False

    def _result(self) -> Packed:
        turns = self.turns[::-1]
        entries: dict[str, list[str]] = {name: [] for name in SECTION_NOTES}
        shown = [(piece, piece.memory) for piece in self.memories if piece.shown and piece.memory]
        in_order = [piece for piece, _ in sorted(shown, key=lambda pair: (pair[0].section, *_place_in_time(pair[1])))]
        for (section, day), of_day in groupby(in_order, lambda piece: (piece.section, piece.day)):
            entries[section] += [day, *(piece.shown for piece in of_day)]
        for piece in (*self.summary, *turns):
            if piece.shown:
                entries[piece.section].append(piece.shown)
        blocks = {name: "\n".join([_OPENINGS[name], *held, _CLOSINGS[name]]) for name, held in entries.items() if held}
        prompt = "\n".join(blocks.values())
        added_up = self.budget - self.room if prompt else 0
        return Packed(
            prompt=prompt,
            memory_prompt="\n".join(block for name, block in blocks.items() if name != "recent"),
            tokens=added_up if self.counter.additive else self.counter.count(prompt),
            memories=[memory for _, memory in shown],
            summary=next((_summary_text(piece) for piece in self.summary if piece.shown), None),
            recent=[turn for piece in turns if piece.whole for turn in piece.turns],
        )


def _memory_pieces(
    standing: Sequence[Thread], relevant: Sequence[Thread], reader: str | None
) -> tuple[list[_Piece], list[list[_Piece]], list[list[_Piece]]]:
    """One piece for each memory however many threads hold it, and the standing and the relevant threads of them."""

    def key(memory: Memory) -> tuple[str, int | None]:
        return memory.id, memory.passage  # the passages of one document share its id

    threads = [*relevant, *standing]
    memories: dict[tuple[str, int | None], Memory] = {}
    for thread in threads:
        for memory in thread:
            memories.setdefault(key(memory), memory)
    # A later word stays in the section of what it revises, so that it is read after it.
    stands = {key(memory) for thread in standing for memory in thread}
    stands -= {key(m) for thread in relevant if key(thread[0]) not in stands for m in thread if m.may_revise}
    pieces = {
        at: _Piece(
            "standing" if at in stands else "memories",
            [(memory_label(memory, later=bool(memory.may_revise), reader=reader), memory.text)],
            memory,
            day_label(memory),
        )
        for at, memory in memories.items()
    }
    grouped = [[pieces[at] for at in dict.fromkeys(map(key, thread))] for thread in threads]
    return list(pieces.values()), grouped[len(relevant) :], grouped[: len(relevant)]


def _place_in_time(memory: Memory) -> tuple[date, datetime, str]:
    return date.min if memory.undated else memory.valid_from.date(), memory.valid_from, memory.order


def _turns_piece(turns: list[Turn]) -> _Piece:
    # An earlier context that came back inside a turn may hold memories that were since changed or deleted.
    texts = [(turn_label(turn), without_echoes(turn_text(turn), "(earlier context)")) for turn in turns]
    return _Piece("recent", texts, turns=turns)


def _summary_text(piece: _Piece) -> str:
    return piece.texts[0][1] if piece.whole else piece.shown[2:].replace("\n| ", "\n")


def _surely_over(texts: list[tuple[str, str]], budget: int) -> bool:
    """Spares the tokenizer a huge text. A word is at least one token."""
    for _, text in texts:
        if len(text) > budget and (
            len(text) > budget * _MOST_CHARACTERS_A_TOKEN or len(text.split(None, budget)) > budget
        ):
            return True
    return False
