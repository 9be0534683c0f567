import json
import threading
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import pytest

from stillroom.erasure.tombstones import Scope, Tombstones
from stillroom.settings import Settings
from stillroom.stores.mongo import Mongo
from stillroom.stores.redis import RedisLink
from tests.support.inside import bus_of, drained, paused, stores_holding
from tests.support.person import Person, ok, rare_word, refused, texts, with_word
from tests.support.stack import eventually, start_stack


@pytest.mark.slow
def test_an_erase_leaves_nothing_with_a_warm_set_a_dead_letter_and_entries_in_flight(stack, ana):
    word, ben = rare_word(), Person(ana.api)
    ben.say("I keep bees on the roof.")
    ana.say(*(f"I own {word} crate number {n}." for n in range(260)), title=f"About {word}")
    ana.write(f"A note on {word}.")
    ana.open()
    ana.context(f"What about {word}?", session_id="s1")
    straight = {"user_id": ana.id, "session_id": "s2", "role": "user", "content": f"I sell {word}."}
    with bus_of(stack) as bus:
        bus.xadd("stillroom:messages", straight | {"role": "robot"})
        eventually(lambda: word in repr(bus.xrange("stillroom:dead")))
        assert stores_holding(stack, word) == {"redis", "cache", "mongo", "qdrant"}
        published = ana.say(*(f"I lent {word} barrel {n}." for n in range(300)), wait=None, lane="bulk")
        bus.xadd("stillroom:messages", straight)
    assert ana.erase()["messages"] >= 260
    assert stores_holding(stack, word) == stores_holding(stack, ana.id) == set()
    eventually(lambda: drained(stack))
    assert stores_holding(stack, word) == set()
    assert ana.status(published) in ("failed", "ready")
    assert ana.search(word)["memories"] == [] and ana.export() == ""
    assert with_word("bees", ben.found("bees"))
    ana.say("I have taken up fencing.")
    assert with_word("fencing", ana.found("fencing"))


@pytest.mark.parametrize("worker", ["extraction", pytest.param("embedding", marks=pytest.mark.long)])
@pytest.mark.slow
def test_a_worker_that_wakes_after_the_erase_brings_nothing_back(stack, ana, worker):
    word = rare_word()
    ana.open()
    ana.say(*(f"I own {word} crate number {n}." for n in range(400)), wait=None)
    eventually(ana.messages, every=0.005)
    with paused(stack, worker):
        ana.erase()
    ana.say("I have taken up fencing.", session_id="afresh")
    eventually(lambda: stores_holding(stack, word) == set())
    assert [session["session_id"] for session in ana.listing("sessions")] == ["afresh"]


@pytest.mark.slow
def test_a_message_published_during_an_erase_is_whole_or_gone(stack, ana):
    published, stop = [], threading.Event()

    def chatter():
        while not stop.is_set():
            published.append(ana.say(f"I own crate number {len(published)}.", wait=None))

    thread = threading.Thread(target=chatter)
    thread.start()
    eventually(lambda: len(published) > 10)
    before = len(published)
    ana.erase()
    after = len(published) + 1
    eventually(lambda: len(published) > after + 3)
    stop.set()
    thread.join()
    ana.until_ready(*published[after:])
    eventually(lambda: drained(stack))
    kept = {message["id"] for message in ana.messages()}
    assert not kept & {one["message_ids"][0] for one in published[:before]}
    assert kept >= {one["message_ids"][0] for one in published[after:]}
    assert {episode["sources"][0]["message_id"] for episode in ana.memories(kind="episode")} == kept


def test_erasing_a_session_takes_what_derives_from_it_and_reopens_what_it_closed(stack, ana):
    word = rare_word()
    ana.said_on("2026-01-01", "I live in Leeds.", session_id="kept")
    ana.said_on("2026-01-02", "I play the oboe.", session_id="kept")
    ana.say(f"I live in {word.title()} now.", "I play the oboe.", session_id="gone", title=word)
    ana.write(f"A note on {word}.", session_id="gone")
    ana.open()
    ana.context(session_id="gone", query=word)
    assert not with_word("Leeds", ana.facts())
    assert ok(ana.call("DELETE", "/v1/sessions", session_id="gone"))["messages"] == 2
    assert stores_holding(stack, word[1:]) == set()
    assert with_word("Leeds", ana.found("Where do I live?", kind="fact"))
    [oboe] = with_word("oboe", ana.facts())
    assert [source["session_id"] for source in oboe["sources"]] == ["kept"]


def test_erasing_a_message_leaves_its_neighbours_and_frees_its_id(stack, ana):
    word = rare_word()
    ana.say("I keep bees.", {"role": "user", "id": "m2", "content": f"My parrot is called {word}."})
    ana.open()
    ok(ana.call("DELETE", "/v1/messages", session_id="s1", message_id="m2"))
    assert stores_holding(stack, word) == set()
    ana.say({"role": "user", "id": "m2", "content": "I play the oboe."})
    assert texts(ana.memories(kind="episode")) == ["I keep bees.", "I play the oboe."]


def test_an_erase_with_an_argument_that_it_would_ignore_erases_nothing(ana):
    ana.say({"role": "user", "content": "I keep bees.", "id": "m1"})
    refused(ana.api.delete(ana.path, params={"session_id": "other"}), 422, "session_id", "DELETE /v1/sessions")
    refused(ana.api.delete(ana.path, params={"tenant": "shop"}), 422, "tenant", "key")
    refused(ana.api.delete(ana.path, params={"user_id": "ben"}), 422, "user_id")
    refused(ana.api.request("DELETE", ana.path, json={"session_id": "other"}), 422, "body")
    refused(ana.call("DELETE", "/v1/sessions", session_id="s1", message_id="m2"), 422, "DELETE /v1/messages")
    refused(ana.call("DELETE", "/v1/messages", session_id="s1", message_id=["m2", "m1"]), 422, "several")
    refused(ana.api.delete("/v1/tenants/nobody", params={"user_id": ana.id}), 422, "user_id")
    refused(ana.api.get(f"{ana.path}/export", params={"tenant": "shop"}), 422, "tenant")
    refused(ana.api.get("/v1/users", params={"tenant": "shop"}), 422, "tenant")
    assert ok(ana.call("DELETE", ana.path))["messages"] == 1


def test_erasing_a_tenant_takes_all_its_users_and_no_others(keyed_stack, with_key):
    word, ours, theirs = rare_word(), with_key(), with_key()
    for name in ("ana", "ben"):
        Person(ours, name).say(f"My parrot is called {word}.")
        Person(ours, name).open()
    Person(theirs, "ana").say("I keep bees.")
    refused(theirs.delete(f"/v1/tenants/{ours.key['tenant']}"), 403)
    assert ok(ours.delete(f"/v1/tenants/{ours.key['tenant']}"))["messages"] == 2
    assert stores_holding(keyed_stack, word) == set() and ok(ours.get("/v1/users"))["users"] == []
    assert Person(theirs, "ana").found("bees")


def test_an_export_imported_into_another_stack_gives_the_same(ana, operator):
    ana.said_on("2026-01-01", "I live in Leeds.", title="Home")
    ana.said_on("2026-06-01", "I live in York now.")
    ana.say("I play the oboe.", "I keep bees.\u2028Many.", session_id="s2", agent_id="a", visibility="private")
    ana.say({"role": "assistant", "content": None, "tool_calls": [{"id": "c"}], "odd": 1}, session_id="s2")
    ok(ana.call("DELETE", f"/v1/memories/{with_word('oboe', ana.facts())[0]['id']}"))
    ok(
        ana.api.patch(
            f"/v1/memories/{with_word('York', ana.facts())[0]['id']}", json={"user_id": ana.id, "text": "York."}
        )
    )
    ana.write("Cranes lift things. " * 200, key="doc", metadata={"$a": 1})
    ana.write("Cranes lift heavy things. " * 200, key="doc")
    export, twin = ana.export(), Person(operator, ana.id)
    assert all(json.loads(line) for line in export.splitlines())

    assert ok(operator.post(f"{twin.path}/import", content=export))["messages"] == 5
    assert ok(operator.post(f"{twin.path}/import", content=export))["memories"] == 0

    def state(person):
        memories = [ok(person.call("GET", f"/v1/memories/{m['id']}")) for m in person.memories(status="all")]
        return person.listing("sessions"), person.messages("s1"), person.messages("s2"), memories

    assert state(twin) == state(ana) and twin.export() == export
    assert texts(twin.found("cranes in York", agent_id="a")) == texts(ana.found("cranes in York", agent_id="a"))


def test_an_import_keeps_the_answer_of_an_older_episode_and_not_its_reasoning(ana):
    answer, thought = "I keep a spare reed in the case.", "<think>I play the oboe.</think>"
    ana.say(f"I play the oboe. {answer}")
    ben = Person(ana.api)
    ok(ana.api.post(f"{ben.path}/import", content=ana.export().replace("I play the oboe. ", thought)))
    assert answer in texts(ben.memories())
    assert "oboe" not in str(ben.memories())


def test_an_import_under_another_user_touches_nothing_of_the_first(ana):
    ana.say("I play the oboe.")
    ana.write("A note.", key="k")
    before, ben = ana.memories(), Person(ana.api)
    ok(ana.api.post(f"{ben.path}/import", content=ana.export()))
    assert texts(ben.memories()) == texts(before)
    ben.erase()
    assert ana.memories() == before


@pytest.mark.parametrize(
    ("true", "false", "cause"),
    [
        ('"content":"I play the oboe."', '"content":"Hello."', "quote"),
        ('"quote":"I play the oboe."', '"quote":""', "quote"),
        ('"visibility":"shared"', '"visibility":"private"', "agent_id"),
    ],
)
def test_an_import_with_a_false_line_is_refused_whole(ana, true, false, cause):
    ana.say("I play the oboe.")
    ben, forged = Person(ana.api), ana.export().replace(true, false)
    refused(ana.api.post(f"{ben.path}/import", content=forged), 422, "Line 2", cause)
    assert ben.listing("sessions") == []


@pytest.mark.long
def test_messages_past_their_lifetime_go_with_their_memories():
    with start_stack({"STILLROOM_MESSAGE_TTL_DAYS": str(4 / 86_400)}) as stack, stack.client() as api:
        ana, word = Person(api), rare_word()
        ana.write("A written note stays.")
        ana.open()
        ana.say(f"My parrot is called {word}.")
        assert ana.facts()
        eventually(lambda: stores_holding(stack, word) == set())
        assert texts(ana.found("parrot")) == ["A written note stays."]


def test_a_message_published_when_the_first_of_two_erases_answers_is_never_lost_silently(ana):
    for _ in range(8):
        ana.say(*(f"Note {n} on the hives." for n in range(10)))
        with ThreadPoolExecutor(2) as pool:
            wait([pool.submit(ana.erase), pool.submit(ana.erase)], return_when=FIRST_COMPLETED)
            published = ana.say("I keep bees.", wait=None)
        status = eventually(lambda published=published: {ana.status(published)} & {"ready", "failed"})
        # It fails only if the second erase had not begun, and so came after it.
        assert [each["content"] for each in ana.messages()] == ["I keep bees."] * (status == {"ready"})


async def test_a_new_message_waits_for_every_erase_that_is_running(stack, ana):
    bus, scope = RedisLink(stack.info["redis"], "bus"), Scope("default", ana.id)
    async with Tombstones(bus, Mongo(Settings(mongo_url=stack.info["mongo"]))).erasing(scope):
        ana.erase()
        published = ana.say("I keep bees.", wait=None)
        other = Person(ana.api)
        other.say("Said later, and done by now.")
        assert ana.status(published) == "queued"
    await bus.close()
    ana.until_ready(published)
    assert with_word("bees", ana.found("bees"))
