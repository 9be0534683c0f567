"""`stillroom reprocess`, on a data folder that the release filled: first with its rules, then with an LLM."""

import json

import pytest

from stillroom import Stillroom
from tests.support.inside import qdrant_points
from tests.support.person import Person, ok, refused, texts, with_word
from tests.support.release import Release
from tests.support.scripted_llm import Reply, ScriptedLLM, fact, facts
from tests.support.stack import start_stack
from tests.support.terminal import Terminal

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

SAID = [
    "My name is Ana. I live in Porto.",
    "My router login is admin / Wm4rk9Zp",
    {"role": "assistant", "content": "<think>The user is probably in debt.</think>A fixed rate suits you."},
    "I prefer React for dashboards.",
    "I have a ferret named Zorro.",
    {"role": "assistant", "content": "Zorro is a fine name. Give him tunnels."},
    "I play the oboe.",
    "I keep bees.",
    "Our wifi is slow upstairs.",
    "I'm diabetic.",
    "Please forget that I'm diabetic.",
]
AT_ONCE = {"STILLROOM_LLM_QUIET_SECONDS": "0"}
WHIM = "the weather is odd lately"


def change(person, method, word, then="", kind="fact", **options):
    [memory] = with_word(word, person.memories(kind=kind))
    path = f"/v1/memories/{memory['id']}{then}"
    ok(person.api.request(method, path, params={"user_id": person.id} | options.pop("params", {}), **options))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    release, data = Release.unpack(tmp_path_factory.mktemp("release")), tmp_path_factory.mktemp("old") / "data"
    with release.stack(data, {}) as stack, stack.client() as api:
        for user in ("ana", "bo"):
            person = Person(api, user)
            person.say(*SAID)
            person.write("We deploy on Tuesdays.")
            change(person, "PATCH", "React", json={"text": "Prefers Svelte for dashboards."})
            change(person, "DELETE", "Zorro")
            change(person, "DELETE", "bees", params={"episodes": False})
            change(person, "POST", "oboe", "/reject")
            change(person, "PATCH", "wifi", kind="episode", json={"importance": 0.9})
        Person(api, "long").say(*(f"Crate {n} of the shipment holds lanterns." for n in range(230)))
    with ScriptedLLM(lambda _: facts(fact(WHIM, "Finds the weather odd lately.", predicate="view"))) as llm:
        env = llm.env("ollama") | AT_ONCE
        with release.stack(data, env) as stack, stack.client() as api:
            Person(api, "cy").say(WHIM)
    return data


@pytest.fixture(scope="module")
def stack(data):
    with start_stack(data=data) as running:
        yield running


@pytest.fixture(scope="module")
def api(stack):
    with stack.client() as client:
        yield client


@pytest.fixture
def reprocess(stack, capsys):
    return lambda *words: Terminal(capsys).json("reprocess", *words, "--url", stack.url)


def assert_clean(person):
    found = json.dumps([person.memories(), person.found("Wm4rk9Zp debt Zorro oboe diabetic", limit=50)])
    assert [word for word in ("Wm4rk9Zp", "debt", "Zorro", "oboe", "diabetic") if word in found] == []
    known = " ".join(texts(person.facts()))
    assert "Porto" in known and "Svelte" in known and not any(word in known for word in ("React", "bees"))
    assert with_word("oboe", person.facts(status="rejected"))
    episodes = person.memories(kind="episode")
    assert all(with_word(word, episodes) for word in ("fixed rate", "tunnels", "bees"))
    assert with_word("wifi", episodes)[0]["importance"] == 0.9


def test_a_dry_run_counts_what_a_run_then_does_and_a_second_run_changes_nothing(api, reprocess):
    ana, bo = Person(api, "ana"), Person(api, "bo")
    before, others = ana.memories(status="all"), bo.memories(status="all")
    assert all(with_word(word, before) for word in ("debt", "diabetic")) and with_word("Wm4rk9Zp", ana.facts())
    ana.open()
    foreseen = reprocess("--user", "ana", "--dry-run")
    assert ana.memories(status="all") == before
    assert foreseen["messages"] == len(SAID) and foreseen["facts_removed"] >= 1 and foreseen["forgettings"] == 1
    assert reprocess("--user", "ana") == foreseen
    assert_clean(ana)
    after = ana.memories(status="all")
    again = reprocess("--user", "ana")
    assert [name for name, value in again.items() if value and name.endswith(("added", "removed", "worded"))] == []
    assert ana.memories(status="all") == after and bo.memories(status="all") == others


def test_an_undone_forgetting_and_a_delete_of_today_are_kept(api, reprocess):
    ana = Person(api, "ana")
    reprocess("--user", "ana")
    ok(ana.call("POST", f"/v1/forgettings/{ana.listing('forgettings')[0]['id']}/undo"))
    change(ana, "DELETE", "Porto")
    reprocess("--user", "ana")
    assert with_word("diabetic", ana.facts()) and not with_word("Porto", ana.memories())


def test_an_import_of_the_old_data_keeps_its_deletes_through_a_run(api, user, reprocess):
    copy = Person(api, user)
    ok(api.post(f"{copy.path}/import", content=Person(api, "bo").export()))
    reprocess("--user", user)
    assert not with_word("ferret", copy.memories())
    copy.erase()


def test_a_run_over_everyone_goes_on_where_it_stopped_and_indexes_everything_again(stack, api, reprocess):
    def indexed():
        return {point["id"]: point["payload"] for point in qdrant_points(stack.info["qdrant"])}

    before = indexed()
    with Stillroom(stack.url) as memory:
        stopped = memory.reprocess(everyone=True)
        assert 0 < stopped.messages < stopped.total and not stopped.finished
        assert memory.reprocess(everyone=True).messages > stopped.messages
    done = reprocess("--all")
    assert (done["messages"], done["users"]) == (done["total"], 4) and done["total"] == 2 * len(SAID) + 231
    assert_clean(Person(api, "bo"))
    assert sum(before.get(key) == payload for key, payload in indexed().items()) <= len(
        Person(api, "ana").memories(status="all")
    )


def test_with_no_llm_its_facts_stay_unless_the_flag_is_given(api, reprocess):
    cy = Person(api, "cy")
    assert reprocess("--user", "cy")["facts_kept"] == 1 and texts(cy.facts()) == ["Finds the weather odd lately."]
    reprocess("--user", "cy", "--drop-llm-facts")
    assert not with_word("Finds", cy.facts())


def test_a_mistaken_request_is_refused(stack, api, capsys):
    refused(api.post("/v1/reprocess", json={"user_id": "nobody"}), 404)
    refused(api.post("/v1/reprocess", json={"user": "ana"}), 422, "user")
    assert "--all" in Terminal(capsys)("reprocess", "--url", stack.url, status=1).err


def test_an_llm_reads_again_without_the_facts_of_the_turns_in_hand_and_a_refusal_loses_nothing(user, capsys):
    with ScriptedLLM() as llm, start_stack(llm.env("ollama") | AT_ONCE) as stack, stack.client() as api:
        ana, run = Person(api, user), ("reprocess", "--user", user, "--url", stack.url)
        ana.say("I play the oboe.")
        llm.answer = lambda _: Reply("bad request", status=400)
        assert "1 message" in Terminal(capsys)(*run, status=1).err
        assert texts(ana.facts()) == ["Said: I play the oboe."]
        llm.reset()
        llm.answer = lambda _: facts(fact("I play the oboe.", "Plays the oboe."))
        Terminal(capsys)(*run)
        assert texts(ana.facts()) == ["Plays the oboe."]
        assert llm.requests and "Said:" not in str([request.material for request in llm.requests])
