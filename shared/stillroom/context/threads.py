"""A thread is what is shown or left out as one: a turn, the turn that it leans on, its answer and its later words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from stillroom.context.revisions import LIKELY_REVISES, MAY_REVISE, LaterWord, Statements
from stillroom.context.scoring import Survey
from stillroom.recall.corpus import Corpus, Trait
from stillroom.recall.postings import Rows
from stillroom.recall.terms import Mark
from stillroom.recall.words import RESERVED

LONG = 320
"""Characters. Of a longer turn only the part that matters is shown."""

_COVERS, _ONLY_REPEATS = 0.7, 0.6
_GUESSED_STEPS, _MOST_LINES = 2, 4
_ANSWERED_WITHIN, _FIXED_WITHIN, _BRIEF = 7, 12, 80
_WORKED = re.compile(
    r"\b(?:(?:that|it|this)(?: one)? (?:did (?:it|the trick)|(?:fixed|solved|sorted) it|work(?:ed|s)|was it)"
    r"|work(?:s|ing) (?:now|again)|all good now|problem solved)\b|^\W*(?:\w+\W+)?(?:sorted|fixed|solved|works)\W*$",
    re.IGNORECASE,
)
_NOT_YET = re.compile(r"\b(?:no|nope|nah|not|nothing|still|same|never|worse|if|hope)\b|[sdo]n['’]?t\b|\?", re.I)
_FAILED = re.compile(r"\b(?:same|still|worse|no (?:change|luck|good|dice)|(?:did|does)n['’]?t (?:work|help))\b", re.I)
_DENIAL = re.compile(r"\b(?:no|not|never|except|only)\b(?![,.!])|n['’]t\b|\b(?:do|ca|wo)nt\b", re.IGNORECASE)
_NEEDED, _NEED_OF_A_BASIC = 0.8, 0.15
_POINTS_BACK = re.compile(
    r"^\W*(?:\w+\W+){0,4}?(?:he|she|him|her|his|hes|shes|they|them|their|its|it's|those)\b|^\W*(?:it|that|yes|no)\b",
    re.IGNORECASE,
)


class Line(NamedTuple):
    row: int
    why: str
    focus: int
    """The row that earned it its place: itself, or a fact of the turn that `row` is a passage of."""


@dataclass
class Thread:
    lines: list[Line]
    chance: float | None = None
    """None for a standing fact."""
    links: tuple[tuple[int, int], ...] = ()
    """Pairs of its lines' rows: a later word, and the line that it may revise."""
    done: bool = False
    """It begins with something that has surely ended since, such as a to-do that was done."""
    stale: bool = False
    """It begins with an assistant's repeat of something that has changed, which would look fresh."""


def lines_of(seen: Survey | None, rows: Rows, whys: Sequence[str]) -> list[Line]:
    """A short turn is shown whole, in its speaker's words. A fact stands for a long one, or for one that it covers."""
    shown = focus = rows
    if seen:
        traits, turns = seen.match.corpus.traits, seen.match.turns
        turn = turns.of_row[rows]
        body = np.where(turn, turns.body[turn], rows)
        focus = np.where((traits[Trait.FACT][rows] > 0) | (turn == 0), rows, turns.fact[turn])
        length = traits[Trait.CHARACTERS][body]
        # "Switched from Postgres to MySQL" gives two facts, and either alone tells half.
        alone = np.bincount(turns.of_row, traits[Trait.FACT])[turn] < 2
        by_fact = ((traits[Trait.QUOTED][focus] >= _COVERS * length) & (alone | (length > LONG))) | (
            (focus == rows) & (length > LONG)
        )
        for at in (by_fact & (length <= LONG) & (traits[Trait.QUOTED][focus] < length)).nonzero()[0].tolist():
            whole, fact = (seen.match.corpus.rows[row[at]].record for row in (body, focus))
            # Without "still no meat", the fact "eats fish again" would mislead.
            by_fact[at] = not fact.sources or not _DENIAL.search(whole.text.replace(fact.sources[0].quote, ""))
        shown = np.where(by_fact, focus, body)
    return list(map(Line, shown.tolist(), whys, focus.tolist()))


def leaned_on(seen: Survey, place: int, shown: Line) -> int | None:
    """The place of the turn without which a line cannot be understood: the question, or whom "she" is."""
    corpus, line, before = seen.match.corpus, seen.line, place - 1
    record = corpus.rows[shown.row].record
    if record.kind == "fact" or not line.together(place, before):
        return None
    if line.assistant[place]:
        return before if not line.assistant[before] and line.content[before] >= 0.5 else None
    # In "That's deep! I've always loved westerns", what is told leans on nothing.
    focus = corpus.rows[shown.focus].record
    if not _POINTS_BACK.search(focus.sources[0].quote if focus.kind == "fact" and focus.sources else record.text):
        return None
    # The assistant's question often only passes on what the user named in the turn before.
    if line.together(place, before - 1) and line.assistant[before] and line.worth[before - 1] >= 0.5:
        return before - 1
    return before if corpus.marks[Mark.ASKS, line.body[before]] else None


def answered_by(seen: Survey, place: int) -> int | None:
    """For a question or a complaint, the place of the first reply that does more than ask back."""
    corpus, line = seen.match.corpus, seen.line
    asks = line.worth[place] < 0.5 or corpus.marks[Mark.ASKS, line.body[place]]
    if line.assistant[place] or not asks or corpus.traits[Trait.CHARACTERS, line.body[place]] > LONG:
        return None
    for reply in range(place + 1, place + 1 + _ANSWERED_WITHIN):
        if line.together(place, reply) and line.assistant[reply]:
            least = 0.9 if corpus.marks[Mark.ENDS_ASKING, line.body[reply]] else 0.5
            if line.content[reply] >= least:
                return reply
    return None


def fixed_by(seen: Survey, place: int) -> tuple[int, ...]:
    """For a turn in a run of attempts at a problem, the places of the reply that worked and of the word that it did.

    With no such word, it is the reply after the last that failed. A failed one brings the word that it failed.
    """
    corpus, line, failures = seen.match.corpus, seen.line, []
    for at in range(place, place + _FIXED_WITHIN):
        if not line.together(place, at):
            break
        if not line.assistant[at]:
            is_brief = corpus.traits[Trait.CHARACTERS, line.body[at]] <= _BRIEF
            text = corpus.rows[line.body[at]].record.text if is_brief else ""
            answers = line.together(at, at - 1) and line.assistant[at - 1]
            if _WORKED.search(text) and not _NOT_YET.search(text):
                return (at - 1, at) if answers else ()
            if at > place and not (is_brief and (_NOT_YET.search(text) or line.worth[at] < 0.5) and "?" not in text):
                break  # another subject
            failures += [at] if answers and _FAILED.search(text) else []
    if not failures or not line.together(place, last := failures[-1] + 1) or not line.assistant[last]:
        return ()
    return (*(at for at in failures if at == place + 1), last) if line.content[last] >= 0.5 else ()


def with_later_words(threads: Sequence[Thread], statements: Statements, corpus: Corpus, seen: Survey | None) -> None:
    """Adds to each thread what may have revised its lines, and what may have revised that."""
    waiting = [(thread, line) for thread in threads for line in thread.lines]
    # A line goes stale with its own statements or, if it is an assistant's, with those that it repeats.
    sources = {line.row: [row for row in {line.row, line.focus} if statements.mask[row]] for _, line in waiting}
    replies = [row for row, own in sources.items() if not own and corpus.traits[Trait.ASSISTANT, row]]
    sources |= zip(replies, statements.repeated_by(replies), strict=True)
    known: dict[int, list[LaterWord]] = {}
    steps = count()
    while waiting:
        rows = sorted({row for _, line in waiting for row in sources[line.row]} - known.keys())
        # Guesses are followed only so far, or one line could bring a whole history. What was retired is followed on.
        found = statements.later_words(rows) if next(steps) < _GUESSED_STEPS else map(statements.successors, rows)
        known |= zip(rows, found, strict=True)
        links = [
            (thread, line, old, new)
            for thread, line in waiting
            for old in sources[line.row]
            for new in known[old]
            if new.chance >= _least_revision(thread, line)
        ]
        laters = lines_of(seen, np.array([new.row for *_, new in links], np.intp), ["later word"] * len(links))
        waiting = []
        for (thread, line, old, new), later in zip(links, laters, strict=True):
            if line is thread.lines[0]:
                thread.done |= new.ends and line.row not in replies
                thread.stale |= line.row in replies and _is_a_stale_repeat(corpus, line.row, old, new)
            elif len(thread.lines) >= _MOST_LINES and new.chance < 1:
                continue
            if later.row not in [other.row for other in thread.lines]:
                thread.lines.append(later)
                sources.setdefault(later.row, [new.row])
                waiting.append((thread, later))
            if later.row != line.row:
                thread.links += ((later.row, line.row),)


def _least_revision(thread: Thread, line: Line) -> float:
    """The less a line is needed, the less harm it does if it is stale, and the likelier its later word must be."""
    need = thread.chance if thread.chance is not None else _NEED_OF_A_BASIC * (line.why == "basic")
    if line.why == "later word":
        need /= 4
    return max(MAY_REVISE, LIKELY_REVISES * (1 - (need / _NEEDED) ** 0.5))


def _is_a_stale_repeat(corpus: Corpus, reply: int, old: int, revision: LaterWord) -> bool:
    """Whether an assistant did no more than repeat a statement that was retired, or repeated one after its revision."""
    if revision.chance == 1:
        words, said = ({term for term in corpus.rows[row].terms.tolist() if term >= RESERVED} for row in (reply, old))
        if len(words & said) > _ONLY_REPEATS * len(words):
            return True
    times = corpus.traits[Trait.TIME]
    if revision.chance < 0.5 or times[reply] <= times[revision.row]:
        return False
    return bool(corpus.vectors[old] @ corpus.vectors[reply] > corpus.vectors[revision.row] @ corpus.vectors[reply])
