"""Scores the reader, the quality gate and the fold on a file of cases, with no stack.

Run `python -m tests.support.fact_cases FILE…`. docs/facts.md describes the format.
"""

import asyncio
import json
import re
import sys
from collections import defaultdict
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

from stillroom.model.claims import Window
from stillroom.model.messages import StoredMessage
from stillroom.model.view import View
from stillroom.providers.classifier import load_classifier
from stillroom.remember.fold import assertion_of, fold
from stillroom.remember.quality import refusal
from stillroom_extraction.choose import load_reader

CASES = Path(__file__).parents[1] / "cases"
START = datetime.fromisoformat("2026-01-05T09:00:00+00:00")


@cache
def extractor():
    return load_reader(asyncio.run(load_classifier()))


def claims_of(turns):
    extraction = asyncio.run(extractor().extract(Window(turns, frozenset(turn.id for turn in turns))))
    assert not extraction.failed, extraction.failed
    return extraction.claims


def turns_of(messages):
    """A bare string is a user's message. Messages are a minute apart unless they say otherwise."""
    return [
        StoredMessage.model_validate(
            {"tenant": "default", "user_id": "ana", "session_id": "s1", "id": f"m{at}", "role": "user"}
            | {"created_at": START + timedelta(minutes=at)}
            | ({"content": given} if isinstance(given, str) else given)
        )
        for at, given in enumerate(messages)
    ]


def assertions_of(messages):
    sessions = defaultdict(dict)
    for turn in turns_of(messages):
        sessions[turn.session_id][turn.id] = turn
    found = []
    for turns in sessions.values():
        window = Window(sorted(turns.values(), key=lambda turn: turn.order), frozenset(turns))
        for claim in claims_of(window.turns):
            if not refusal(claim, turns[claim.message_id], window):
                found.append(assertion_of(claim, turns[claim.message_id]))
    return found


def folded(assertions):
    slots = defaultdict(list)
    for assertion in assertions:
        slots[assertion.slot].append(assertion)
    return sorted((fact for slot in slots.values() for fact in fold(slot)), key=lambda fact: (fact.order, fact.id))


def facts_of(*messages, as_of=None):
    view = View.recall(as_of=as_of and datetime.fromisoformat(as_of))
    return [fact for fact in folded(assertions_of(messages)) if view.admits(fact)]


def load(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def faults(case):
    facts = facts_of(*case["messages"], as_of=case.get("as_of"))
    found = [f"missing {wanted}" for wanted in case.get("keep", []) if not any(_fits(f, wanted) for f in facts)]
    found += [f"unwanted {wrong}" for wrong in case.get("drop", []) if any(_fits(f, wrong) for f in facts)]
    if "count" in case and len(facts) != case["count"]:
        found.append(f"{len(facts)} facts, not {case['count']}")
    return found and [*found, f"got {[(fact.type, fact.text) for fact in facts]}"]


def _fits(fact, pattern):
    checks = {
        "match": lambda wanted: re.search(wanted, fact.text, re.IGNORECASE),
        "from": lambda wanted: f"m{wanted}" in [source.message_id for source in fact.sources],
        "quote": lambda wanted: any(wanted in source.quote for source in fact.sources),
        "type": lambda wanted: fact.type in wanted,
        "event_date": lambda wanted: str(fact.event_date).startswith(wanted),
    }
    return all(checks[name](wanted) for name, wanted in pattern.items())


if __name__ == "__main__":
    for path in sys.argv[1:]:
        cases = load(path)
        wrong = [(case, found) for case in cases if (found := faults(case))]
        for case, found in wrong:
            print(f"{case['name']}: {'; '.join(found)}")
        print(f"{path}: {len(cases) - len(wrong)} of {len(cases)} right")
