from tests.support.inside import paused
from tests.support.person import Person, ok, rare_word, with_word
from tests.support.stack import eventually

TRADES = ["baker", "pilot", "tailor", "farmer", "welder", "potter", "sailor", "mason", "nurse", "judge"]


def test_a_session_that_was_never_opened_works_and_warms_itself(ana):
    ana.say("I prefer React for dashboards.")
    first = ana.context("What should I build the dashboard with?", session_id="new")
    assert first["route"] == "recall" and "React" in first["prompt"]
    eventually(lambda: ana.context("Which dashboard framework?", session_id="new")["route"] == "warm")


def test_the_warm_set_is_never_stale_after_ready_or_a_delete(ana):
    assert ana.open()["warmed"] == 0
    for _ in range(5):
        word = rare_word()
        ana.say(f"The valve is labelled {word}.")
        result = ana.search(word)
        assert result["route"] == "warm" and word in result["memories"][0]["text"]
        for memory in with_word(word, ana.memories()):
            assert ana.call("DELETE", f"/v1/memories/{memory['id']}").is_success
        result = ana.search(word)
        assert result["route"] == "warm" and not with_word(word, result["memories"])


def test_a_receipt_is_not_ready_until_the_warm_set_has_followed(stack, ana):
    ana.open()
    with paused(stack, "warmup"):
        published = ana.say("I tune pipe organs.", wait="stored")
        eventually(lambda: ana.search("pipe organs", route="recall")["memories"])
        assert ana.status(published) == "stored"
    ana.until_ready(published)
    assert ana.search("pipe organs")["memories"]


def test_small_talk_needs_no_memory_and_no_query_gives_an_overview(ana):
    ana.say("I keep bees on the roof.")
    ana.say("Thanks!", session_id="s2")
    context = ana.context(session_id="s2")
    assert (context["route"], context["memories"]) == ("session", [])
    assert "bees" in ana.context(session_id="empty")["prompt"]


def test_a_large_user_goes_to_qdrant_when_the_match_is_weak_and_the_find_joins(operator):
    ana, word = Person(operator), rare_word()
    ana.said_on("2020-01-01", f"The spare {word} gasket lies behind the boiler.", session_id="old")
    ana.say(*(f"The {trade} left crate {n} at the dock." for trade in TRADES for n in range(12)))
    assert ana.open()["warmed"] == 40
    query = f"Where does the spare {word} gasket lie?"
    first = ana.search(query)
    assert first["route"] == "recall" and "partial" in first["reason"] and word in first["memories"][0]["text"]
    again = eventually(lambda: (result := ana.search(query))["route"] == "warm" and result)
    assert word in again["memories"][0]["text"]


def test_a_title_steers_what_a_large_user_has_warm(operator):
    ana = Person(operator)
    ana.said_on("2020-01-01", "The sourdough starter needs rye flour every morning.", session_id="old")
    ana.say(*(f"The {trade} left crate {n} at the dock." for trade in TRADES for n in range(12)))
    ana.open(title="Sourdough starter")
    result = ana.search("What flour does the sourdough starter need every morning?")
    assert result["route"] == "warm" and "rye" in result["memories"][0]["text"]


def test_a_set_that_outgrows_its_cap_stays_bounded_and_current(operator):
    ana = Person(operator)
    ana.open()
    for trade in TRADES:
        ana.say(*(f"The {trade} left crate {n} at the dock." for n in range(6)))
        assert trade in ana.search(f"The {trade} left crate 5 at the dock.")["memories"][0]["text"]
    assert ana.open(wait=False)["warmed"] == 40


def test_turns_that_left_the_window_are_summarised(ana):
    ana.say("We are planning a lighthouse tour of Brittany for 14 people.", *(f"Filler line {n}" for n in range(20)))
    context = ana.context("ok", session_id="s1")
    assert len(context["recent"]) == 12 and "Brittany" in context["summary"]
    first = ana.messages()[0]["id"]
    ok(ana.call("DELETE", "/v1/messages", session_id="s1", message_id=first))
    assert "Brittany" not in str(ana.context("ok", session_id="s1"))
