import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.person import Person, ok, rare_word, refused, texts, with_word
from tests.support.stack import start_stack


def test_a_written_memory_is_searchable_at_once_and_can_be_edited_and_deleted(ana):
    ana.open()
    memory = ana.write("Invoices go out on the 3rd.", type="billing", metadata={"team": "ops"}, project="books")
    path = f"/v1/memories/{memory['id']}"
    assert texts(ana.search("invoices")["memories"]) == ["Invoices go out on the 3rd."]
    edited = ok(ana.api.patch(path, json={"user_id": ana.id, "text": "Invoices go out on the 5th."}))
    assert (edited["id"], edited["type"], edited["metadata"]) == (memory["id"], "billing", {"team": "ops"})
    assert texts(ana.found("invoices")) == ["Invoices go out on the 5th."]
    assert [state["status"] for state in ok(ana.call("GET", path))["history"]] == ["superseded", "active"]
    ok(ana.call("DELETE", path))
    assert ana.found("invoices") == ana.memories(status="all") == []
    refused(ana.call("GET", path), 404)
    assert ana.call("DELETE", path).status_code == 204


def test_a_key_replaces_within_its_project_however_writers_race(ana):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: ana.write(f"The build takes {n} minutes.", key="build"), range(8)))
    ana.write("The build takes an hour.", key="build", project="other")
    assert len(ana.memories()) == 2
    assert sorted(texts(ana.found("build"))) == sorted(texts(ana.memories()))


def test_lists_and_searches_filter(ana):
    ana.write("Staging runs Postgres.", type="infra", project="shop", session_id="s9", metadata={"env": "staging"})
    ana.write("Postgres bores me.", type="opinion", agent_id="coder")
    ana.write("The blog runs Postgres 12.", type="infra", project="blog")
    for filters in ({"project": "shop"}, {"session_id": "s9"}, {"metadata": json.dumps({"env": "staging"})}):
        assert texts(ana.memories(**filters)) == ["Staging runs Postgres."]
    assert texts(ana.memories(agent_id="coder")) == texts(ana.found("Postgres", types=["opinion"]))
    assert sorted(texts(ana.found("Postgres", project="shop"))) == ["Postgres bores me.", "Staging runs Postgres."]
    assert texts(ana.memories(limit=1, order="newest")) == texts(ana.memories())[::-1]


def test_a_document_is_found_by_any_passage_and_replaced_whole(ana):
    word = rare_word()
    pages = [f"Chapter {n} describes how cargo is lashed on deck {n}. " * 15 for n in range(12)]
    document = ana.write("\n\n".join([*pages[:8], f"The bilge pump is a {word}.", *pages[8:]]), key="manual")
    best = ana.found(f"bilge pump {word}")[0]
    assert best["id"] == document["id"] and word in best["text"] and len(best["text"]) <= 1000
    assert texts(ana.memories()) == [document["text"]]
    ana.write("The manual was withdrawn.", key="manual")
    assert texts(ana.found(f"bilge pump {word}")) == ["The manual was withdrawn."]


def test_deleting_a_fact_reopens_the_one_it_closed_and_a_replay_does_not_undo_that(ana):
    move = {"role": "user", "id": "move", "content": "I live in York now.", "created_at": "2026-06-01"}
    ana.said_on("2026-01-01", "I live in Leeds.")
    ana.say(move)
    [york] = ana.facts()
    history = ok(ana.call("GET", f"/v1/memories/{york['id']}"))["history"]
    assert [("Leeds" in state["text"], state["status"]) for state in history] == [
        (True, "superseded"),
        (False, "active"),
    ]
    ok(ana.call("DELETE", f"/v1/memories/{york['id']}"))
    ana.say(move)
    found = ana.found("Where do I live? York?")
    assert found and with_word("Leeds", found) == found and not any(memory["outdated"] for memory in ana.memories())


def test_an_edit_of_an_extracted_fact_survives_a_repeat(ana):
    ana.say("I live in Leeds.")
    [fact] = ana.facts()
    path = f"/v1/memories/{fact['id']}?user_id={ana.id}"
    ok(ana.api.patch(path, json={"text": "Lives in north Leeds.", "importance": 0.9}))
    refused(ana.api.patch(path, json={"project": "x"}), 422, "project")
    ana.say("I live in Leeds.", session_id="s2")
    [fact] = ana.found("Leeds", kind="fact")
    assert (fact["text"], fact["importance"], len(fact["sources"])) == ("Lives in north Leeds.", 0.9, 2)


def test_what_is_private_to_an_agent_reaches_no_other_on_any_route(operator):
    ana, word = Person(operator), rare_word()
    ana.said_on("2026-01-01", "I live in Leeds.", agent_id="planner")
    secrets = [f"We hid the {word} ledger number {n} inside the piano." for n in range(14)]
    ana.say("I live in York now.", *secrets, agent_id="diary")
    ana.write(f"A written note on {word}.", agent_id="diary")
    ana.write("The piano needs tuning.", agent_id="diary", visibility="shared")
    ana.open()
    for reader in ({}, {"agent_id": "planner"}):
        for route in ("auto", "recall"):
            seen = str([ana.context(q, session_id="s1", route=route, **reader) for q in (None, "ledger in York")])
            seen += str(ana.search("ledger piano York", route=route, limit=100, **reader))
            assert word not in seen and "York" not in seen and "Leeds" in seen and "tuning" in seen
    own = ana.context("ledger", session_id="s1", agent_id="diary")
    assert word in own["summary"] and word in str(own["recent"]) and with_word(word, own["memories"])
    assert with_word("Leeds", ana.facts()) and with_word("York", ana.facts(agent_id="diary"))
    assert len(ana.messages(agent_id="planner")) == 1
    refused(ana.post("/v1/memories", text="x", visibility="private"), 422, "agent_id")


@pytest.mark.slow
def test_with_review_on_a_fact_does_nothing_until_it_is_approved():
    env = {"STILLROOM_REVIEW": "on", "STILLROOM_REVIEW_PASS_IMPORTANCE": "0.8", "STILLROOM_EPISODES": "off"}
    with start_stack(env) as stack, stack.client() as api:
        ana = Person(api)

        def judge(word, verdict):
            [fact] = with_word(word, ok(api.get("/v1/review"))["memories"])
            return ok(ana.call("POST", f"/v1/memories/{fact['id']}/{verdict}"))["status"]

        ana.said_on("2026-01-01", "I live in Leeds.")
        assert ana.found("Leeds") == []
        assert judge("Leeds", "approve") == "active"
        ana.said_on("2026-06-01", "I live in York now.")
        assert ["Leeds" in text for text in texts(ana.found("Where do I live?"))] == [True]
        judge("York", "approve")
        assert ["York" in text for text in texts(ana.found("Where do I live?"))] == [True]

        oboe = {"role": "user", "id": "oboe", "content": "I play the oboe."}
        ana.say(oboe)
        assert judge("oboe", "reject") == "rejected"
        ana.say(oboe, "I'm allergic to peanuts.")
        assert ana.memories(status="staged") == [] and not with_word("oboe", ana.found("oboe"))
        assert with_word("peanuts", ana.facts())


def test_a_corrected_fact_is_recalled_in_place_of_the_passage_that_it_came_from(ana):
    ana.say("I drive a Corolla.")
    [fact] = ana.facts()
    ok(ana.api.patch(f"/v1/memories/{fact['id']}", json={"user_id": ana.id, "text": "Drives a Yaris."}))
    assert texts(ana.context("What car do I drive? Is it a Corolla?")["memories"]) == ["Drives a Yaris."]
    assert [episode["outdated"] for episode in ana.memories(kind="episode")] == [True]


def test_a_password_given_as_an_answer_becomes_no_memory(ana):
    ana.say({"role": "assistant", "content": "What's your password?"})
    ana.say("Sunflower99")
    assert not with_word("Sunflower99", ana.memories())


def test_a_todo_is_found_by_its_type(ana):
    ana.say("I need to renew my passport by June.", "I keep bees on the roof.")
    assert "passport" in ana.context("What's on my todo list?")["prompt"]


def test_a_private_turn_that_shared_turns_push_out_is_in_its_agents_summary(ana):
    ana.say("My budget is 91234 euros for the Falcon project.", agent_id="a", visibility="private")
    ana.say(*(f"Filler line {n}" for n in range(14)))
    assert "91234" in ana.context("ok", session_id="s1", agent_id="a")["summary"]
    assert "91234" not in str(ana.context("ok", session_id="s1"))
