import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.inside import bus_of, paused
from tests.support.person import Person, ok, rare_word, refused, texts, with_word
from tests.support.stack import eventually


def test_one_message_and_then_silence_becomes_a_searchable_fact(ana):
    ana.until_ready(ana.say("I keep bees on the roof.", wait=None))
    [fact] = ana.found("bees", kind="fact")
    assert fact["sources"][0]["quote"] in "I keep bees on the roof."


def test_parallel_writes_through_two_workers_make_one_fact(operator):
    ana = Person(operator)
    message = {"role": "user", "content": "My canoe is green."}
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda _: ana.say(message | {"id": "same"}), range(20)))
        assert len(ana.messages()) == len(ana.facts()) == 1
        list(pool.map(lambda n: ana.say(message | {"id": f"m{n}"}, session_id="s2"), range(20)))
    assert len(ana.messages("s2")) == 20
    [fact] = ana.facts(status="all")
    assert fact["status"] == "active" and len(fact["sources"]) > 1


def test_the_first_write_of_an_id_wins_before_and_after_it_is_stored(stack, ana):
    first, second = ({"role": "user", "id": "m1", "content": f"My boat is {colour}."} for colour in ("red", "blue"))
    with paused(stack, "extraction"):
        published = [ana.say(first, wait=None), ana.say(second, wait=None)]
    ana.until_ready(*published)
    ana.say(second)
    assert [message["content"] for message in ana.messages()] == ["My boat is red."]
    assert not with_word("blue", ana.memories())


def test_an_accepted_message_is_recent_before_any_worker_has_seen_it(stack, ana):
    ana.say("This one is stored.")
    with paused(stack, "extraction"):
        published = ana.say("This one is only on the bus.", wait=None)
        context = ana.context(session_id="s1")
        assert ana.status(published) == "queued"
    assert [turn["content"] for turn in context["recent"]] == ["This one is stored.", "This one is only on the bus."]
    assert "only on the bus" in context["prompt"]


def test_every_accepted_message_is_recent_while_workers_race_the_read(ana):
    for number in range(40):
        [message_id] = ana.say(f"Turn number {number}.", wait=None)["message_ids"]
        ids = [turn["id"] for turn in ana.context("ok", session_id="s1")["recent"]]
        assert ids[-1] == message_id and len(ids) == len(set(ids)) == min(number + 1, 12)


def test_content_parts_and_tool_turns_are_stored_and_only_text_is_remembered(ana):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgoAAAANSUhEUg"}}
    call = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    sent = [
        {"role": "system", "content": "I am a helpful system that loves zeppelins."},
        {"role": "user", "content": [{"type": "text", "text": "I restore old harmoniums."}, image]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "I measured a hailstorm over the estuary."},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c2", "content": "I own a glacier."}]},
        {"role": "user", "content": "I hide truffles in the shed.", "remember": False, "refusal": {"a": 1}},
    ]
    ana.say(*sent)
    assert [{name: stored[name] for name in one} for one, stored in zip(sent, ana.messages(), strict=True)] == sent
    memories = ana.memories()
    assert memories and with_word("harmonium", memories) == memories
    assert "base64" not in json.dumps(memories) + ana.context("harmoniums", session_id="s1")["prompt"]


@pytest.mark.parametrize("odd", ["a/b", "a:b", "*", "two words", "nul\0byte", "line\n", "{slot}", "$ne", "陶" * 256])
def test_odd_ids_and_metadata_are_stored_faithfully(api, odd):
    ana, metadata = Person(api, odd), {"$where": 1, "a.b": {"$gt": None}, odd: [2**70, 0.1]}
    ana.say({"role": "user", "id": odd, "content": f"I collect barometers {odd}", "metadata": metadata}, session_id=odd)
    [message] = ana.messages(odd)
    assert (message["id"], message["content"], message["metadata"]) == (odd, f"I collect barometers {odd}", metadata)
    assert ana.found("barometers", metadata={"a.b": {"$gt": None}})
    assert not ana.found("barometers", metadata={"a.b": {"$gt": 0}})
    assert "barometers" in ana.export()
    assert ana.erase()["messages"] == 1


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        ("2026-03-01T09:00:00+09:00", "2026-03-01T09:00:00+09:00"),
        ("2026-03-01 09:00:00", "2026-03-01T09:00:00Z"),
        ("2026-03-01", "2026-03-01T00:00:00Z"),
        (1772355600, "2026-03-01T09:00:00Z"),
        (1772355600000, "2026-03-01T09:00:00Z"),
        ("1772355600.5", "2026-03-01T09:00:00.500000Z"),
    ],
)
def test_times_as_people_send_them_are_read(ana, sent, read):
    ana.say({"role": "user", "content": "ok", "created_at": sent}, wait="stored")
    assert ana.messages()[0]["created_at"] == read


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"role": "robot"}, ["role"]),
        ({"content": "x" * (2**20 + 1)}, ["1 MiB"]),
        ({"content": "\ud800"}, ["surrogate"]),
        ({"id": "x" * 257}, ["id", "256"]),
        ({"metadata": {"a": "x" * 2**14}}, ["metadata", "16 KiB"]),
        ({"metadata": nested(9)}, ["metadata", "8 levels"]),
        ({"metadata": {"a": float("nan")}}, ["NaN"]),
        ({"created_at": "03/01/2026"}, ["created_at", "ISO 8601"]),
        ({"created_at": 20260301}, ["created_at"]),
    ],
    ids=lambda value: str(value)[:24].encode(errors="replace").decode(),
)
def test_a_bad_message_is_refused_by_name_with_its_whole_batch(ana, fields, words):
    messages = [{"role": "user", "content": "fine"}, {"role": "user", "content": "fine"} | fields]
    body = json.dumps({"user_id": ana.id, "session_id": "s1", "messages": messages})
    refused(ana.api.post("/v1/messages", content=body), 422, "messages.1", *words)
    assert ana.context("ok", session_id="s1")["recent"] == []


def test_the_limits_of_a_request_hold_also_for_chunked_bodies(ana):
    many = [{"role": "user", "content": "x"}] * 1001
    refused(ana.post("/v1/messages", session_id="s1", messages=many), 422, "1000")
    refused(ana.api.post("/v1/messages", content=b" " * (2**24 + 1)), 413, "16 MiB")
    refused(ana.api.post("/v1/messages", content=iter([b" " * 2**20] * 17)), 413, "16 MiB")
    refused(ana.api.post("/v1/messages", content=b'{"user_id": '), 422, "not JSON")
    refused(ana.api.post("/v1/messages", content=b"[" * 100_000), 400)
    refused(ana.call("GET", "/v1/sessions", limit=1001), 422, "limit", "1000")
    refused(ana.call("GET", "/v1/sessions", cursor="nonsense"), 422, "cursor")


def test_a_long_turn_is_found_by_its_last_passage(ana):
    word, filler = rare_word(), "".join(f"Step {n} sets the flange torque to {n} newton metres. " for n in range(500))
    ana.say({"role": "assistant", "content": f"{filler}The gasket is called {word}."})
    assert word in ana.search(f"gasket {word}")["memories"][0]["text"]


def test_sessions_and_messages_page_in_order(ana):
    for number in range(3):
        ana.say(*(f"Line {n}" for n in range(5)), session_id=f"s{number}", title=f"Title {number}", wait="stored")
    assert [session["title"] for session in ana.listing("sessions", limit=2)] == ["Title 2", "Title 1", "Title 0"]
    assert [message["content"] for message in ana.messages("s1", limit=2)] == [f"Line {n}" for n in range(5)]


def test_entries_that_are_not_valid_become_dead_letters_and_hold_up_nothing(stack, ana):
    good = {"user_id": ana.id, "session_id": "s1", "role": "user", "content": "I whittle spoons.", "data": "x"}
    faults = {"UTF-8": {"content": b"\xff\xfe"}, "role": {"role": "robot"}, "1 MiB": {"content": "x" * (2**20 + 1)}}
    with bus_of(stack) as bus, bus.pipeline() as together:
        for fields in (*faults.values(), {}):
            together.xadd("stillroom:messages", good | fields)
        together.execute()
    eventually(ana.facts)
    letters = [one for one in ok(ana.api.get("/v1/dead?limit=1000"))["dead_letters"] if one["user_id"] == ana.id]
    assert all(word in letter["reason"] for word, letter in zip(faults, letters, strict=True))
    path = f"/v1/dead/{letters[1]['id']}"
    assert ok(ana.api.get(path))["fields"]["role"] == "robot"
    ok(ana.api.delete(path))
    refused(ana.api.post(f"{path}/retry"), 404)
    assert texts(ana.memories(kind="episode")) == ["I whittle spoons."]
    ana.erase()


def test_one_request_id_follows_a_message_through_logs_that_hold_no_text(stack, ana):
    request_id, word = uuid.uuid4().hex, rare_word()
    ana.open()
    ana.api.headers["X-Request-ID"] = request_id
    try:
        ana.say(f"My parrot is called {word}.")
    finally:
        del ana.api.headers["X-Request-ID"]
    ana.search(word)
    for part in ("gateway", "extraction", "embedding", "warmup"):
        eventually(lambda part=part: request_id in stack.logs(part))
    assert word not in stack.logs() + ana.api.get("/metrics").text


def test_null_stands_for_a_field_that_is_left_out(ana):
    ana.say({"role": "user", "content": "I keep bees.", "remember": None, "id": None}, lane=None)
    assert ana.search("bees", limit=None, route=None)["memories"]
    assert "bees" in ana.context("bees", max_tokens=None)["prompt"]
    refused(ana.post("/v1/search", query=None), 422, "query")


def test_the_last_turns_of_a_large_batch_are_recent_while_it_is_on_the_bus(stack, ana):
    lines = [f"ok {number}" for number in range(200)]
    with paused(stack, "extraction"):
        ana.say(*({"role": "tool", "id": uuid.uuid4().hex, "content": line} for line in lines[:100]), wait=None)
        ana.say(*({"role": "user", "id": uuid.uuid4().hex, "content": line} for line in lines[100:]), wait=None)
        context = ana.context("ok", session_id="s1")
    assert [turn["content"] for turn in context["recent"]] == lines[-12:]


def test_turns_that_the_gateway_holds_follow_writes_that_pass_it_by_and_erases(stack, ana):
    def recent():
        return [turn["content"] for turn in ana.context("ok", session_id="s1")["recent"]]

    ana.say({"role": "user", "id": "m1", "content": "One."})
    assert recent() == recent() == recent() == ["One."]
    with bus_of(stack) as bus:
        bus.xadd("stillroom:messages", {"user_id": ana.id, "session_id": "s1", "role": "user", "content": "Two."})
    eventually(lambda: recent() == ["One.", "Two."])
    ana.say({"role": "user", "id": "m1", "content": "Another one."}, "Three.")
    assert recent() == ["One.", "Two.", "Three."]
    ok(ana.call("DELETE", "/v1/messages", session_id="s1", message_id="m1"))
    assert recent() == recent() == recent() == ["Two.", "Three."]
    ana.erase()
    assert recent() == []


def test_a_user_is_found_by_a_part_of_their_id_typed_without_accents(api):
    word = rare_word()
    Person(api, f"Zoë.Ångström.{word}").say("hello")

    def found(part):
        return [one["user_id"] for one in ok(api.get("/v1/users", params={"contains": part}))["users"]]

    assert found(f"zoe.angstrom.{word}") == found(f"ZOË.ångstrom.{word}") == [f"Zoë.Ångström.{word}"]
    assert found(f"zo..angstrom.{word}") == found("o" * 256) == found("\0]") == []
