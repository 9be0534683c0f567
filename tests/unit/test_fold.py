from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.fact_cases import assertions_of, folded

LIFE = [
    "I live in Leeds.",
    "I play the oboe and the banjo.",
    "Our API timeout is 30 seconds.",
    "I moved to York.",
    "I quit the banjo.",
    "We raised the timeout to 45 seconds.",
    "I live in York.",
    "I play the banjo.",
    "I moved back to Leeds.",
    "I need to renew my passport.",
    "I renewed my passport today.",
]


@cache
def life():
    return assertions_of(LIFE)


def states(assertions, predicate):
    return [(fact.text, fact.status) for fact in folded(assertions) if fact.predicate == predicate]


@settings(max_examples=60, deadline=None)
@given(st.data())
def test_order_and_repetition_of_delivery_do_not_change_the_facts(data):
    said = data.draw(st.lists(st.sampled_from(life()), unique_by=lambda assertion: assertion.id, min_size=1))
    delivered = data.draw(st.permutations(said + data.draw(st.lists(st.sampled_from(said)))))
    assert folded(delivered) == folded(sorted(said, key=lambda assertion: assertion.order))


def test_a_value_that_returns_is_a_new_fact_and_the_intervals_meet():
    leeds, york, again = (fact for fact in folded(life()) if fact.predicate == "residence")
    assert (leeds.valid_to, york.valid_to, again.valid_to) == (york.valid_from, again.valid_from, None)
    assert (leeds.superseded_by, york.superseded_by) == (york.id, again.id)
    assert [source.message_id for source in york.sources] == ["m3", "m6"]


def test_taking_away_the_new_value_reopens_the_old():
    leeds, _york = assertions_of(["I live in Leeds.", "I moved to York."])
    assert states([leeds], "residence") == [("Lives in Leeds.", "active")]


def test_a_staged_or_rejected_value_retires_nothing():
    leeds, york = assertions_of(["I live in Leeds.", "I moved to York."])
    for verdict in ("staged", "rejected"):
        held = york.model_copy(update={"verdict": verdict})
        assert states([leeds, held], "residence") == [("Lives in Leeds.", "active"), ("Moved to York.", verdict)]


def test_doing_a_thing_closes_the_to_do():
    assert [status for _, status in states(life(), "task:renew passport")] == ["superseded", "active"]


def test_a_narrower_denial_leaves_the_habit():
    facts = folded(assertions_of(["I drink coffee.", "I don't drink coffee after dinner."]))
    assert [fact.status for fact in facts] == ["active", "active"]
