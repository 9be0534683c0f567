"""Traces, feedback and the ranker's cycle, through the gateway."""

import json
import subprocess
import sys
from itertools import product

import pytest

from stillroom_local.ports import answers_http, free_port
from tests.support.inside import stores_holding
from tests.support.person import Person, ok, rare_word, refused
from tests.support.stack import STILLROOM, start_process

TOPICS = ("bees", "sailing", "chess", "bread", "pottery", "cycling")
ASKED = ("What do I know about {}?", "my notes on {}", "{} advice", "anything about {} lately")
LONG = ", and the club's teacher went over it again at some length on a wet evening in the hall behind the station"


def take_notes(person):
    notes = [
        f"My {place} note on {topic} says to {advice}{LONG * (number % 3)}."
        for topic in TOPICS
        for number, (place, advice) in enumerate(
            zip(("first", "second", "third", "fourth"), ("start early", "rest", "keep a log", "ask"), strict=True)
        )
    ]
    person.say(*notes)
    person.open()
    return person


def searches(person):
    """From Qdrant, since the notes and their facts may pass the warm cap, and a partial set changes as it is used."""
    return [person.search(wording.format(topic), limit=8, route="recall") for wording, topic in product(ASKED, TOPICS)]


def results(person):
    return [found["memories"] for found in searches(person)]


def length(lists):
    return sum(len(memory["text"]) for memories in lists for memory in memories[:3])


def feed(person, trace_id, **marks):
    return person.api.post("/v1/feedback", json={"trace_id": trace_id} | marks)


def test_a_read_leaves_a_trace_with_ids_and_features_but_no_memory_text(ana):
    word = rare_word()
    ana.say(f"I keep bees in a hive called {word}.")
    found, context = ana.search("bees"), ana.context("What do I keep?", session_id="s2")
    trace = ok(ana.api.get(f"/v1/traces/{found['trace_id']}"))
    assert (trace["query"], trace["route"], trace["reason"]) == ("bees", found["route"], found["reason"])
    assert trace["returned"] == [memory["id"] for memory in found["memories"]]
    assert trace["candidates"][0]["score"] == pytest.approx(found["memories"][0]["score"], abs=1e-4)
    assert trace["candidates"][0]["features"]["words"] > 0 and trace["milliseconds"]["total"] > 0
    assert trace["policy_version"].startswith("ranker-") and word not in json.dumps(trace)
    assert [each["trace_id"] for each in ana.listing("traces", limit=1)] == [context["trace_id"], found["trace_id"]]
    assert [each["call"] for each in ana.listing("traces", session_id="s2")] == ["context"]


def test_a_query_with_a_secret_is_not_kept(ana):
    ana.search("is my password: hunter2Xk9 any good?")
    assert [trace["query"] for trace in ana.listing("traces")] == [None]


def test_feedback_joins_at_once_and_merges(ana):
    one, two = (ana.write(text)["id"] for text in ("Bees need water.", "Bees swarm in May."))
    trace_id = ana.search("bees")["trace_id"]
    assert ok(feed(ana, trace_id, useful=[one, two, "$stranger"], reward=0.5), 202)["ignored"] == ["$stranger"]
    ok(feed(ana, trace_id, useless=[two]), 202)
    assert ana.listing("traces")[0]["feedback"] == {"useful": [one], "useless": [two], "reward": 0.5}
    refused(feed(ana, trace_id, useful=[one], useless=[one]), 422, "both")
    refused(feed(ana, "no-such-trace"), 404, "trace")


def test_erasing_takes_traces_feedback_and_queries(stack, ana):
    word = rare_word()
    [message_id] = ana.say(f"My boat is called {word}.")["message_ids"]
    ok(feed(ana, ana.search(f"My boat is called {word}.")["trace_id"], reward=1), 202)
    ana.context(session_id="s1")
    ok(ana.call("DELETE", "/v1/messages", session_id="s1", message_id=message_id))
    # The context call's trace is gone or blank, as it was written before the erase or after it.
    assert [trace["query"] for trace in ana.listing("traces")] in ([None], [None, None])
    assert not stores_holding(stack, word)
    ana.search(word)
    ana.erase()
    assert ana.listing("traces") == [] and "mongo" not in stores_holding(stack, ana.id)
    assert not stores_holding(stack, word)


def test_traces_and_learning_are_closed_to_other_users_and_tenants(with_key):
    ana = Person(with_key())
    tenant, trace_id = ana.api.key["tenant"], ana.search("bees")["trace_id"]
    assert len(ok(ana.api.get("/v1/traces"))["traces"]) == 1
    bound = with_key("admin", tenant, user_id="ben")
    refused(bound.get(f"/v1/traces/{trace_id}"), 404)
    refused(bound.post("/v1/feedback", json={"trace_id": trace_id}), 404)
    refused(bound.get("/v1/traces", params={"user_id": ana.id}), 403)
    refused(bound.post("/v1/learning/run", json={}), 403)
    refused(with_key("write", tenant).get("/v1/traces"), 403, "admin")
    stranger = with_key()
    assert ok(bound.get("/v1/traces"))["traces"] == Person(stranger, ana.id).listing("traces") == []
    report = ok(ana.api.post("/v1/learning/run"))
    assert (report["status"], report["promoted"]) == ("done", False)
    refused(stranger.get(f"/v1/learning/reports/{report['id']}"), 404)
    refused(stranger.post("/v1/feedback", json={"trace_id": trace_id}), 404)


@pytest.mark.long
def test_a_taste_is_learned_served_by_every_replica_and_rolled_back(keyed_stack, with_key, tmp_path):
    admin, port = with_key(), free_port()
    env = keyed_stack.env | {"STILLROOM_PORT": str(port)}
    command, log = [sys.executable, "-m", "stillroom_gateway"], tmp_path / "log"

    def learn(*words):
        words = [*STILLROOM, "learn", *words, "--url", keyed_stack.url, "--key", admin.key["key"]]
        return subprocess.run(words, check=True, capture_output=True, text=True).stdout

    with (
        start_process(command, lambda: answers_http(port, "/readyz"), log, env),
        keyed_stack.client(base_url=f"http://127.0.0.1:{port}", headers=admin.headers) as second,
    ):
        teachers = [take_notes(Person(admin)) for _ in range(3)]
        newcomer, stranger = Person(second, take_notes(Person(admin)).id), take_notes(Person(with_key()))
        before = [results(person) for person in (newcomer, teachers[0], stranger)]
        for teacher in teachers:
            for found in reversed(searches(teacher)):  # the newest is still in the first replica's buffer
                longest = sorted(found["memories"], key=lambda memory: -len(memory["text"]))[:2]
                ok(feed(newcomer, found["trace_id"], useful=[memory["id"] for memory in longest]), 202)

        assert not ok(admin.post("/v1/learning/run", json={"min_new": 73}))["promoted"]
        dry = ok(admin.post("/v1/learning/run", json={"dry_run": True}))
        assert not dry["promoted"] and all(check["passed"] for check in dry["decision"]["ranker"]["checks"]), dry
        report = json.loads(learn("run", "--format", "json"))
        assert report["promoted"] and report["evidence"]["ranker"]["new_examples"] == 72
        learned = results(newcomer)
        assert length(learned) > length(before[0]) and results(stranger) == before[2]
        assert not ok(admin.post("/v1/learning/run", json={"min_new": 0}))["promoted"]
        assert ok(admin.post("/v1/learning/replay"))["differences"]["ranker"]["quality"] > 0
        trace = ok(admin.get(f"/v1/traces/{teachers[0].search('bees')['trace_id']}"))
        assert trace["policy_version"] == "ranker-1"
        assert any(each["features"].get("usefulness", 0) > 0 for each in trace["candidates"])

        assert learn("rollback", "ranker-0") == "ranker-0 is serving.\n"
        assert [results(person) for person in (newcomer, teachers[0])] == before[:2]
        ok(admin.post("/v1/learning/rollback", json={"version": "ranker-1"}))
        assert results(newcomer) == learned
    refused(admin.post("/v1/learning/rollback", json={"version": "ranker-2"}), 404, "version")
    versions = ok(admin.get("/v1/learning/versions"))["versions"]
    assert [each["version"] for each in versions if each["active"]] == ["ranker-1", "router-0"]
    teachers[0].erase()
    assert "mongo" not in stores_holding(keyed_stack, teachers[0].id)
