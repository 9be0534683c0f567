"""Stores that hang, fill up or die. The stack is this module's own, since it is hurt."""

import pytest
import redis

from tests.support.inside import bus_of, paused
from tests.support.person import Person, ok, refused, with_word
from tests.support.stack import eventually, start_stack

pytestmark = pytest.mark.slow

QUESTION = "What do I keep on the roof?"


@pytest.fixture(scope="module")
def stack():
    with start_stack({"STILLROOM_MAX_BACKLOG": "50", "STILLROOM_GATEWAY_MEMORY_MB": "1"}) as running:
        yield running


@pytest.fixture
def ana(stack):
    eventually(stack.is_ready)
    with stack.client() as api:
        person = Person(api)
        person.say("I keep bees on the roof.")
        yield person


def test_with_qdrant_down_context_answers_from_what_is_left_and_says_so(stack, ana):
    ben = Person(ana.api)
    ben.say("I keep pigeons on the roof.")
    ben.open()
    with paused(stack, "qdrant"):
        refused(ana.api.get("/readyz"), 503, "qdrant")
        cold, warm = ana.context(QUESTION), ben.context(QUESTION)
        published = ana.say("I play the oboe.", wait="stored")
        assert not ok(ana.api.get("/v1/status"))["healthy"]
    assert "bees" in cold["prompt"] and cold["degraded"] == ["qdrant"] and "degraded" in cold["reason"]
    assert "pigeons" in warm["prompt"] and (warm["route"], warm["degraded"]) == ("warm", ["qdrant"])
    ana.until_ready(published)


def test_a_lost_cache_means_recall_and_never_a_stale_answer(stack, ana):
    ana.open()
    with paused(stack, "cache"):
        ana.say("I keep a telescope on the roof.")
        context = ana.context(QUESTION)
    assert "telescope" in context["prompt"] and (context["route"], context["degraded"]) == ("recall", ["cache"])
    stack.kill("cache")
    context = eventually(lambda: (found := ana.context(QUESTION))["route"] == "warm" and found)
    assert "telescope" in context["prompt"]


@pytest.mark.long
def test_with_nothing_to_answer_from_a_read_fails_rather_than_finding_nothing(stack, ana):
    with paused(stack, "qdrant", "mongo"):
        ana.api.get("/readyz")
        refused(ana.post("/v1/search", query=QUESTION), 503, "qdrant")


@pytest.mark.long
def test_with_the_bus_down_a_write_is_refused_and_reads_go_on(stack, ana):
    with paused(stack, "redis"):
        refused(ana.post("/v1/messages", session_id="s2", messages=[{"role": "user", "content": "x"}]), 503, "bus")
        context = ana.context(QUESTION)
    assert "bees" in context["prompt"] and "bus" in context["degraded"]


def test_a_full_bus_refuses_writes_and_still_erases(stack, ana):
    with bus_of(stack) as bus:
        bus.config_set("maxmemory", 1)
        try:
            body = {"session_id": "s2", "messages": [{"role": "user", "content": "x"}]}
            refused(ana.post("/v1/messages", **body), 503, "full")
            with pytest.raises(redis.OutOfMemoryError):
                bus.set("probe", 1)
            assert ana.erase()["messages"] == 1
        finally:
            bus.config_set("maxmemory", 0)


def test_past_the_backlog_limit_a_lane_answers_429_and_the_other_lane_does_not(stack, ana):
    lines = [f"Crate number {n} is on the quay." for n in range(60)]
    with paused(stack, "extraction"):
        accepted = [ana.say(*lines, lane="bulk", session_id="import", wait=None)]
        response = ana.post(
            "/v1/messages", session_id="import", lane="bulk", messages=[{"role": "user", "content": "x"}]
        )
        accepted.append(ana.say("I play the oboe.", wait=None))
    refused(response, 429, "backlog")
    assert int(response.headers["Retry-After"]) > 0
    ana.until_ready(*accepted)
    assert len(ana.messages("import")) == 60


def test_a_bus_that_lost_its_groups_is_read_again(stack, ana):
    ana.open()
    with bus_of(stack) as bus:
        bus.flushall()
    ana.say("I play the oboe.")
    assert with_word("oboe", ana.search("oboe")["memories"])


def test_the_gateway_holds_no_more_warm_sets_than_its_memory_allows(ana):
    people = [Person(ana.api) for _ in range(6)]
    for person in people:
        person.say(*(f"Crate number {n} is on the quay." for n in range(45)))
        assert person.open()["warmed"] >= 45
    [line] = [line for line in ana.api.get("/metrics").text.splitlines() if line.startswith("stillroom_warm_bytes")]
    assert 2**18 < float(line.split()[1]) <= 2**20
    assert [person.search("crate")["route"] for person in people] == ["warm"] * 6


# Last, since it leaves the stack locked.
def test_a_gateway_with_no_keys_turns_web_pages_away_until_its_first_key_locks_it(stack, ana):
    for header in ({"Host": "evil.example"}, {"Origin": "http://evil.example"}, {"Origin": "http://localhost:1"}):
        refused(ana.api.get("/v1/users", headers=header), 403, next(iter(header)))
    ok(ana.api.get("/v1/users", headers={"Origin": stack.url, "Authorization": "Bearer ignored"}))
    refused(ana.api.post("/v1/keys", json={"scope": "write"}), 409, "admin")
    key = ok(ana.api.post("/v1/keys", json={"scope": "admin"}), 201)
    refused(ana.api.get("/v1/users"), 401)
    ok(ana.api.get("/readyz"))
    ok(ana.api.delete(f"/v1/keys/{key['id']}", headers={"Authorization": f"Bearer {key['key']}"}))
    stack.kill("gateway")
    eventually(stack.is_ready)
    refused(ana.api.get("/v1/users"), 401)
