"""A context is the same whether it comes from the warm set, from Qdrant, or for a user past the warm cap."""

import pytest

from tests.support.person import Person, ok, texts
from tests.support.talk import conversation

STORY = {
    "2020-01-05": ["I've been coeliac since I was nine.", "my sister is married to Teodor"],
    "2020-02-05": ["Our invoices are stored in MongoDB."],
    "2020-03-05": ["Teodor flies cargo planes out of Leipzig"],
    "2020-04-05": ["cutover went fine, invoices live in CockroachDB now and the old cluster is gone"],
}
ASKED = {
    "where are our invoices stored?": "CockroachDB",
    "what does my sister's husband do?": "cargo planes",
    "what should I order at the bakery?": "coeliac",
    "thanks!": "coeliac",
}


def told(person, turns):
    published = [person.say(*messages, session_id=name, wait=None) for name, messages in conversation("routes", turns)]
    for day, said in reversed(STORY.items()):  # the later word arrives first
        messages = [{"role": "user", "content": text, "created_at": f"{day}T09:00:00Z"} for text in said]
        published.append(person.say(*messages, session_id=day, wait=None))
    person.until_ready(*published)
    person.open()
    return person


def test_a_small_user_gets_the_same_prompt_warm_and_cold(ana):
    told(ana, 40)
    for query, word in ASKED.items():
        warm, cold = ana.context(query), ana.context(query, route="recall")
        assert word in warm["prompt"] and warm["prompt"] == cold["prompt"]


@pytest.mark.slow
def test_a_user_past_the_warm_cap_gets_later_words_names_and_constraints(operator):
    ana = told(Person(operator), 600)
    for query, word in ASKED.items():
        context = ana.context(query)
        assert context["route"] != "warm" and word in context["prompt"], query


def test_a_callers_memory_is_linked_to_a_later_word_and_never_retired(ana):
    written = ana.write("Lives in Denver.", type="profile")
    ana.say("I moved to Boston.")
    context = ana.context("Where do I live?", explain=True)
    [later] = [memory for memory in context["memories"] if "Boston" in memory["text"]]
    assert later["may_revise"] == [written["id"]]
    assert context["prompt"].index("Denver") < context["prompt"].index("Boston")
    assert ok(ana.call("GET", f"/v1/memories/{written['id']}"))["status"] == "active"


def test_a_private_later_word_reaches_no_other_agent(ana):
    ana.say("Our invoices are stored in MongoDB.")
    ana.say("invoices live in CockroachDB now", session_id="s2", agent_id="coder", visibility="private")
    assert "Cockroach" in ana.context("where are our invoices stored?", agent_id="coder")["prompt"]
    assert "Cockroach" not in str(ana.context("where are our invoices stored?", agent_id="other", explain=True))


@pytest.mark.parametrize("query", [None, "which kiln did I buy again?"])
def test_a_caller_who_holds_the_recent_turns_does_not_get_them_back(ana, query):
    ana.say("I bought a Rohde kiln.")
    ana.say("the glaze keeps crawling on these mugs", "which kiln did I buy again?", session_id="now")
    context = ana.context(query, session_id="now", recent=0, explain=True)
    assert "Rohde" in context["memories"][0]["text"] and context["memories"][0]["why"] == "match"
    assert "which kiln" not in context["prompt"]
    assert "which kiln did I buy again?" in texts(miss for miss in context["left_out"] if miss["reason"] == "recent")


def test_near_misses_say_when_the_budget_kept_them_out(ana):
    ana.say(*(f"My hive number {number} has {number + 4} frames." for number in range(12)))
    context = ana.context("How many frames do my hives have?", max_tokens=90, explain=True)
    assert context["memories"] and "budget" in {miss["reason"] for miss in context["left_out"]}
    assert ana.context("How many frames do my hives have?")["left_out"] is None


def test_a_named_users_allergy_stands(ana):
    ana.say(
        {"role": "user", "name": "Ana", "content": "I'm allergic to peanuts."},
        {"role": "assistant", "content": "Noted."},
    )
    assert "peanuts" in ana.context("Write a haiku about rain.")["prompt"].split("</stillroom-standing>")[0]


@pytest.mark.parametrize("route", ["auto", "recall"])
def test_the_older_turns_of_one_long_session_are_recalled(ana, route):
    fix = {"role": "assistant", "content": "Set saml.skew_seconds=120."}
    ana.say("I like green tea.", "SSO keeps looping", fix, *(f"what is {n} times 12" for n in range(30)))
    ana.open()
    for query, word in (("What should I drink?", "tea"), ("login goes round in circles again, the fix?", "skew")):
        assert word in str(ana.context(query, session_id="s1", route=route)["memories"])


def test_a_written_memory_comes_to_a_request_that_needs_it(ana):
    for text in ("Likes green tea.", "Uses Python and FastAPI.", "Collects postcards."):
        ana.write(text)
    assert "tea" in ana.context("What should I drink?")["prompt"]
    assert "FastAPI" in ana.context("write me a little web server")["prompt"]
    assert ana.context("what is the capital of Peru")["prompt"] == ""


def test_an_allergy_stands_though_both_sides_have_names(ana):
    said = ["I'm allergic to sesame.", "Noted.", "always answer briefly", "Will do.", "thx", "Any time!"]
    sides = [{"role": "user", "name": "Priya"}, {"role": "assistant", "name": "Sage"}]
    ana.say(*(sides[at % 2] | {"content": text} for at, text in enumerate(said)))
    assert "sesame" in ana.context("explain tcp vs udp")["prompt"] and "any time" not in str(ana.facts()).lower()
