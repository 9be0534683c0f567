"""From a request and a user's memories to the threads that a model should see, best first."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from stillroom.context.clues import best_places
from stillroom.context.held import held_rows
from stillroom.context.request import UserRequest
from stillroom.context.revisions import Statements
from stillroom.context.scoring import Models, Survey, TurnScores, scores_of, survey
from stillroom.context.standing import standing_rows
from stillroom.context.threads import LONG, Line, Thread, answered_by, fixed_by, leaned_on, lines_of, with_later_words
from stillroom.heads.labels import Needs
from stillroom.model.view import View
from stillroom.recall.corpus import Corpus, Link, Mask, Numbers, Trait
from stillroom.recall.distinct import distinct
from stillroom.recall.postings import Rows
from stillroom.recall.terms import Mark

LEAST_CHANCE = 0.008
"""For a short line that tells something. A longer one must be likelier in proportion, and so must a mere question."""

_OF_AN_EVEN_SHARE, _LEAST_IN_A_SHORT_HISTORY = 0.4, 0.04
_BESIDE_A_SURE_ANSWER, _FOR_SMALL_TALK = 0.03, 20
_TAIL, _BEFORE_THE_TAIL, _NEVER_IN_THE_TAIL = 0.06, 10, 0.1
_LIKELY = 0.3
_SHORT_LINE, _LABEL = 160, 30
"""Characters."""
_LEAST_CONTENT, _LEAST_WORTH = 0.25, 0.25
_PLAIN_EVIDENCE, _LEAST_EVIDENCE, _NEAR_EVIDENCE, _FAINT = 0.5, 0.3, 0.17, 0.15
_ON_TOPIC, _SURE_ENOUGH, _FAR_BUT_POSSIBLE = 0.4, 0.1, 0.04
_TASTE_ON_TOPIC, _TASTE_EVIDENCE, _TASTE_CHANCE = 0.1, 0.2, 0.1
_BRINGS_ITS_NEIGHBOUR, _BRINGS_ITS_ANSWER = 0.05, 0.1
_CHARACTERS_A_TOKEN, _TO_SPARE = 5.2, 3
_NEAR_MISSES = 10
_OVERVIEWS = {"resume": "last session", "profile": "profile", "open": "open task"}

Misses = list[tuple[int, str]]
"""Rows that came close, each with the reason why it is left out."""


@dataclass(frozen=True)
class Selection:
    standing: list[Thread]
    relevant: list[Thread]
    """Best first. There may be more than the budget holds."""
    passed_over: Misses
    seen: Survey | None


def choose(corpus: Corpus, request: UserRequest | None, view: View, models: Models, tokens: int) -> Selection:
    """`tokens` is about what is left for memories. With no request, as for small talk, there are only standing ones."""
    visible, needs = corpus.visible(view), request.needs if request else Needs.of("smalltalk")
    standing = [Thread([Line(row, why, row)]) for row, why in standing_rows(corpus, visible, needs)]
    held = held_rows(corpus, request)
    seen = survey(corpus, request, view, held, models.heads) if request else None
    relevant, passed_over = _relevant(seen, request, models, tokens) if seen and request else ([], [])
    asks_back = needs["lookup"] + needs["answer"] + needs["resume"] >= 0.5
    statements = Statements(corpus, view, held, models, asks_back=asks_back)
    with_later_words([*standing, *relevant], statements, corpus, seen)
    unwanted = [thread.stale or (thread.done and needs.intent == "open") for thread in relevant]
    passed_over += [(thread.lines[0].row, "irrelevant") for thread in compress(relevant, unwanted)]
    relevant = [thread for thread, out in zip(relevant, unwanted, strict=True) if not out]
    relevant = _by_value(relevant, corpus)
    fitting = _how_many_may_fit(relevant, corpus, tokens)
    passed_over = [(thread.lines[0].row, "budget") for thread in relevant[fitting:]] + passed_over
    return Selection(standing, relevant[:fitting], passed_over, seen)


def _how_many_may_fit(threads: list[Thread], corpus: Corpus, tokens: int) -> int:
    """With a few to spare, since only the packer counts tokens."""
    characters, room = _characters(corpus).item, _CHARACTERS_A_TOKEN * tokens
    counted: set[int] = set()
    for at, thread in enumerate(threads):
        room -= sum(characters(line.row) for line in thread.lines if line.row not in counted)
        counted.update(line.row for line in thread.lines)
        if room < 0:
            return at + _TO_SPARE
    return len(threads)


def _by_value(threads: list[Thread], corpus: Corpus) -> list[Thread]:
    """The likeliest first, but for an unlikely one whose later words make it costly."""
    leading, characters = {thread.lines[0].row for thread in threads}, _characters(corpus).item

    def value(thread: Thread) -> float:
        chance, (first, *others) = thread.chance or 0, thread.lines
        cost = characters(first.row) + sum(characters(line.row) for line in others if line.row not in leading)
        return chance if chance >= _LIKELY else chance / max(cost / _SHORT_LINE, 1)

    return sorted(threads, key=value, reverse=True)


def _characters(corpus: Corpus) -> Numbers:
    """By row, about how many its line will have."""
    characters: Numbers = np.minimum(corpus.traits[Trait.CHARACTERS], LONG) + _LABEL
    return characters


def _relevant(seen: Survey, request: UserRequest, models: Models, tokens: int) -> tuple[list[Thread], Misses]:
    corpus, line = seen.match.corpus, seen.line
    scores, characters = scores_of(seen, request, models), _characters(corpus)[line.leader]
    value = scores.chances / np.maximum(characters / _SHORT_LINE, 0.7)
    wanted = (value >= _least_chances(seen, request, scores.chances.max())) & _says_something(seen, request, scores)
    wanted &= ~_in_the_tail(scores.chances * wanted, corpus.stats.peers)
    order = best_places(value * wanted, int(wanted.sum()))
    # Threads cost time to make, so only a few more are made than can fit.
    places = order[: np.searchsorted(characters[order].cumsum(), _CHARACTERS_A_TOKEN * tokens) + _TO_SPARE]
    threads = _threads(seen, scores, places)
    rows = [thread.lines[0].row for thread in threads]
    kept = distinct([corpus.rows[row] for row in rows], corpus.vectors[rows], len(rows))
    missed = [(rows[at], "duplicate") for at in sorted({*range(len(rows))} - {*kept})]
    unlikely = best_places(np.where(wanted, -1, scores.chances), min(_NEAR_MISSES, int((~wanted).sum())))
    for others, reason in ((order[len(places) :][:_NEAR_MISSES], "budget"), (unlikely, "irrelevant")):
        missed += [(row, reason) for row in line.leader[others].tolist()]
    return [threads[at] for at in kept], missed


def _in_the_tail(chances: Numbers, peers: float) -> Mask:
    """Beside sure answers, the unlikeliest of many turns, which together hold little of what is expected to help."""
    ascending = np.sort(chances)
    share = _TAIL * (1 - peers) * ascending[-1] ** 2
    first_kept = ascending[ascending.cumsum().searchsorted(share * ascending.sum())]
    tail: Mask = chances < min(first_kept, ascending[-_BEFORE_THE_TAIL:][0], _NEVER_IN_THE_TAIL)
    return tail


def _least_chances(seen: Survey, request: UserRequest, best: float) -> Numbers:
    """Less is asked where the request is for something that was said, and more where it is impersonal or idle."""
    line, needs, peers = seen.line, request.needs, seen.match.corpus.stats.peers
    telling, for_one_thing = np.where(line.assistant, 0.5 * line.content, line.worth), needs["lookup"] + needs["answer"]
    idle = needs["smalltalk"] ** 2 * (1 - request.leaning)
    asked = 1 + needs["general"] + _FOR_SMALL_TALK * idle - 0.5 * (for_one_thing + needs["gather"])
    # In a short history each turn is fairly likely only because there are so few.
    usual = min(max(LEAST_CHANCE, _OF_AN_EVEN_SHARE / len(line.turn)), _LEAST_IN_A_SHORT_HISTORY)
    alone = np.maximum(usual * asked * (3 - 2 * telling), _BESIDE_A_SURE_ANSWER * for_one_thing * best**2)
    # Between people, what is asked for is spread over many small turns.
    least: Numbers = peers * 0.1 * LEAST_CHANCE + (1 - peers) * alone
    return least


def _says_something(seen: Survey, request: UserRequest, scores: TurnScores) -> Mask:
    """Greetings, idle questions and pleasantries are no memories. A turn that tells nothing needs a plain reason."""
    match, line, clues, candidates = seen
    has_fact = match.corpus.traits[Trait.FACT][line.fact] > 0
    evidence = np.zeros(len(line.turn))
    evidence[candidates.places] = candidates.evidence
    reasoned = (evidence >= _LEAST_EVIDENCE) | ((clues.answer >= 0.5) & line.assistant) | (clues.name >= 0.5)
    # A fact of the user's own may bear on advice from afar. Else it must be near, or on a topic that is needed.
    near = (evidence >= _NEAR_EVIDENCE) | (clues.needed >= _ON_TOPIC) | reasoned
    if request.needs["advice"] >= 0.25:
        near |= (match.corpus.links[Link.SPACE][line.body] == 0) & (scores.chances >= _FAR_BUT_POSSIBLE)
    tells = (has_fact | (~line.assistant & (line.worth >= _LEAST_WORTH))) & near
    tells |= ~line.assistant & (line.label("foreign") > 0.5)
    # Where nothing answers a question, the selector still finds one turn the likeliest.
    remote = (np.maximum(evidence, clues.needed) < _FAINT) & (request.needs["lookup"] + request.needs["answer"] >= 0.5)
    sure = scores.chances >= np.where(remote, _LIKELY, _SURE_ENOUGH)
    says = tells | ((reasoned | sure) & (line.content >= _LEAST_CONTENT))
    # "Lemon it is, bye!" reads as a mere farewell, until its very words are asked for.
    named = (evidence >= _PLAIN_EVIDENCE) & (match.words.share(match.turns.holds[line.turn]) > 0)
    says |= named & sure & ~match.corpus.marks[Mark.ASKS][line.body]
    # A taste is on one subject, and the selector, which has mostly seen tastes that were needed, rates them all high.
    bears = (clues.needed >= _TASTE_ON_TOPIC) | (evidence >= _TASTE_EVIDENCE) | (scores.chances >= _TASTE_CHANCE)
    says &= bears | (line.label("preference") < 0.5) | (line.label("vital") >= 0.5)
    for chances in scores.overviews.values():
        says |= chances > 0
    asked_again = (line.turn == match.meaning.echo) & match.corpus.marks[Mark.ASKS][line.body] & ~has_fact
    something: Mask = (says | (match.corpus.stats.peers >= 0.5)) & ~asked_again
    return something


def _threads(seen: Survey, scores: TurnScores, places: Rows) -> list[Thread]:
    firsts = lines_of(seen, seen.line.leader[places], _whys(seen, scores, places))
    threads = [Thread([first], chance) for first, chance in zip(firsts, scores.chances[places].tolist(), strict=True)]
    brought: list[tuple[Thread, int, str]] = []
    for thread, place in zip(threads, places.tolist(), strict=True):
        chance = thread.chance or 0
        if chance >= _BRINGS_ITS_NEIGHBOUR and (other := leaned_on(seen, place, thread.lines[0])) is not None:
            brought.append((thread, other, "neighbour"))
        wants_answer = chance >= _BRINGS_ITS_ANSWER or thread is threads[0]
        # A failed attempt beside "that did it" would pass for the fix.
        if fix := fixed_by(seen, place):
            brought += [(thread, other, "answer") for other in fix if other != place]
        elif wants_answer and (other := answered_by(seen, place)) is not None:
            brought.append((thread, other, "answer"))
    rows = seen.line.leader[[other for _, other, _ in brought]]
    for (thread, *_), line in zip(brought, lines_of(seen, rows, [why for *_, why in brought]), strict=True):
        if line.row not in [other.row for other in thread.lines]:
            thread.lines.append(line)
    return threads


def _whys(seen: Survey, scores: TurnScores, places: Rows) -> list[str]:
    """For each place, the strongest of the reasons that the selector was given."""
    line, clues = seen.line, seen.clues
    needed, limits = clues.needed * line.worth * ~line.assistant, line.label("constraint") >= 0.5
    reasons = {
        "match": seen.match.turns.own[line.turn],
        "answer": 1.5 * clues.answer * line.assistant,
        "same name": clues.name,
        "constraint": needed * limits,
        "topic": needed * ~limits,
        **{_OVERVIEWS[name]: 9.0 * (chances >= scores.chances - 1e-6) for name, chances in scores.overviews.items()},
    }
    names = list(reasons)
    return [names[at] for at in np.array([strength[places] for strength in reasons.values()]).argmax(axis=0).tolist()]
