"""The intents that choose a large user's warm set."""

import threading

import pytest

from stillroom.errors import SetupError
from stillroom_warmup.intents import configured_planner, intents
from tests.support.scripted_llm import Reply, ScriptedLLM

SESSION = ("Kiln plans", "User: We chose soft bricks.", ["How thick should the walls be?", "ok", "And the chimney?"])
PLAIN = ["Kiln plans", "And the chimney?", "How thick should the walls be?", "User: We chose soft bricks."]


@pytest.fixture
def llm(monkeypatch):
    with ScriptedLLM() as server:
        for name, value in (server.env("ollama") | {"STILLROOM_PLANNER": "llm"}).items():
            monkeypatch.setenv(name, value)
        configured_planner.cache_clear()
        yield server
    configured_planner.cache_clear()


async def test_the_default_planner_asks_no_model_although_one_is_set(llm, monkeypatch):
    monkeypatch.delenv("STILLROOM_PLANNER")
    assert (await intents(*SESSION), llm.requests) == (PLAIN, [])


async def test_the_llm_planner_adds_to_the_default_intents(llm):
    llm.script('{"queries": ["brick supplier", 7, "Kiln plans", "budg')
    assert await intents(*SESSION) == [*PLAIN, "brick supplier"]


@pytest.mark.parametrize("reply", [Reply(status=503), Reply(status=401), "I would rather not."])
async def test_a_planner_that_fails_falls_back(llm, reply):
    llm.script(reply)
    assert (await intents(*SESSION), len(llm.requests)) == (PLAIN, 1)


async def test_a_slow_planner_falls_back(llm, monkeypatch):
    monkeypatch.setenv("STILLROOM_PLANNER_TIMEOUT_SECONDS", "0.05")
    llm.script(Reply('{"queries": ["brick supplier"]}', hold=(release := threading.Event())))
    assert await intents(*SESSION) == PLAIN
    release.set()


def test_the_llm_planner_without_a_model_is_refused(llm, monkeypatch):
    monkeypatch.delenv("STILLROOM_LLM")
    with pytest.raises(SetupError, match="STILLROOM_LLM"):
        configured_planner()
