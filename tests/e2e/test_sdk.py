"""Both clients against a real stack. Each test runs once with each."""

import asyncio
import gc
import inspect
from contextlib import ExitStack

import pytest

import stillroom
from stillroom import AsyncPublisher, AsyncStillroom, Publisher, Stillroom
from tests.e2e.conftest import ADMIN_KEY
from tests.support.relay import LOSE_REPLY, STAY_SILENT, Relay, dead_address
from tests.support.stack import eventually


class Awaited:
    """An async client, driven from a blocking test."""

    def __init__(self, client, runner):
        self._client, self._runner = client, runner

    def __getattr__(self, name):
        async def outcome(*args, **options):
            result = getattr(self._client, name)(*args, **options)
            return [item async for item in result] if inspect.isasyncgen(result) else await result

        return lambda *args, **options: self._runner.run(outcome(*args, **options))


@pytest.fixture(params=["blocking", "async"])
def either(request):
    with ExitStack() as cleanup:
        runner = cleanup.enter_context(asyncio.Runner())

        def make(blocking, awaiting, *args, **options):
            if request.param == "blocking":
                return cleanup.enter_context(blocking(*args, **options))
            client = Awaited(awaiting(*args, **options), runner)
            cleanup.callback(client.close)
            return client

        yield make


@pytest.fixture
def connect(either, user, monkeypatch):
    monkeypatch.setattr("stillroom.client.retries._FIRST_PAUSE", 0.001)
    return lambda *args, **options: either(Stillroom, AsyncStillroom, *args, **{"user_id": user} | options)


@pytest.fixture
def memory(connect, stack):
    return connect(stack.url)


@pytest.fixture
def relay(api):
    with Relay(api) as running:
        yield running


def test_what_is_said_in_one_session_is_recalled_in_another(memory):
    sent = memory.add("I prefer React for dashboards.", session_id="monday", wait="ready")
    assert memory.receipt(sent.receipt_id).status == "ready"
    assert memory.open_session("friday").warmed > 0
    memory.add("Good morning.", session_id="friday")
    question = "Which framework for the dashboard?"
    context = memory.context(question, session_id="friday")
    assert "React" in str(context)
    system, *turns = context.to_openai(question)
    assert "React" in system["content"] and "Good morning" not in system["content"]
    assert [turn["content"] for turn in turns] == ["Good morning.", question]
    assert "React" in context.to_anthropic(question)["system"]
    found = memory.search("dashboards", types="preference")
    assert [each.sources[0].message_id for each in found.memories] == sent.message_ids
    memory.feedback(found.trace_id, useful=[found.memories[0].id])


def test_a_memory_is_written_edited_and_forgotten(memory):
    written = memory.remember("We deploy on Tuesdays.", key="deploys", metadata={"team": "ops"})
    memory.edit(written.id, text="We deploy on Fridays.")
    assert [past.text for past in memory.get(written.id).history if "Tuesdays" in past.text]
    assert [each.text for each in memory.memories(metadata={"team": "ops"})] == ["We deploy on Fridays."]
    assert memory.forget(written.id).id == written.id
    assert memory.forget(written.id) is None
    assert not list(memory.memories())


def test_lists_fetch_every_page(connect, relay):
    memory, said = connect(relay.url), [f"ok {number}" for number in range(5)]
    memory.add(said, wait="stored")
    assert [turn.content for turn in memory.messages(page_size=2)] == said
    assert sum("cursor=" in path for path in relay.paths) == 2


def test_an_export_moves_to_a_user_of_any_name(memory, user):
    other, text = f"{user}/../a b?é#%2F", "I keep bees.\u2028They swarm in May."
    memory.add(text, wait="ready")
    assert memory.import_user(list(memory.export_user()), user_id=other).messages == 1
    assert [turn.content for turn in memory.messages(user_id=other)] == [text]
    assert memory.erase_user(other).messages == 1
    assert [session.session_id for session in memory.sessions()] == ["default"]


def test_a_retry_after_a_lost_reply_doubles_nothing(connect, relay):
    memory = connect(relay.url)
    relay.faults.extend([LOSE_REPLY, LOSE_REPLY, None, LOSE_REPLY, None, LOSE_REPLY])
    memory.add("thanks", wait="ready")
    written = memory.remember("The gate opens at nine.")
    memory.forget(memory.remember("Soon gone.").id)
    assert relay.paths[:7] == ["/v1/messages"] * 3 + ["/v1/memories"] * 4
    assert [turn.content for turn in memory.messages()] == ["thanks"]
    assert [each.id for each in memory.memories(status="all")] == [written.id]


def test_feedback_is_not_sent_twice(connect, relay):
    memory = connect(relay.url)
    trace_id = memory.search("bees").trace_id
    relay.faults.append(LOSE_REPLY)
    with pytest.raises(stillroom.ConnectionFailed):
        memory.feedback(trace_id, reward=1)
    assert relay.paths.count("/v1/feedback") == 1


def test_passing_trouble_is_retried_and_lasting_trouble_is_raised(connect, relay):
    memory = connect(relay.url)
    relay.faults.extend([(503, {}), (429, {"Retry-After": "0"})])
    assert memory.search("bees").memories == []
    relay.faults.extend([(503, {})] * 3 + [(429, {"Retry-After": "600"}), (200, {}), STAY_SILENT])
    with pytest.raises(stillroom.ServerError):
        memory.search("bees")
    with pytest.raises(stillroom.RateLimited) as limited:
        memory.search("bees")
    assert limited.value.retry_after == 600
    with pytest.raises(stillroom.APIError, match="not as a Stillroom gateway"):
        memory.search("bees")
    with pytest.raises(stillroom.TimedOut):
        connect(relay.url, timeout=0.05, retries=0).search("bees")


def test_errors_name_the_cause_and_the_remedy(connect, memory):
    with pytest.raises(stillroom.InvalidRequest, match="role") as invalid:
        memory.add({"role": "wizard", "content": "Hello."})
    assert invalid.value.status == 422 and invalid.value.remedy
    with pytest.raises(stillroom.NotFound):
        memory.get("..")
    with pytest.raises(stillroom.BadArgument, match="surrogate"):
        memory.add("\ud800")
    with pytest.raises(stillroom.BadArgument, match="user_id"):
        memory.search("bees", user_id="")
    with dead_address() as address, pytest.raises(stillroom.ConnectionFailed, match="stillroom up"):
        connect(f"http://{address}").search("bees")


def test_a_key_reaches_its_user_until_it_is_revoked(connect, keyed_stack, user):
    admin = connect(keyed_stack.url, ADMIN_KEY)
    made = admin.create_key("write", tenant=f"tenant-{user}", user_id=user)
    memory = connect(keyed_stack.url, made.key)
    memory.add("thanks")
    with pytest.raises(stillroom.Forbidden):
        memory.search("bees", user_id="somebody else")
    assert admin.revoke_key(made.id).revoked_at
    with pytest.raises(stillroom.Unauthorized):
        memory.search("bees")


def test_a_publisher_needs_no_gateway(either, stack, memory, user):
    publisher = either(Publisher, AsyncPublisher, stack.info["redis"])
    said = {"id": "m1", "role": "user", "content": [{"type": "text", "text": "I keep bees."}], "metadata": {"a": 1}}
    with pytest.raises(stillroom.BadArgument, match="Nothing was published"):
        publisher.add(["Refused with its batch.", {"role": "wizard"}], user_id=user)
    assert publisher.add([said, said], user_id=user) == ["m1", "m1"]
    eventually(lambda: memory.search("bees").memories)
    assert [turn.model_dump(include=set(said)) for turn in memory.messages()] == [said]
    with dead_address() as address, pytest.raises(stillroom.ConnectionFailed) as failed:
        either(Publisher, AsyncPublisher, f"redis://{address}").add("My secret.", user_id=user)
    assert "secret" not in str(failed.value)


def test_a_search_reads_like_a_list_of_its_memories(memory):
    assert not memory.search("bees")
    kept = memory.remember("I keep bees.")
    found = eventually(lambda: memory.search("bees"))
    assert [each.id for each in found] == [found[0].id] == [kept.id]
    assert (len(found), found[:5]) == (1, found.memories)
    assert found.model_dump()["trace_id"] == found.trace_id


def test_the_base_url_of_the_proxy_serves_as_the_address(connect, stack):
    assert connect(f"{stack.url}/v1/").remember("I keep bees.").text == "I keep bees."


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_an_async_client_outlives_its_event_loop(stack, user):
    memory = AsyncStillroom(stack.url, user_id=user)
    kept = asyncio.run(memory.remember("I keep bees."))
    assert asyncio.run(memory.get(kept.id)).text == kept.text
    asyncio.run(memory.close())
    gc.collect()
