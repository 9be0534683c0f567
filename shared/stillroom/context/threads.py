"""A thread is what is shown or left out as one: a turn, the turn that it leans on, and its later words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from stillroom.context.revisions import Revision, Statements
from stillroom.context.scoring import Survey
from stillroom.recall.corpus import Corpus, Trait
from stillroom.recall.terms import Mark

LONG = 320
"""Characters. Of a longer turn only the part that matters is shown."""

_COVERS = 0.7
_GUESSED_STEPS, _MOST_LINES = 2, 4
_ANSWERED_WITHIN = np.arange(1, 8)
_POINTS_BACK = re.compile(
    r"^\W*(?:\w+\W+){0,4}?(?:he|she|him|her|his|hes|shes|they|them|their|its|it's|those)\b|^\W*(?:it|that|yes|no)\b",
    re.I,
)


@dataclass
class Line:
    row: int
    why: str
    focus: int
    """The row that earned it its place: itself, or a fact of the turn that `row` is a passage of."""
    revises: list[int] = field(default_factory=list)
    """The rows of the lines that it may revise."""


@dataclass
class Thread:
    lines: list[Line]
    chance: float | None = None
    """None for a standing fact."""
    done: bool = False
    """It begins with a to-do that has surely been done since."""
    stale: bool = False
    """It begins with an assistant's repeat of something that had already changed, which would look fresh."""


def line_of(seen: Survey | None, row: int, why: str) -> Line:
    """A short turn is shown whole, in its speaker's words. A fact stands for a long one, or for one that it covers."""
    turn = seen.match.turns.of_row[row] if seen else 0
    if not seen or not turn:
        return Line(row, why, row)
    corpus, turns = seen.match.corpus, seen.match.turns
    body = int(turns.body[turn])
    fact = row if corpus.traits[Trait.FACT, row] else int(turns.fact[turn])
    length = corpus.traits[Trait.CHARACTERS, body]
    quoted = corpus.traits[Trait.QUOTED, fact]
    return Line(fact if quoted >= _COVERS * length or (fact == row and length > LONG) else body, why, fact)


def leaned_on(seen: Survey, place: int, shown: Line) -> int | None:
    """The place of the turn without which a line cannot be understood: the question, or whom "she" is."""
    corpus, line = seen.match.corpus, seen.line
    (before, two_before), (has_one, has_two) = (a[:, 0] for a in line.shifted(np.array([place]), np.array([-1, -2])))
    record = corpus.rows[shown.row].record
    if not has_one or record.kind == "fact":
        return None
    if line.assistant[place]:
        return int(before) if not line.assistant[before] and line.content[before] >= 0.5 else None
    if not _POINTS_BACK.search(record.text):
        return None
    # The assistant's question often only passes on what the user named in the turn before.
    own = has_two and line.assistant[before] and line.worth[two_before] >= 0.5
    return int(two_before if own else before) if own or corpus.marks[Mark.ASKS, line.body[before]] else None


def answered_by(seen: Survey, place: int) -> int | None:
    """For a question or a complaint, the place of the first reply that does more than ask back."""
    corpus, line = seen.match.corpus, seen.line
    asks = line.worth[place] < 0.5 or corpus.marks[Mark.ASKS][line.body[place]]
    if line.assistant[place] or not asks or corpus.traits[Trait.CHARACTERS, line.body[place]] > LONG:
        return None
    following, in_session = (array[:, 0] for array in line.shifted(np.array([place]), _ANSWERED_WITHIN))
    telling = line.assistant[following] & (line.content[following] >= 0.5)
    only_asks = corpus.marks[Mark.ENDS_ASKING][line.body[following]] & (line.content[following] < 0.9)
    return next(iter(following[in_session & telling & ~only_asks].tolist()), None)


def with_later_words(threads: Sequence[Thread], statements: Statements, corpus: Corpus, seen: Survey | None) -> None:
    """Adds to each thread what may have revised its lines, and what may have revised that."""
    waiting = [(thread, line) for thread in threads for line in thread.lines]
    # A line goes stale with its own statements or, if it is an assistant's, with those that it repeats.
    sources = {line.row: [row for row in {line.row, line.focus} if statements.mask[row]] for _, line in waiting}
    replies = [row for row, own in sources.items() if not own and corpus.traits[Trait.ASSISTANT, row]]
    sources |= zip(replies, statements.repeated_by(replies), strict=True)
    known: dict[int, list[Revision]] = {}
    steps = count()
    while waiting:
        rows = sorted({row for _, line in waiting for row in sources[line.row]} - known.keys())
        # Guesses are followed only so far, or one line could bring a whole history. What was retired is followed on.
        found = statements.later_words(rows) if next(steps) < _GUESSED_STEPS else map(statements.successors, rows)
        known |= zip(rows, found, strict=True)
        revised = [
            (thread, line, row, one) for thread, line in waiting for row in sources[line.row] for one in known[row]
        ]
        waiting = []
        for thread, line, source, revision in revised:
            later = line_of(seen, revision.row, "later word")
            if line is thread.lines[0]:
                thread.done |= revision.ends
                thread.stale |= line.row in replies and _outlived(corpus, line.row, source, revision)
            if len(thread.lines) >= _MOST_LINES and revision.chance < 1 and line is not thread.lines[0]:
                continue
            if present := next((other for other in thread.lines if other.row == later.row), None):
                later = present
            else:
                thread.lines.append(later)
                sources.setdefault(later.row, [revision.row])
                waiting.append((thread, later))
            if later.row != line.row and line.row not in later.revises:
                later.revises.append(line.row)


def _outlived(corpus: Corpus, reply: int, old: int, revision: Revision) -> bool:
    """Whether an assistant repeated a statement after it had been revised."""
    times, to_old_and_new = corpus.traits[Trait.TIME], corpus.vectors[[old, revision.row]] @ corpus.vectors[reply]
    return revision.chance >= 0.5 and times[reply] > times[revision.row] and to_old_and_new.argmax() == 0
