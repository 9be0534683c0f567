"""What a model may end by number, and when."""

import json
from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from stillroom.model.claims import Edit
from stillroom.model.memories import MemoryRecord
from stillroom.remember.fold import fold, fold_slots
from tests.support.llm_history import History
from tests.support.scripted_llm import fact

VEGAN, STEAK = "I am vegan.", "had ribs on sunday, not going back"
DENIAL = fact(STEAK, "No longer vegan.", predicate="eats", value="vegan", negated=True, ends=[1])
MARCH = datetime(2024, 3, 1, tzinfo=UTC)


@pytest.fixture
async def history():
    history = History()
    await history.say(VEGAN, fact(VEGAN, "Is vegan.", predicate="diet", value="vegan"), at=MARCH)
    return history


async def test_a_fact_of_another_slot_is_ended_in_any_order_of_arrival(history):
    await history.say(STEAK, DENIAL)
    for assertions in permutations(history.assertions * 2):
        old, new = sorted((f for slot in fold_slots(assertions).values() for f in slot), key=lambda f: f.order)
        assert (old.status, old.superseded_by, old.valid_to) == ("superseded", new.id, new.valid_from)
        assert (new.status, new.text, new.revises) == ("active", STEAK, True)


async def test_an_edited_fact_can_be_ended_and_what_is_said_afresh_stands(history):
    history.assertions[0].edits.append(Edit(at=MARCH, text="Is strictly vegan."))
    await history.say(STEAK, DENIAL)
    assert history.active() == [STEAK]
    await history.say(VEGAN, fact(VEGAN, "Is vegan.", predicate="diet", value="vegan"))
    assert history.active() == [STEAK, "Is vegan."]


@pytest.mark.parametrize("verdict", ["staged", "rejected"])
async def test_an_ending_that_is_not_accepted_ends_nothing(history, verdict):
    await history.say(STEAK, DENIAL)
    history.assertions[-1].verdict = verdict
    assert history.active() == ["Is vegan."]


@pytest.mark.parametrize(
    "place", [{"undated": True}, {"at": MARCH - timedelta(days=1)}, {"visibility": "private", "agent_id": "a"}]
)
async def test_an_undated_earlier_or_private_turn_ends_nothing(history, place):
    await history.say(STEAK, DENIAL, **place)
    assert "Is vegan." in history.active()


async def test_an_assistant_ends_no_fact_of_the_user(history):
    said = "I took the vegan dishes off the list."
    await history.say(said, fact(said, said, subject="assistant", type="event", ends=[1]), role="assistant")
    assert history.active() == ["Is vegan.", said]


@pytest.mark.parametrize(
    "invented",
    [
        {"text": "Has a green canoe."},
        {"text": "The user is vegan.", "value": "vegan", "negated": True},
        {"text": "Enjoys vegan sailing trips.", "revises": True},
        {"text": "Is no longer vegan since Lisbon.", "value": "vegan", "negated": True},
        {"text": "Is pescatarian.", "predicate": "diet", "value": "pescatarian", "exclusive": True},
        {"text": "Eats anything at all.", "predicate": "diet", "value": "canoe food", "exclusive": True},
    ],
)
async def test_a_proposal_retires_nothing_that_it_cannot_support(history, invented):
    await history.say("My canoe is green.", fact("My canoe is green.", ends=[1, 7, -1], **invented))
    assert history.active()[0] == "Is vegan."


async def test_a_callers_own_memory_is_neither_ended_nor_forgotten():
    usual = {"kind": "fact", "type": "profile", "importance": 0.5, "tenant": "t", "user_id": "ana"}
    history = History([MemoryRecord(id="own", text="Is vegan.", origin="explicit", valid_from=MARCH, **usual)])
    await history.say(STEAK, DENIAL)
    assert (history.assertions[0].claim.ends, history.assertions[0].claim.revises) == ([], True)
    [request] = await history.requests("Forget my diet.", {"quote": "Forget my diet.", "known": [1, 2]})
    assert [meant.text for meant in request.facts] == [STEAK]


async def test_a_request_to_forget_needs_the_users_own_words(history):
    invented = {"quote": "Forget my diet.", "known": [1]}
    assert await history.requests("What shall I cook?", invented) == []
    assert await history.requests("Forget my diet. That is what you could say.", invented, role="assistant") == []


@pytest.mark.parametrize(
    ("said", "believed"),
    [
        ("Let's act as if the diet chat never happened.", True),
        ("Vergiss das mit dem Essen.", True),
        ("别记我吃素的事", True),
        ("Забудь про диету.", True),
        ("I play the oboe.", False),
        ("我每周六去陶艺教室", False),
    ],
)
async def test_a_sentence_that_cannot_be_a_request_forgets_nothing(history, said, believed):
    assert bool(await history.requests(said, {"quote": said, "known": [1]})) == believed


async def test_an_ending_keeps_no_word_of_what_it_ends(history):
    await history.say(STEAK, DENIAL)
    assert "vegan" not in json.dumps(history.assertions[-1].model_dump(mode="json"))


async def test_a_change_dated_in_the_future_ends_the_old_fact_then(history):
    said = "From June I eat fish, so not vegan after that."
    dated = {"date_words": "From June", "takes_effect": "2024-06-01"}
    await history.say(said, fact(said, "Eats fish from June.", ends=[1], topics=["diet"], **dated), at=MARCH)
    old, ending = history.assertions
    days = (datetime(2024, 5, 31, tzinfo=UTC), datetime(2024, 6, 1, tzinfo=UTC))
    assert [fold([old], day, [ending])[0].status for day in days] == ["active", "superseded"]


@pytest.mark.parametrize(("words", "end"), [("till the 10th", datetime(2024, 3, 11, tzinfo=UTC)), ("for now", None)])
async def test_an_expiry_counts_if_the_turn_has_its_words(words, end):
    said, history = "On crutches till the 10th.", History()
    await history.say(said, fact(said, expiry_words=words, expires="2024-03-10"), at=MARCH)
    assert history.facts()[0].valid_to == end
