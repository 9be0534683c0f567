"""From a request and a user's memories to the threads that a model should see, best first."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from stillroom.context.clues import best_places
from stillroom.context.request import Request
from stillroom.context.revisions import Statements
from stillroom.context.scoring import Models, Scores, Survey, held_rows, scores_of, survey
from stillroom.context.standing import standing_rows
from stillroom.context.threads import LONG, Thread, answered_by, leaned_on, line_of, with_later_words
from stillroom.heads.labels import Needs
from stillroom.model.memories import View
from stillroom.recall.corpus import Corpus, Mask, Numbers, Trait
from stillroom.recall.distinct import distinct
from stillroom.recall.postings import Rows
from stillroom.recall.terms import Mark

LEAST_CHANCE = 0.008
"""For a short line that tells something. A longer one must be likelier in proportion, and so must a mere question."""

_LIKELY = 0.3
_SHORT_LINE = 160
_LEAST_CONTENT, _LEAST_WORTH = 0.25, 0.25
_LEAST_EVIDENCE, _NEAR_EVIDENCE = 0.3, 0.17
_SURE_ENOUGH = 0.1
_BRINGS_ITS_NEIGHBOUR, _BRINGS_ITS_ANSWER = 0.05, 0.1
_CHARACTERS_A_TOKEN = 4.5
_NEAR_MISSES = 10


@dataclass(frozen=True)
class Choice:
    standing: list[Thread]
    relevant: list[Thread]
    """Best first. There may be more than the budget holds."""
    passed_over: list[tuple[int, str]]
    """The rows of the near misses, each with its reason."""
    seen: Survey | None


def choose(corpus: Corpus, request: Request | None, view: View, models: Models, max_tokens: int) -> Choice:
    """With no request, as for small talk, there is only the standing section."""
    visible, needs = corpus.visible(view), request.needs if request else Needs.of("smalltalk")
    standing = [Thread([line_of(None, row, why)]) for row, why in standing_rows(corpus, visible, needs)]
    held = held_rows(corpus, request)
    seen = survey(corpus, request, view, held, models.heads) if request else None
    relevant, passed_over = _relevant(seen, request, models, max_tokens) if seen and request else ([], [])
    with_later_words([*standing, *relevant], Statements(corpus, visible, held, models.heads), corpus, seen)
    unwanted = [thread.stale or (thread.done and needs.intent == "open") for thread in relevant]
    passed_over += [(thread.lines[0].row, "irrelevant") for thread in compress(relevant, unwanted)]
    relevant = [thread for thread, out in zip(relevant, unwanted, strict=True) if not out]
    return Choice(standing, _by_value(relevant, corpus), passed_over, seen)


def _by_value(threads: list[Thread], corpus: Corpus) -> list[Thread]:
    """The likeliest first, but for an unlikely one whose later words make it costly."""
    leading = {thread.lines[0].row for thread in threads}

    def value(thread: Thread) -> float:
        rows = [thread.lines[0].row, *(line.row for line in thread.lines if line.row not in leading)]
        cost = sum(min(corpus.traits[Trait.CHARACTERS, row], LONG) + 30 for row in rows) / _SHORT_LINE
        return (thread.chance or 0) / (1 if (thread.chance or 0) >= _LIKELY else max(cost, 1))

    return sorted(threads, key=value, reverse=True)


def _relevant(
    seen: Survey, request: Request, models: Models, budget: int
) -> tuple[list[Thread], list[tuple[int, str]]]:
    corpus, line = seen.match.corpus, seen.line
    scores = scores_of(seen, request, models)
    characters = np.minimum(corpus.traits[Trait.CHARACTERS][line.leader], LONG) + 30
    value = scores.chances / np.maximum(characters / _SHORT_LINE, 0.7)
    wanted = (value >= _least_chances(seen, request)) & _says_something(seen, request, scores)
    order = best_places(value * wanted, int(wanted.sum()))
    # Threads cost time to make, so only a few more are made than can fit.
    places = order[: np.searchsorted(characters[order].cumsum(), 1.1 * _CHARACTERS_A_TOKEN * budget) + 3].tolist()
    threads = [_thread(seen, scores, place) for place in places]
    rows = [thread.lines[0].row for thread in threads]
    kept = distinct([corpus.rows[row] for row in rows], corpus.vectors[rows], len(rows))
    repeats = [(row, "duplicate") for at, row in enumerate(rows) if at not in kept]
    unlikely = best_places(scores.chances * ~wanted, min(_NEAR_MISSES, int((~wanted).sum())))
    beyond = [*_rows(seen, order[len(places) :], "budget"), *_rows(seen, unlikely, "irrelevant")]
    return [threads[at] for at in kept], repeats + beyond


def _least_chances(seen: Survey, request: Request) -> Numbers:
    """Less is asked where the request is for something that was said, and more where it is impersonal."""
    line, needs, peers = seen.line, request.needs, seen.match.corpus.stats.peers
    telling = np.where(line.assistant, 0.5 * line.content, line.worth)
    asked = 1 + 2 * needs["general"] - 0.5 * (needs["lookup"] + needs["gather"] + needs["answer"])
    # Between people, what is asked for is spread over many small turns.
    least: Numbers = LEAST_CHANCE * (0.1 * peers + (1 - peers) * asked * (3 - 2 * telling))
    return least


def _says_something(seen: Survey, request: Request, scores: Scores) -> Mask:
    """Greetings, idle questions and pleasantries are no memories. A turn that tells nothing needs a plain reason."""
    match, line, clues, candidates = seen
    has_fact = match.corpus.traits[Trait.FACT][line.fact] > 0
    evidence = np.zeros(len(line.turn))
    evidence[candidates.places] = candidates.evidence
    reasoned = (evidence >= _LEAST_EVIDENCE) | (clues.answer >= 0.5) | (clues.name >= 0.5)
    # Any fact may bear on advice. For another request it must at least be near, or on a topic that is needed.
    near = (evidence >= _NEAR_EVIDENCE) | (clues.needed >= _NEAR_EVIDENCE) | reasoned
    tells = (has_fact | (~line.assistant & (line.worth >= _LEAST_WORTH))) & (near | (request.needs["advice"] >= 0.25))
    tells |= ~line.assistant & (line.label("foreign") > 0.5)
    says = tells | (reasoned & (line.content >= _LEAST_CONTENT)) | (scores.chances >= _SURE_ENOUGH)
    says |= np.any([chances > 0 for chances in scores.overviews.values()], axis=0)
    asked_again = (line.turn == match.meaning.echo) & match.corpus.marks[Mark.ASKS][line.body] & ~has_fact
    something: Mask = (says | (match.corpus.stats.peers >= 0.5)) & ~asked_again
    return something


def _rows(seen: Survey, places: Rows, reason: str) -> list[tuple[int, str]]:
    return [(int(seen.line.leader[place]), reason) for place in places[:_NEAR_MISSES]]


def _thread(seen: Survey, scores: Scores, place: int) -> Thread:
    chance, rows = float(scores.chances[place]), seen.line.leader
    lines = [line_of(seen, int(rows[place]), _why(seen, scores, place))]
    if chance >= _BRINGS_ITS_NEIGHBOUR and (neighbour := leaned_on(seen, place, lines[0])) is not None:
        lines.append(line_of(seen, int(rows[neighbour]), "neighbour"))
    if chance >= _BRINGS_ITS_ANSWER and (answer := answered_by(seen, place)) is not None:
        lines.append(line_of(seen, int(rows[answer]), "answer"))
    return Thread(lines, chance)


def _why(seen: Survey, scores: Scores, place: int) -> str:
    """The strongest of the reasons that the selector was given."""
    line, clues = seen.line, seen.clues
    for name, chances in scores.overviews.items():
        if chances[place] >= scores.chances[place] - 1e-6:
            return {"resume": "last session", "profile": "profile", "open": "open task"}[name]
    needed = clues.needed[place] * line.worth[place] * (not line.assistant[place])
    reasons = {
        "match": seen.match.turns.own[line.turn[place]],
        "answer": clues.answer[place] * line.assistant[place] * 1.5,
        "same name": clues.name[place],
        "constraint" if line.label("constraint")[place] >= 0.5 else "topic": needed,
    }
    return max(reasons, key=reasons.__getitem__)
