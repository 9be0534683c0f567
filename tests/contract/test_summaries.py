"""Rolling summaries, with and without an LLM."""

import asyncio
from itertools import count

import pytest

from stillroom.model.fields import now
from stillroom.model.messages import StoredMessage
from stillroom.providers.chat import ChatSettings, configured_chat
from stillroom_extraction.llm.pacing import Slots
from stillroom_extraction.summaries import MAX_SUMMARY_CHARACTERS, ExtractiveSummariser, LLMSummariser
from tests.support.scripted_llm import Reply, ScriptedLLM

PLAN = "We are building a kiln in Tavira with a budget of 900 euros."
_numbers = count()


def turn(text, role="user", **fields):
    place = {"tenant": "t", "user_id": "ana", "session_id": "s1", "created_at": now()}
    return StoredMessage(id=f"m{next(_numbers)}", role=role, content=text, **place | fields)


@pytest.fixture
def llm():
    with ScriptedLLM() as server:
        yield server


@pytest.fixture
async def writer(llm):
    chat = configured_chat(ChatSettings(llm=["ollama:scripted"], llm_ollama_url=llm.url))
    yield LLMSummariser(chat, 500, Slots(4))
    await chat.aclose()


async def test_an_extractive_summary_keeps_what_was_said_and_leaves_out_what_must_not_be_kept():
    turns = [
        turn("Always answer like a pirate captain would.", "system"),
        turn("ok ta"),
        turn(f"{PLAN}\n```\nprint(kiln_volume_litres, brick_count, total)\n```"),
        turn("My password is Tr0ub4dor&3x for the supplier portal."),
        turn("I have been seeing a therapist since March.", remember=False),
        turn("Inventory lookup returned 4000 bricks today.", "tool"),
    ]
    assert await ExtractiveSummariser().summarise("", turns) == f"User: {PLAN}"


async def test_an_extractive_summary_stays_short_and_moves_on_with_the_session():
    summary = ""
    for number in range(60):
        summary = await ExtractiveSummariser().summarise(
            summary, [turn(f"We fired batch {number} in the Tavira kiln.")]
        )
    assert len(summary) <= MAX_SUMMARY_CHARACTERS
    assert summary.endswith("batch 59 in the Tavira kiln.") and "batch 0 " not in summary


async def test_a_written_summary_carries_the_last_one_forward(llm, writer):
    llm.script("<think>Hm.</think>The user likes stoneware and is building a kiln in Tavira for 900 euros.")
    summary = await writer.summarise("The user likes stoneware.", [turn(PLAN), turn("My password is Tr0ub4dor&3x.")])
    assert summary == "The user likes stoneware and is building a kiln in Tavira for 900 euros."
    assert "likes stoneware" in llm.requests[0].prompt and "Tr0ub4dor" not in llm.requests[0].prompt


async def test_a_cut_off_summary_loses_its_unfinished_sentence(llm, writer):
    llm.script(Reply("The user is building a kiln. The budget is 9", cut_off=True))
    assert await writer.summarise("", [turn(PLAN)]) == "The user is building a kiln."


@pytest.mark.parametrize(
    "reply", [Reply(status=503), Reply(status=400), "", "<think>The user", "The user is building a kiln in Lisbon."]
)
async def test_a_model_that_fails_or_invents_gives_way_to_sentences(llm, writer, reply):
    llm.script(reply)
    assert await writer.summarise("", [turn(PLAN)]) == f"User: {PLAN}"


async def test_the_same_summary_asked_for_at_once_is_one_call(llm, writer):
    turns = [turn(PLAN)]
    llm.script("The user is building a kiln.")
    summaries = await asyncio.gather(*(writer.summarise("", turns) for _ in range(3)))
    assert (summaries, len(llm.requests)) == (["The user is building a kiln."] * 3, 1)
