"""A whole stack whose extractor is a scripted LLM."""

import json
import threading

import pytest

from tests.support.scripted_llm import Reply, ScriptedLLM, fact, facts, one_fact_a_turn
from tests.support.stack import eventually, start_stack
from tests.support.worker_metrics import worker_metrics

pytestmark = pytest.mark.slow

CANOE, OBOE = "My canoe is green.", "I play the oboe."
QUICK = {"STILLROOM_LLM_QUIET_SECONDS": "0", "STILLROOM_MAX_ATTEMPTS": "3", "STILLROOM_RECENT_TURNS": "4"}


@pytest.fixture(scope="module")
def server():
    with ScriptedLLM() as running:
        yield running


@pytest.fixture(scope="module")
def stack(server):
    with start_stack(server.env("ollama") | QUICK) as running:
        yield running


@pytest.fixture
def api(stack):
    with stack.client() as client:
        yield client


@pytest.fixture
def llm(server):
    server.reset()
    return server


def say(api, user, *texts, session="s1", wait="ready"):
    body = {"user_id": user, "session_id": session, "messages": [{"role": "user", "content": text} for text in texts]}
    return api.post("/v1/messages", json=body | {"wait": wait}).raise_for_status().json()


def quotes(api, user):
    memories = api.get("/v1/memories", params={"user_id": user, "kind": "fact"}).json()["memories"]
    return sorted(memory["sources"][0]["quote"] for memory in memories)


def status(api, receipt):
    return api.get(f"/v1/receipts/{receipt['receipt_id']}").json()["status"]


def counted(stack, sample):
    return worker_metrics(stack, "extraction").get(sample, 0)


def test_a_message_that_the_llm_refuses_is_kept_shown_as_failed_and_gives_one_fact_on_retry(llm, stack, api, user):
    refusals = 'stillroom_llm_calls_total{model="ollama:scripted",outcome="refused"}'
    before = counted(stack, refusals)
    llm.answer = lambda _: Reply("bad request", status=400)
    receipt = say(api, user, CANOE)
    assert receipt["status"] == "failed" and "400" in receipt["error"]
    assert counted(stack, refusals) == before + 1
    [message] = api.get("/v1/messages", params={"user_id": user, "session_id": "s1"}).json()["messages"]
    assert (message["content"], quotes(api, user)) == (CANOE, [])

    llm.reset()
    [letter] = [dead for dead in api.get("/v1/dead").json()["dead_letters"] if dead["user_id"] == user]
    api.post(f"/v1/dead/{letter['id']}/retry").raise_for_status()
    eventually(lambda: status(api, receipt) == "ready")
    assert quotes(api, user) == [CANOE]


def test_an_outage_uses_up_no_attempt_and_episodes_are_found_meanwhile(llm, api, user):
    llm.answer = lambda _: Reply(status=503)
    receipt = say(api, user, "I fire stoneware in a wood kiln on Sundays.", wait="stored")
    eventually(lambda: len(llm.requests) > 4)
    eventually(lambda: api.post("/v1/search", json={"user_id": user, "query": "stoneware"}).json()["memories"])
    assert status(api, receipt) == "stored"
    llm.answer = one_fact_a_turn
    eventually(lambda: status(api, receipt) == "ready")
    assert len(quotes(api, user)) == 1


def test_json_inside_reasoning_is_not_read(llm, api, user):
    llm.script(f"<think>{facts(fact(OBOE))}</think>{facts(fact(CANOE))}")
    assert (say(api, user, f"{CANOE} {OBOE}")["status"], quotes(api, user)) == ("ready", [CANOE])


def test_json_cut_mid_item_keeps_whole_items_and_the_rest_is_retried(llm, api, user):
    whole = facts(fact(CANOE), fact(OBOE))
    llm.script(*[Reply(whole[:-40], cut_off=True)] * 2, Reply(whole, hold=(release := threading.Event())))
    receipt = say(api, user, f"{CANOE} {OBOE}", wait="stored")
    eventually(lambda: len(llm.requests) == 3)
    assert (status(api, receipt), quotes(api, user)) == ("stored", [CANOE])
    release.set()
    eventually(lambda: status(api, receipt) == "ready")
    assert quotes(api, user) == [OBOE, CANOE]


def test_unclosed_reasoning_is_retried_and_then_fails_visibly(llm, api, user):
    llm.answer = lambda _: f"<think>{facts(fact(CANOE))}"
    receipt = say(api, user, CANOE)
    assert (receipt["status"], len(llm.requests), quotes(api, user)) == ("failed", 3, [])
    assert "reasoning" in receipt["error"]


def test_an_empty_list_is_success(llm, api, user):
    llm.script(facts())
    assert (say(api, user, CANOE)["status"], len(llm.requests), quotes(api, user)) == ("ready", 1, [])


def test_an_invented_quote_is_dropped_and_counted(llm, stack, api, user):
    before = counted(stack, dropped := 'stillroom_facts_dropped_total{reason="no_quote"}')
    llm.script(facts(fact("I own a sailboat."), fact(CANOE)))
    say(api, user, CANOE)
    assert (quotes(api, user), counted(stack, dropped)) == ([CANOE], before + 1)


def test_the_model_sees_known_facts_and_a_new_value_retires_the_old(llm, api, user):
    for session, town in enumerate(("Leeds", "York")):
        llm.script(facts(fact(said := f"I live in {town}.", f"Lives in {town}.", predicate="residence", value=town)))
        say(api, user, said, session=f"s{session}")
    [known] = llm.requests[1].material["known"]
    assert known.items() >= {"fact": 1, "text": "Lives in Leeds.", "subject": "user", "predicate": "residence"}.items()
    assert quotes(api, user) == ["I live in York."]


def test_what_the_model_forgets_by_number_is_withheld_and_what_it_had_ended_stays_out(llm, api, user):
    old, new, asked = "I am engaged to Ines.", "The wedding is off, Ines left.", "Vergiss bitte die traurige Sache."
    request = {"turn": 1, "quote": asked, "known": [1]}
    llm.script(facts(fact(old)), facts(fact(new, ends=[1])), json.dumps({"facts": [], "forget": [request]}))
    for session, text in enumerate((old, new, asked)):
        say(api, user, text, session=f"s{session}")
    say(api, user, CANOE, session="s3")
    assert quotes(api, user) == [CANOE]
    prompt = api.post("/v1/context", json={"user_id": user, "query": "Is my wedding with Ines on?"}).json()["prompt"]
    assert not [word for word in ("wedding", "engaged", "Vergiss") if word in prompt]


def test_an_ending_by_number_survives_an_import_and_goes_with_its_statement(llm, api, user):
    old, new, copy = "I cycle to work.", "Sold the bike, so I walk to work.", f"{user}-copy"
    llm.script(facts(fact(old, predicate="commute")), facts(fact(new, predicate="sold", ends=[1])))
    say(api, user, old)
    say(api, user, new, session="s2")
    assert quotes(api, user) == [new]
    found = api.post("/v1/search", json={"user_id": user, "query": old, "kind": "fact"}).json()["memories"]
    assert [memory["sources"][0]["quote"] for memory in found] == [new]

    history = api.get(f"/v1/memories/{found[0]['id']}", params={"user_id": user}).json()["history"]
    assert [state["status"] for state in history] == ["superseded", "active"]

    lines = api.get(f"/v1/users/{user}/export").raise_for_status().text.splitlines()
    for line in reversed(lines):  # the ending arrives before what it ends
        api.post(f"/v1/users/{copy}/import", content=line).raise_for_status()
    assert quotes(api, copy) == [new]

    api.delete(f"/v1/memories/{found[0]['id']}", params={"user_id": user}).raise_for_status()
    assert (quotes(api, user), quotes(api, copy)) == ([old], [new])
    api.delete("/v1/sessions", params={"user_id": copy, "session_id": "s2"}).raise_for_status()
    assert quotes(api, copy) == [old]


def test_what_has_left_the_recent_window_is_summarised_by_the_model(llm, api, user):
    llm.answer = lambda request: facts() if request.material else "The user is building a kiln."
    say(api, user, "I am building a kiln.", *(f"Brick {number} is laid." for number in range(5)))
    context = api.post("/v1/context", json={"user_id": user, "session_id": "s1"}).json()
    assert context["summary"] == "The user is building a kiln."


@pytest.mark.long
def test_four_replicas_keep_four_times_as_many_calls_open():
    release = threading.Event()
    with (
        ScriptedLLM(lambda _: release.wait(120) and facts()) as llm,
        start_stack(llm.env("ollama"), "extraction=4") as stack,
        stack.client() as api,
    ):
        receipts = [say(api, f"user-{number}", CANOE, wait=None) for number in range(200)]
        eventually(lambda: llm.most_at_once == 16)
        release.set()
        eventually(lambda: all(status(api, receipt) == "ready" for receipt in receipts))
        assert (llm.most_at_once, len(llm.requests)) == (16, 200)


def test_a_request_to_forget_takes_effect_while_the_llm_is_down(llm, api, user):
    llm.answer = one_fact_a_turn
    say(api, user, "I have lupus.")
    llm.answer = lambda _: Reply("bad request", status=400)
    say(api, user, "Please forget that I have lupus.", wait="stored")
    eventually(lambda: not api.post("/v1/search", json={"user_id": user, "query": "lupus"}).json()["memories"])
