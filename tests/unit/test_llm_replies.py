"""Natural histories, with the replies that a capable model would give. Both are model-written.

A reply names what it ends by that fact's text, and the number is looked up in the real prompt.
"""

import json
from datetime import datetime
from pathlib import Path

import pytest

from stillroom.remember.importance import VITAL
from tests.support.llm_history import History

CASES = [json.loads(line) for line in (Path(__file__).parents[1] / "cases/llm-replies.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
async def test_no_true_fact_is_lost_and_exactly_the_changed_ones_end(case):
    history = History()
    proposed = {item["text"]: item for session in case["sessions"] for item in session["facts"]}

    def wordings(text):
        return text, proposed[text]["quote"]

    def numbered(item, shown):
        meant = [wording for text in item.get("ends", ()) for wording in wordings(text)]
        return item | {"ends": [known["fact"] for known in shown.get("known", ()) if known["text"] in meant]}

    for session in case["sessions"]:
        at = datetime.fromisoformat(f"{session['day']}T12:00Z")
        turns = [history.turn(said[3:], "user" if said[0] == "u" else "assistant", at) for said in session["turns"]]
        await history.read(turns, lambda shown, s=session: {"facts": [numbered(item, shown) for item in s["facts"]]})

    kept = {fact.text: fact for fact in history.facts()}
    ended = {text for item in proposed.values() for text in item.get("ends", ())}
    for text, item in proposed.items():
        fact = kept.get(text) or kept.get(item["quote"])
        assert fact, text
        assert fact.status == ("superseded" if text in ended else "active"), text
        assert (fact.role == "assistant") == (item["subject"] == "assistant"), text
        assert (fact.importance == VITAL) == item["vital"], text
