"""A bus that comes back without its last writes, or with nothing. The stack is this module's own, since it is hurt."""

import os
import shutil
import signal

import httpx
import pytest

from tests.support.inside import bus_of, drained, paused, stores_holding
from tests.support.person import Person, ok, rare_word, refused, texts, with_word
from tests.support.stack import eventually, start_stack

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stack():
    with start_stack({"STILLROOM_WAIT_SECONDS": "8", "STILLROOM_RECLAIM_SECONDS": "2"}, "gateway=2") as running:
        yield running


@pytest.fixture
def ana(stack):
    eventually(stack.is_ready)
    with stack.client(headers={"Connection": "close"}) as api:  # so that calls reach both gateways
        yield Person(api)


def copy_of_the_log(stack, folder):
    with paused(stack, "redis"):
        return shutil.copytree(stack.data / "redis", folder / "older")


def restart_bus(stack, log=None):
    os.kill(stack.info["pids"]["redis"][0], signal.SIGSTOP)
    shutil.rmtree(stack.data / "redis")
    shutil.copytree(log, stack.data / "redis") if log else (stack.data / "redis").mkdir()
    stack.kill("redis")
    eventually(stack.is_ready)


def metric(stack, service, name):
    lines = [
        line for url in stack.info["metrics"][service] for line in httpx.get(url, trust_env=False).text.splitlines()
    ]
    return [float(line.split()[-1]) for line in lines if line.startswith(name)]


def test_several_gateways_share_the_port_and_each_has_its_own_metrics(stack, ana):
    def both_have_answered():
        ana.search("bees")
        return len(metric(stack, "gateway", 'stillroom_reads_total{call="search"')) == 2

    eventually(both_have_answered)


def test_what_was_erased_stays_so_when_the_bus_forgets_the_erase(stack, ana, tmp_path):
    stored, queued = rare_word(), rare_word()
    ana.say("I play the oboe.", session_id="other")
    ana.say(f"My locker is the one marked {stored}.")
    ana.open()
    assert all(stored in ana.context("Which locker is mine?")["prompt"] for _ in range(8))
    with paused(stack, "extraction"):
        ana.say(f"My spare locker is the one marked {queued}.", wait=None)
        older = copy_of_the_log(stack, tmp_path)
    ok(ana.call("DELETE", "/v1/sessions", session_id="s1"))
    with paused(stack, "extraction", "warmup"):
        restart_bus(stack, older)
        for _ in range(12):
            prompt = ana.context("Which locker is mine?", session_id="s1")["prompt"]
            assert stored not in prompt and queued not in prompt
    eventually(lambda: drained(stack))
    assert stores_holding(stack, stored, queued) == set()
    assert "oboe" in ana.context("What do I play?")["prompt"]


def test_what_an_empty_bus_had_yet_to_index_is_found_again_and_counted(stack, ana):
    [before] = metric(stack, "embedding", "stillroom_repaired_total")
    ana.say("I play the oboe.")
    with paused(stack, "embedding"):
        with bus_of(stack) as bus:
            bus.client_kill_filter(_type="normal")  # or a paused worker's open read would still be handed the job
            ana.say("I keep bees on the roof.", wait="stored")
            eventually(lambda: bus.xlen("stillroom:embed") == 2)
        users = ok(ana.api.get("/v1/users"))
        restart_bus(stack)
    eventually(lambda: with_word("bees", ana.search("bees", route="recall")["memories"]))
    eventually(lambda: metric(stack, "extraction", "stillroom_repair_due") == [0] and drained(stack))
    assert metric(stack, "embedding", "stillroom_repaired_total")[0] >= before + 2
    assert ok(ana.api.get("/v1/users")) == users, "a sweep is no activity of the users"


@pytest.mark.long
def test_an_erase_that_is_repeated_after_the_bus_lost_its_jobs_still_clears_the_index(stack, ana):
    word = rare_word()
    ana.say("I play the oboe.", session_id="other")
    ana.say(f"My locker is the one marked {word}.")
    with paused(stack, "embedding"):
        with bus_of(stack) as bus:
            bus.client_kill_filter(_type="normal")
        refused(ana.call("DELETE", "/v1/sessions", session_id="s1"), 503)
        restart_bus(stack)
    eventually(lambda: ana.call("DELETE", "/v1/sessions", session_id="s1").is_success)
    assert stores_holding(stack, word) == set() and "Plays the oboe." in texts(ana.facts())
