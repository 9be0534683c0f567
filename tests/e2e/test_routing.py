"""Advice for agents, trajectories, and the router's cycle."""

import json
import subprocess

import pymongo
import pytest

from stillroom import Stillroom
from stillroom_cli.learning.demo import teach_router
from tests.support.inside import stores_holding
from tests.support.person import Person, ok, rare_word, refused
from tests.support.stack import STILLROOM

DECLARED = {
    "skills": [{"name": "translator", "description": "Translate text into another language."}],
    "tools": [{"name": "weather", "description": "Get the weather forecast for a city."}],
}
WEATHER = [{"action": "tool", "name": "weather"}]


def record(person, task, outcome="success", **more):
    return ok(person.post("/v1/trajectories", task=task, decisions=WEATHER, outcome=outcome, **DECLARED, **more))


def cases(person, **more):
    return [case["task"] for case in ok(person.post("/v1/route", task="Will it rain in Leeds?", **more))["cases"]]


@pytest.mark.parametrize(
    ("task", "action", "name"),
    [
        ("Will it rain in Leeds tomorrow?", "tool", "weather"),
        ("Put this letter into French.", "skill", "translator"),
        ("What did I tell you about my sister?", "recall", None),
        ("What is 17 times 3?", "answer", None),
    ],
)
def test_with_no_history_routing_rests_on_the_descriptions(ana, task, action, name):
    advice = ok(ana.post("/v1/route", task=task, **DECLARED))
    assert (advice["action"], advice["name"], advice["cases"]) == (action, name, [])
    assert 1 >= advice["confidence"] > advice["alternatives"][0]["confidence"]


def test_a_trajectory_is_stored_once_with_its_reward_worked_out(ana):
    events = [{"type": "error", "name": "weather", "detail": "timed out"}]
    first = record(ana, "Rain in Hull?", id="t1", events=events, reward={"latency_ms": 30_000}, metadata={"$a.b": 1})
    assert first["reward"] == {"success": 1, "latency_ms": 30_000, "errors": 1, "corrections": 0, "total": 0.85}
    assert [record(ana, "Another wording", id="t1")] == ana.listing("trajectories") == [first]
    refused(ana.post("/v1/trajectories", task="x", decisions=[{"action": "tool"}], outcome="success"), 422, "name")
    refused(ana.post("/v1/route", task="x", tools=DECLARED["tools"] * 2), 422, "same name")


def test_similar_cases_are_the_users_own_that_went_well(with_key):
    ana = Person(with_key())
    record(ana, "Will it rain in York?")
    record(ana, "Will it rain in Bath?", "failure")
    record(ana, "Will it rain on my secret trip?", agent_id="diary")
    assert cases(ana) == ["Will it rain in York?"] and len(cases(ana, agent_id="diary")) == 2
    assert cases(Person(ana.api)) == cases(Person(with_key(), ana.id)) == []
    bound = Person(with_key("write", ana.api.key["tenant"], user_id="ben"), ana.id)
    refused(bound.post("/v1/route", task="rain"), 403)
    refused(bound.call("GET", "/v1/trajectories"), 403)
    refused(bound.api.put("/v1/capabilities", json=DECLARED), 403)


def test_trajectories_go_with_their_session_and_their_user(stack, ana):
    in_session, outside = rare_word(), rare_word()
    record(ana, f"Rain in {in_session}?", session_id="s1")
    record(ana, f"Rain in {outside}?")
    ok(ana.call("DELETE", "/v1/sessions", session_id="s1"))
    assert not stores_holding(stack, in_session) and stores_holding(stack, outside)
    ana.erase()
    assert not stores_holding(stack, outside)


def test_the_case_index_is_rebuilt_from_the_trajectories(keyed_stack, with_key):
    ana = Person(with_key())
    record(ana, "Will it rain in York?")
    with pymongo.MongoClient(keyed_stack.info["mongo"]) as mongo:
        mongo.stillroom.trajectories.update_many(
            {"tenant": ana.api.key["tenant"]}, {"$set": {"embedder": "old", "vector": b""}}
        )
    assert cases(ana) == []
    assert ok(ana.api.post("/v1/learning/reindex")) == {"trajectories": 1}
    assert cases(ana) == ["Will it rain in York?"]


@pytest.mark.slow
def test_the_learned_router_beats_descriptions_and_forgets_erased_users(keyed_stack, with_key):
    with Stillroom(keyed_stack.url, with_key().key["key"], user_id="newcomer") as memory:
        result = teach_router(memory, lambda _: None)
        assert result["tasks"] >= 200 and result["skills_and_tools"] >= 12
        assert result["learned_accuracy"] >= result["description_accuracy"] + 0.10
        assert result["promoted"] and result["rollback_restored"]
        memory.rollback("router-1")
        assert memory.route("Will it rain in Leeds tomorrow?", **DECLARED).name == "weather"
        assert "similar tasks" in memory.route("Ship main to staging.").reason
        for user in ("ana", "ben", "chi", "dev", "eli", "fay"):
            memory.erase_user(user)
        assert "similar tasks" not in memory.route("Ship main to staging.").reason


@pytest.mark.long
def test_the_demo_shows_the_whole_cycle():
    shown = subprocess.run([*STILLROOM, "learn", "demo", "--format", "json"], check=True, capture_output=True)
    assert json.loads(shown.stdout)["report"]["challenger"]["router"]["version"] == "router-1"
