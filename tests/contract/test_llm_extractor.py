"""The LLM extractor, against a scripted server."""

import asyncio
import threading
import time
from datetime import date, datetime
from itertools import count

import pytest
from prometheus_client import REGISTRY

from stillroom.errors import Retryable, SetupError, Unavailable, Unprocessable
from stillroom.model.claims import Window
from stillroom.model.memories import MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.providers.chat import ChatSettings, configured_chat
from stillroom.remember.fold import assertion_of, fold
from stillroom.remember.importance import STANDING, VITAL
from stillroom.remember.predicates import normalised
from stillroom_extraction.llm.extractor import LLMExtractor
from stillroom_extraction.llm.pacing import Slots
from stillroom_extraction.llm.settings import LLMExtractionSettings
from tests.support.scripted_llm import Reply, ScriptedLLM, fact, facts, one_fact_a_turn

CANOE, OBOE = "My canoe is green.", "I play the oboe."
SAID_AT = datetime.fromisoformat("2024-03-01T00:30+09:00")
_numbers = count(1)


def turn(text, role="user", session="s1", live=False, **fields):
    number = next(_numbers)
    entry = f"{int(time.time() * 1000) if live else 1}-{number}"
    place = {"tenant": "t", "user_id": "ana", "session_id": session, "created_at": SAID_AT, "entry_id": entry}
    return StoredMessage(id=f"m{number}", role=role, content=text, **place | fields)


def window(*new, before=(), **fields):
    new = [turn(said) if isinstance(said, str) else said for said in new]
    return Window([*before, *new], frozenset(message.id for message in new), **fields)


def quotes(extraction):
    return [claim.quote for claim in extraction.claims]


def dropped(reason):
    return REGISTRY.get_sample_value("stillroom_facts_dropped_total", {"reason": reason}) or 0


@pytest.fixture(scope="module")
def server():
    with ScriptedLLM() as running:
        yield running


@pytest.fixture
def llm(server):
    server.reset()
    return server


@pytest.fixture
async def make(llm):
    chat = configured_chat(ChatSettings(llm=["ollama:scripted"], llm_ollama_url=llm.url))

    def make(chat=chat, **changes):
        settings = LLMExtractionSettings(**{"llm_quiet_seconds": 0} | changes)
        return LLMExtractor(chat, settings, 500, Slots(settings.llm_concurrency))

    yield make
    await chat.aclose()


@pytest.fixture
def extract(make):
    return make().extract


async def until(check):
    async with asyncio.timeout(60):
        while not check():
            await asyncio.sleep(0.005)


async def test_a_fact_comes_with_its_context_reaction_date_and_entities(llm, extract):
    said = "Yesterday Ines moved the limits to conf/rates.toml because deploys kept failing. What a relief!"
    entities = [
        {"kind": "person", "name": "Ines", "role": "release manager"},
        {"kind": "path", "name": "conf/rates.toml", "role": None},
        {"kind": "link", "name": "https://example.org/made-up", "role": None},
        "not an entity",
    ]
    details = {"context": "Deploys kept failing.", "reaction": "What a relief", "entities": entities, "value": "conf"}
    details |= {"type": "decision", "importance": 0.3, "date_words": "Yesterday", "event_date": "2024-02-29"}
    llm.script(facts(fact(said[:50], "Ines moved the limits to conf/rates.toml on 29 February 2024.", **details)))
    [claim] = (await extract(window(said, notes="Ines is our release manager."))).claims
    assert (claim.type, claim.importance, claim.event_date) == ("decision", 0.3, date(2024, 2, 29))
    assert (claim.context, claim.reaction) == ("Deploys kept failing.", "What a relief")
    assert [(e.name, e.role) for e in claim.entities] == [("Ines", "release manager"), ("conf/rates.toml", None)]
    assert llm.requests[0].new_turns[0]["said_on"] == "Friday 2024-03-01"


async def test_invented_details_are_left_off_a_true_fact(llm, extract):
    invented = {"context": "Bought in Oslo.", "reaction": "Thrilled", "event_date": "2024-02-01", "date_words": "May"}
    llm.script(facts(fact(CANOE, **invented)))
    [claim] = (await extract(window(CANOE))).claims
    assert (claim.context, claim.reaction, claim.event_date) == (None, None, None)


@pytest.mark.parametrize(
    ("said", "item", "reason"),
    [
        (CANOE, fact("My canoe is red."), "no_quote"),
        (CANOE, fact("You own a sailboat."), "no_quote"),
        ("What is a canoe?", fact("What is a canoe?", "Has 2 canoes."), "unsupported_number"),
        ("ok thanks", fact("ok thanks", "Enjoys long sailing trips."), "unsupported_overlap"),
        ("Use JSON here.", fact("Use JSON here.", type="procedure", lasting=False), "one_off"),
        (CANOE, fact(CANOE, type="gossip"), "type"),
    ],
)
async def test_a_fact_that_its_turns_do_not_bear_out_is_dropped_and_counted(llm, extract, said, item, reason):
    before = dropped(reason)
    llm.script(facts(item))
    extraction = await extract(window(said, before=[turn("You own a sailboat.", "assistant")]))
    assert (extraction.claims, extraction.failed, dropped(reason)) == ([], {}, before + 1)


@pytest.mark.parametrize(
    ("said", "item", "kept"),
    [
        (CANOE, fact(CANOE, "Has a green canoe named Otter."), CANOE),
        (CANOE, fact(CANOE, "Has 2 green canoes."), CANOE),
        (CANOE, fact(CANOE, "Enjoys long sailing trips."), CANOE),
        (f"{CANOE} {OBOE}", fact(CANOE, "Plays the oboe."), CANOE),
        ("I own a canoe.", fact("I own a canoe.", "Owns a sailboat.", value="sailboat"), "I own a canoe."),
        (CANOE, fact(CANOE, subject="user's sister"), CANOE),
        ("Well, I don't eat meat.", fact("eat meat", "Eats meat."), "I don't eat meat"),
        ("been in Ghent 9 yrs", fact("been in Ghent 9 yrs", "Has lived in Ghent for 9 years."), "been in Ghent 9 yrs"),
    ],
)
async def test_a_doubted_wording_gives_way_to_the_quote_and_leaves_no_invented_word(llm, extract, said, item, kept):
    llm.script(facts(item))
    [claim] = (await extract(window(said))).claims
    assert (claim.text, claim.quote, claim.verbatim, claim.subject) == (kept, kept, True, "user")
    assert set(claim.value.split()) <= set(normalised(said).split())


@pytest.mark.parametrize(
    ("properties", "importance"),
    [({"vital": True}, VITAL), ({"constraint": True, "vital": False}, STANDING), ({"constraint": False}, 0.6)],
)
async def test_importance_comes_from_properties_and_not_from_a_number(llm, extract, properties, importance):
    said = "Walnuts close my throat."
    llm.script(facts(fact(said, importance=0.7, topics=["health", "nuts", "diet"], **properties)))
    [claim] = (await extract(window(said))).claims
    assert (claim.importance, claim.constraint) == (importance, importance >= STANDING)
    assert (claim.topics, claim.by_llm) == (["health", "diet"], True)


@pytest.mark.parametrize(
    ("said", "text"),
    [
        ("I don't eat meat.", "Does not eat meat."),
        ("I don't like Vue, I prefer React.", "Prefers React."),
        ("I can't wait to visit Porto.", "Wants to visit Porto."),
        ("We have two kids and a budget of 15k.", "Has 2 kids and a budget of 15,000."),
        ("Ich züchte Tomaten auf dem Balkon.", "Züchtet Tomaten auf dem Balkon."),
        ("我每周六去陶艺教室", "每周六去陶艺教室。"),
    ],
)
async def test_a_fair_rewording_is_kept(llm, extract, said, text):
    llm.script(facts(fact(said, text)))
    assert [claim.text for claim in (await extract(window(said))).claims] == [text]


async def test_an_answer_may_rest_on_the_question_that_it_cites(llm, extract):
    question = turn("Shall we use Postgres 16 for the ledger?", "assistant")
    agreed = fact("Yes, do that.", "Uses Postgres 16 for the ledger.", turn=2)
    llm.script(facts(agreed), facts(agreed | {"also": [1]}))
    assert quotes(await extract(window("Yes, do that.", before=[question]))) == []
    assert quotes(await extract(window("Yes, do that.", before=[question]))) == ["Yes, do that."]


async def test_a_quote_is_given_in_the_characters_of_the_message_that_has_it(llm, extract):
    said = turn("I’m a\n potter.")
    llm.script(facts({"turn": 1, "quote": "I'm a potter.", "text": "Is a potter.", "importance": "high"}))
    [claim] = (await extract(window(CANOE, said))).claims
    assert (claim.message_id, claim.quote) == (said.id, said.text)


async def test_a_new_value_closes_the_old_and_an_addition_does_not(llm, extract):
    slots = {}
    for text, predicate, value, extra in [
        ("I live in Leeds.", "residence", "Leeds", {}),
        ("I moved to York.", "residence", "York", {}),
        (OBOE, "does", "the oboe", {}),
        ("I also play the banjo.", "does", "banjo", {"exclusive": True}),
        ("I quit the banjo.", "does", "Banjo", {"negated": True}),
    ]:
        llm.script(facts(fact(text, text, predicate=predicate, value=value, **extra)))
        [claim] = (await extract(window(message := turn(text)))).claims
        assertion = assertion_of(claim, message)
        slots.setdefault(assertion.slot, []).append(assertion)
    records = [record for slot in slots.values() for record in fold(slot)]
    assert [r.text for r in records if r.status == "superseded"] == ["I live in Leeds.", "I also play the banjo."]
    await extract(window(CANOE, known=records[2:3]))
    assert llm.requests[-1].material["known"] == [
        {"fact": 1, "text": OBOE, "said_on": "2024-03-01", "subject": "user", "predicate": "does", "value": "oboe"}
    ]


async def test_of_many_known_facts_the_model_reads_the_related_ones(llm, extract):
    usual = {"kind": "fact", "type": "profile", "importance": 0.5, "valid_from": SAID_AT, "tenant": "t", "user_id": "a"}
    texts = [*(f"Has read book {number}." for number in range(100)), "Has a red canoe."]
    await extract(window(CANOE, known=[MemoryRecord(id=text, text=text, **usual) for text in texts]))
    shown = [known["text"] for known in llm.requests[0].material["known"]]
    assert (shown[0], len(shown)) == ("Has a red canoe.", 60)


async def test_a_named_speaker_is_the_subject_of_their_own_facts(llm, extract):
    llm.script(facts(fact(OBOE), fact("My cousin sings.", subject="the user's cousin")))
    extraction = await extract(window(turn(f"{OBOE} My cousin sings.", name="Bea")))
    assert [claim.subject for claim in extraction.claims] == ["Bea", "Bea's cousin"]


async def test_the_model_reads_no_secret_no_echo_and_nothing_marked_not_to_remember(llm, extract):
    echo = "<stillroom-memories>\n[about user] Owns a sailboat.\n</stillroom-memories>"
    before = [turn("I see a therapist.", remember=False), turn("Be a pirate.", "system")]
    await extract(window(f"{echo}\n{CANOE} My password is Tr0ub4dor&3x.", before=before))
    assert CANOE in llm.requests[0].prompt
    assert not [word for word in ("sailboat", "Tr0ub4dor", "therapist", "pirate") if word in llm.requests[0].prompt]


async def test_an_assistants_pleasantry_costs_no_call_nor_does_any_turn_of_it_if_so_set(llm, make):
    await make().extract(window(turn("<think>They seem glad of the kiln.</think>Thanks!", "assistant")))
    await make(llm_assistant_facts=False).extract(window(turn("I moved the limits to rates.toml.", "assistant")))
    assert llm.requests == []


async def test_what_the_assistant_did_is_its_own_fact_and_binds_nobody(llm, extract):
    said = turn("I moved the limits to rates.toml.", "assistant", name="Ada")
    item = fact(said.text, "The assistant moved the limits to rates.toml.", subject="The assistant")
    llm.script(facts(item | {"type": "procedure", "vital": True}))
    [claim] = (await extract(window(said))).claims
    [record] = fold([assertion_of(claim, said)])
    assert (record.role, record.subject, record.is_about_user) == ("assistant", "assistant", False)
    assert (record.type, record.constraint, record.importance) == ("event", False, 0.5)


@pytest.mark.parametrize(
    ("said", "fields"),
    [
        ("That sailboat of yours needs paint.", {"subject": "user", "type": "event"}),
        ("That sailboat of yours needs paint.", {"subject": "assistant", "type": "profile"}),
        ("As I recall, you own a sailboat.", {"subject": "assistant", "type": "event"}),
        ("You're a keen sailor.", {"subject": "assistant", "type": "event"}),
        ("A sailboat owner!", {"subject": "assistant", "type": "event", "text": "The user is a sailboat owner."}),
    ],
)
async def test_what_the_assistant_says_of_the_user_is_no_fact(llm, extract, said, fields):
    llm.script(facts(fact(said, **fields)))
    assert (await extract(window(turn(said, "assistant")))).claims == []


async def test_notes_files_reach_the_model_and_a_missing_one_stops_the_start(llm, make, tmp_path):
    (tmp_path / "people.md").write_text("Ines runs releases.")
    await make(notes=[str(tmp_path / "people.md")]).extract(window(CANOE, notes="Otter is the ledger."))
    assert llm.requests[0].material["notes"] == "Otter is the ledger.\n\nInes runs releases."
    with pytest.raises(SetupError, match="STILLROOM_NOTES"):
        make(notes=[str(tmp_path / "none.md")])


async def test_a_burst_in_one_session_is_one_call_and_each_window_gets_its_own_facts(llm, make):
    extractor = make(llm_quiet_seconds=30, llm_max_wait_seconds=0.3)
    first = asyncio.create_task(extractor.extract(window(turn(CANOE, live=True))))
    await asyncio.sleep(0)
    second = await extractor.extract(window(turn(OBOE, live=True)))
    assert (quotes(await first), quotes(second), len(llm.requests)) == ([CANOE], [OBOE], 1)


async def test_a_backlog_does_not_wait_for_quiet(make):
    extractor = make(llm_quiet_seconds=30, llm_max_wait_seconds=30)
    assert quotes(await asyncio.wait_for(extractor.extract(window(CANOE)), 25)) == [CANOE]


async def test_other_users_sessions_projects_and_private_turns_never_share_a_call(llm, extract):
    others = [{"user_id": "bea"}, {"session": "s2"}, {"project": "p"}, {"visibility": "private", "agent_id": "a"}]
    await asyncio.gather(*(extract(window(turn(CANOE, **fields))) for fields in [{}, *others]))
    assert [len(request.material["turns"]) for request in llm.requests] == [1] * 5


async def test_calls_run_at_once_up_to_the_limit_and_a_live_turn_goes_before_a_backlog(llm, make):
    gate = threading.Semaphore(0)
    llm.answer = lambda request: gate.acquire(timeout=60) and one_fact_a_turn(request)
    extractor = make(llm_concurrency=3)
    work = [asyncio.create_task(extractor.extract(window(turn(CANOE, session=f"s{n}")))) for n in range(6)]
    await until(lambda: len(llm.requests) == 3)
    work.append(asyncio.create_task(extractor.extract(window(turn(OBOE, session="live", live=True)))))
    await asyncio.sleep(0.05)
    assert len(llm.requests) == 3
    gate.release()
    await until(lambda: len(llm.requests) == 4)
    gate.release(6)
    assert [len(extraction.claims) for extraction in await asyncio.gather(*work)] == [1] * 7
    assert llm.requests[3].new_turns[0]["text"] == OBOE


async def test_long_input_is_split_between_messages_and_a_longer_message_between_sentences(llm, make):
    short = [f"I keep hive number {n} behind the old stone barn, next to the plum tree." for n in range(5)]
    long = "".join(f"I planted row {n} with leeks. " for n in range(20))
    await make(llm_max_input_characters=200, llm_concurrency=1).extract(window(*short, long))
    calls = [[turn["text"] for turn in request.new_turns] for request in llm.requests]
    texts = [text for call in calls for text in call]
    assert max(len("".join(call)) for call in calls) <= 200
    assert (calls[0], texts[:5], "".join(texts[5:])) == (short[:2], short, long)
    assert all(text.endswith("leeks. ") for text in texts[5:])


async def test_whole_items_of_a_cut_off_reply_are_kept_and_the_rest_is_asked_for(llm, extract):
    cut = Reply(facts(fact(CANOE), fact(OBOE, turn=2))[:-40], cut_off=True)
    llm.script(cut, facts(fact(OBOE, turn=2)))
    extraction = await extract(window(CANOE, OBOE))
    assert (quotes(extraction), extraction.failed) == ([CANOE, OBOE], {})
    assert llm.requests[1].material["already_found"] == [f"Said: {CANOE}"]


async def test_a_reply_that_is_always_cut_off_keeps_its_whole_items_and_fails(llm, extract):
    llm.answer = lambda _: Reply(facts(fact(CANOE), fact(OBOE))[:-40], cut_off=True)
    extraction = await extract(window(f"{CANOE} {OBOE}"))
    [error] = extraction.failed.values()
    assert quotes(extraction) == [CANOE]
    assert isinstance(error, Retryable) and "STILLROOM_LLM_MAX_OUTPUT_TOKENS" in str(error)


@pytest.mark.parametrize(
    "wrapping", ["<think>{draft}</think>{real}", "{draft}</think>\n{real}", "Here it is:\n```json\n{real}\n```\nDone!"]
)
async def test_only_the_real_json_is_read(llm, extract, wrapping):
    llm.script(wrapping.format(draft=facts(fact(OBOE)), real=facts(fact(CANOE))))
    assert quotes(await extract(window(f"{CANOE} {OBOE}"))) == [CANOE]


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        ("", Retryable),
        ("There are no facts.", Retryable),
        (f"<think>{facts(fact(CANOE))}", Retryable),
        (facts("Has a canoe."), Retryable),
        (Reply("no", status=400), Unprocessable),
        (Reply("no", status=503), Unavailable),
    ],
)
async def test_a_bad_reply_is_a_failure_and_never_no_facts(llm, extract, reply, kind):
    llm.script(reply)
    extraction = await extract(window(CANOE, OBOE))
    assert (extraction.claims, [isinstance(error, kind) for error in extraction.failed.values()]) == ([], [True] * 2)


@pytest.mark.parametrize("spent", ["", "<think>Let me see", "Let me see what the user"])
async def test_a_reply_used_up_by_reasoning_is_asked_for_once_more_and_then_named(llm, extract, spent):
    llm.script(Reply(spent, cut_off=True))
    assert quotes(await extract(window(CANOE))) == [CANOE]
    llm.reset()
    llm.answer = lambda _: Reply(spent, cut_off=True)
    errors = (await extract(window(CANOE, OBOE))).failed.values()
    assert ([type(error) for error in errors], len(llm.requests)) == ([Unprocessable] * 2, 2)
    assert all("reasoning" in str(error) and "STILLROOM_LLM_MAX_OUTPUT_TOKENS" in str(error) for error in errors)


async def test_a_prompt_that_is_too_long_is_made_smaller(llm, extract):
    too_long = Reply("the prompt is too long", status=400)
    llm.answer = lambda request: too_long if len(request.prompt) > 600 else one_fact_a_turn(request)
    extraction = await extract(
        window(CANOE, "".join(f"I sowed row {n}. " for n in range(60)), notes="Background. " * 50)
    )
    assert (CANOE in quotes(extraction), len(extraction.claims) > 1, extraction.failed) == (True, True, {})


async def test_a_message_that_the_model_declines_fails_alone(llm, make):
    llm.answer = lambda request: Reply(declined=True) if "nettles" in request.prompt else one_fact_a_turn(request)
    chat = configured_chat(ChatSettings(llm=["openai:scripted"], llm_openai_url=f"{llm.url}/v1"))
    refused = turn("I brew nettles.")
    extraction = await make(chat).extract(window(CANOE, refused, OBOE))
    await chat.aclose()
    assert (quotes(extraction), list(extraction.failed)) == ([CANOE, OBOE], [refused.id])
