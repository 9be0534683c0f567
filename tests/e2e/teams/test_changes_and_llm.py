"""The change feed, its webhook, and what needs an LLM. They share a stack, whose workers are killed."""

import hashlib
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.e2e.conftest import forbid_collection_scans
from tests.support.inside import drained, stores_holding
from tests.support.person import Person, ok, rare_word, refused, texts
from tests.support.receiver import SECRET, Receiver
from tests.support.scripted_llm import ScriptedLLM, fact, facts
from tests.support.stack import eventually, start_stack

pytestmark = pytest.mark.slow


def homes(request):
    """Each turn names a town, which replaces the one before."""
    if request.material is None:
        return "Noted."
    said = ((turn["turn"], turn["text"]) for turn in request.new_turns if "live in" in turn["text"])
    where = {"predicate": "residence", "exclusive": True}
    return facts(*(fact(text, text, n, value=text.split()[-1], **where) for n, text in said))


@pytest.fixture(scope="module")
def servers():
    with ScriptedLLM() as llm, Receiver() as receiver:
        yield llm, receiver


@pytest.fixture(scope="module")
def stack(servers):
    llm, receiver = servers
    env = {"STILLROOM_WEBHOOK_URL": receiver.url, "STILLROOM_WEBHOOK_SECRET": SECRET}
    env |= {"STILLROOM_LLM_QUIET_SECONDS": "0", "STILLROOM_RECLAIM_SECONDS": "1"}
    with start_stack(llm.env("ollama") | env, scale="embedding=2") as running:
        forbid_collection_scans(running)
        yield running


@pytest.fixture
def api(stack):
    with stack.client() as client:
        yield client
        client.put("/v1/policy", json={})


@pytest.fixture(autouse=True)
def llm(servers):
    servers[0].reset()
    servers[0].answer = homes
    return servers[0]


@pytest.fixture
def receiver(servers):
    yield servers[1]
    servers[1].refuses = lambda event: False


def feed(api, **params):
    return ok(api.get("/v1/changes", params={"limit": 1000} | params))


def of_user(events, person):
    return [event for event in events if event["data"]["user_id"] == person.id]


def test_each_change_to_a_memory_is_one_event_with_no_text(api, ana):
    start = feed(api, cursor="now")["next_cursor"]
    for town in ("Leeds", "York"):
        ana.say(f"I live in {town}")
    leeds, york = (one["id"] for one in ana.facts(status="all"))
    ok(api.patch(f"/v1/memories/{york}", json={"user_id": ana.id, "importance": 0.9}))
    ok(ana.call("DELETE", f"/v1/memories/{york}"))
    page = feed(api, user_id=ana.id)
    by_memory = {i: [one["type"] for one in page["changes"] if one["memory_id"] == i] for i in (leeds, york)}
    assert by_memory == {leeds: ["added", "ended", "added"], york: ["added", "revised", "removed"]}
    assert "York" not in str(page) and page["changes"] == feed(api, cursor=start)["changes"]
    assert feed(api, cursor=page["next_cursor"]) == {
        "changes": [],
        "next_cursor": page["next_cursor"],
        "has_more": False,
    }
    for cursor in ("yesterday", "999999999999-0001"):
        refused(api.get("/v1/changes", params={"cursor": cursor}), 422, "cursor")


def test_a_consumer_that_stops_and_resumes_while_workers_die_ends_with_the_active_memories(stack, api):
    people, space, held = [Person(api) for _ in range(3)], rare_word(), {}
    cursor = feed(api, cursor="now")["next_cursor"]

    def consume(limit):
        nonlocal cursor
        page = feed(api, cursor=cursor, limit=limit)
        for change in page["changes"]:
            assert change["cursor"] > cursor
            cursor, memory_id = change["cursor"], change["memory_id"]
            if change["type"] == "erased":
                gone = [
                    i for i, user in held.items() if hashlib.sha256(user.encode()).hexdigest() == change["user_digest"]
                ]
                list(map(held.pop, gone))
            elif change["type"] in ("added", "revised"):
                assert (memory_id in held) == (change["type"] == "revised")
                held[memory_id] = change["user_id"]
            else:
                held.pop(memory_id, None)
        return page["has_more"]

    def live(person):
        chance = random.Random(people.index(person))
        for step in range(14):
            where = chance.choice([None, space])
            person.say(f"I live in Town{chance.randrange(4)}", space=where, wait=None)
            note = person.write(f"Shelf {step} is full.", key=f"{person.id} {step % 3}", space=where)
            if step % 4 == 3:
                ok(person.call("DELETE", f"/v1/memories/{note['id']}", **{"space": where} if where else {}))
            if (step, person) == (8, people[0]):
                person.erase()

    with ThreadPoolExecutor() as pool:
        lives = [pool.submit(live, person) for person in people]
        for part in ("embedding", "extraction", "embedding"):
            eventually(lambda: consume(7) or all(one.done() for one in lives))
            stack.kill(part)
        for one in lives:
            one.result()
    eventually(lambda: drained(stack))
    while consume(7):
        pass
    active = [one for person in people for where in ({}, {"space": space}) for one in person.memories(**where)]
    assert len(held) > 20 and held.keys() == {one["id"] for one in active}


def test_the_webhook_is_signed_and_an_event_that_fails_holds_up_no_other(api, receiver, ana):
    receiver.refuses = lambda event: not of_user(receiver.refused, ana)[2:] and event["type"] == "memory.added"
    note = ana.write("The kiln is in the shed.")
    eventually(lambda: of_user(receiver.refused, ana))
    ok(ana.call("DELETE", f"/v1/memories/{note['id']}"))
    eventually(lambda: len(of_user(receiver.taken, ana)) == 2)
    removed, added = of_user(receiver.taken, ana)
    assert (removed["type"], added["type"]) == ("memory.removed", "memory.added")
    assert {event["id"] for event in of_user(receiver.refused, ana)} == {added["id"]} != {removed["id"]}
    assert [added["data"], removed["data"]] == [c | {"tenant": "default"} for c in feed(api, user_id=ana.id)["changes"]]


def test_an_erase_purges_events_and_waiting_webhooks_and_leaves_one(stack, api, receiver, ana, space):
    receiver.refuses = lambda event: event["data"]["user_id"] == ana.id
    notes = [ana.write("The kiln is in the shed.", space=where)["id"] for where in (None, space)]
    eventually(lambda: of_user(receiver.refused, ana))
    ana.erase()
    ana.erase()
    receiver.refuses, digest = lambda event: False, hashlib.sha256(ana.id.encode()).hexdigest()
    for whose in ({"user_id": ana.id}, {"space": space}):
        assert [(one["type"], one["user_digest"]) for one in feed(api, **whose)["changes"]] == [("erased", digest)]
    assert not stores_holding(stack, ana.id, notes[0]) and notes[1] not in str(feed(api))
    eventually(lambda: digest in str(receiver.taken))
    assert not of_user(receiver.taken, ana)


def step(answer=None, cites=(), search=()):
    return json.dumps({"search": search, "answer": answer, "cites": cites})


def test_the_feed_ends_a_memory_that_an_erased_member_wrote_over(api, ana, ben, space):
    first = ana.write("The account's owner is Ana.", space=space, key="owner")
    ben.write("The account's owner is Ben.", space=space, key="owner")
    assert [event["type"] for event in feed(api, space=space)["changes"]] == ["added", "removed", "added"]
    ben.erase()
    events = [(event["type"], event["memory_id"]) for event in feed(api, space=space)["changes"]]
    assert events == [("added", first["id"]), ("removed", first["id"]), ("erased", None)]


def test_asking_shows_the_model_which_word_is_the_later(llm, ana, ben, space):
    ben.say("we upgraded to Enterprise", space=space)
    ana.say({"role": "user", "content": "we're on the Business plan", "created_at": "2025-01-01"}, space=space)
    llm.answer = lambda _: step()
    ok(ana.post("/v1/ask", query="Which plan are we on?", spaces=[space]))
    old, new = json.loads(llm.requests[-1].prompt)["memories"]
    assert "Business" in old["text"] and "later" not in old["said"] and "later" in new["said"]


def test_asking_searches_on_and_cites_only_memories_that_exist(llm, ana, ben, space):
    ana.write("My sister is married to Teodor.")
    glaze = ben.write("Celadon glaze cracks below zero.", space=space)

    def answer(request):
        memories = json.loads(request.prompt)["memories"]
        found = [one["n"] for one in memories if "Celadon" in one["text"]]
        return step("Not in winter.", [*found, 99]) if found else step(search=["celadon glaze"])

    llm.answer = answer
    reply = ok(ana.post("/v1/ask", query="Who is my sister married to?", spaces=[space]))
    assert (reply["answered"], reply["answer"], reply["searches"]) == (True, "Not in winter.", ["celadon glaze"])
    assert [one["id"] for one in reply["citations"]] == [glaze["id"]]


@pytest.mark.parametrize("reply", [step(), step("Paris."), step("Paris.", [7]), None])
def test_asking_says_so_when_memory_has_no_answer(llm, ana, reply):
    llm.answer = lambda request: reply or step(search=[rare_word()])
    found = ok(ana.post("/v1/ask", question="Where was I born?"))
    assert (found["answered"], found["citations"]) == (False, []) and "no answer" in found["answer"]
    assert len(llm.requests) == (1 if reply else 4)


def test_a_model_that_writes_no_json_is_an_error_and_not_an_empty_memory(llm, ana):
    refused(ana.post("/v1/ask", query="Where was I born?"), 502, "JSON")


def test_the_extractor_gets_the_guidance_and_types_and_never_a_barred_topic(api, llm, ana):
    types = [{"name": "ticket", "description": "a support ticket"}]
    ok(api.put("/v1/policy", json={"guidance": "Keep ticket numbers.", "types": types, "never_remember": ["health"]}))
    llm.answer = lambda request: facts(fact("Ticket 4411 is open.", "Ticket 4411 is open.", type="ticket"))
    ana.say("Ticket 4411 is open. I have type 2 diabetes.")
    [request] = llm.requests
    assert "Keep ticket numbers." in request.body["messages"][0]["content"] and b"diabetes" not in request.data
    assert "ticket" in request.body["format"]["properties"]["facts"]["items"]["properties"]["type"]["enum"]
    assert texts(ana.facts(type="ticket")) == ["Ticket 4411 is open."]


def test_an_llm_fills_a_field_only_with_words_of_a_quote(api, llm, ana):
    ok(
        api.put(
            "/v1/policy", json={"profile_fields": [{"name": "town", "description": "where they live"}, {"name": "age"}]}
        )
    )
    ana.say("I live in Leeds")
    filled = [{"name": "town", "statement": 1, "value": "Leeds"}, {"name": "age", "statement": 1, "value": "41"}]
    llm.script(json.dumps({"fields": filled}))
    for _ in ("asked", "kept"):
        town, age = ok(ana.call("GET", "/v1/profile"))["fields"]
        assert (town["value"], town["statement"]["source"]["quote"], age["value"]) == ("Leeds", "I live in Leeds", None)
    ana.say("I live in York")
    profile = ok(ana.call("GET", "/v1/profile"))
    assert (profile["fields"][0]["value"], profile["degraded"]) == ("I live in York", ["llm"])
