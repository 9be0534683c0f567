"""One suite for every chat adapter, against a scripted server."""

import shlex
import subprocess
import sys
import threading
from datetime import timedelta
from email.utils import format_datetime

import pytest
from prometheus_client import REGISTRY

from stillroom.errors import Retryable, SetupError, Unavailable, Unprocessable
from stillroom.model.fields import now
from stillroom.providers.chat import ChatSettings, ChatTurn, Declined, Prompt, TooLong, configured_chat, load_chat
from tests.support.llm_dialects import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.scripted_llm import Reply, ScriptedLLM

KEY = "test-key-heron"
PROMPT = Prompt.of("Be brief.", "Where is the heron?", max_tokens=50)
SCHEMA = {"type": "object", "properties": {}, "additionalProperties": False}
SHAPED = Prompt.of("Reply in JSON.", "Where is the heron?", schema=SCHEMA)


@pytest.fixture
def llm():
    with ScriptedLLM() as server:
        yield server


@pytest.fixture
async def connect(llm):
    chats = []

    def connect(*models, **changes):
        urls = {"llm_openai_url": f"{llm.url}/v1", "llm_anthropic_url": llm.url, "llm_ollama_url": llm.url}
        keys = {"llm_openai_api_key": KEY, "llm_anthropic_api_key": KEY}
        chats.append(configured_chat(ChatSettings(llm=list(models), **urls | keys | changes)))
        return chats[-1]

    yield connect
    for chat in chats:
        await chat.aclose()


@pytest.fixture(params=["openai", "anthropic", "ollama"])
def provider(request):
    return request.param


@pytest.fixture
def chat(connect, provider):
    return connect(f"{provider}:scripted")


def tokens(chat):
    labels = [{"model": chat.name, "direction": direction} for direction in ("input", "output")]
    return [REGISTRY.get_sample_value("stillroom_llm_tokens_total", label) or 0 for label in labels]


async def streamed(chat, prompt=PROMPT):
    return [piece async for piece in chat.stream(prompt)]


async def test_completes_and_streams_and_counts_tokens(llm, chat):
    llm.script("By the weir.", "Am Wehr, 堰で.", Reply("By the", cut_off=True))
    read, written = tokens(chat)

    completion = await chat.complete(PROMPT)
    assert (completion.text, completion.cut_off) == ("By the weir.", False)
    assert await streamed(chat) == ["Am", " Wehr,", " 堰で."]
    assert tokens(chat) == [read + 2 * INPUT_TOKENS, written + 2 * OUTPUT_TOKENS]
    assert (await chat.complete(PROMPT)).cut_off


async def test_sends_the_limit_and_the_schema_where_the_provider_reads_them(llm, chat, provider):
    await chat.complete(Prompt("Reply in JSON.", [ChatTurn("user", "Where?")], 50, SCHEMA))

    body = llm.requests[0].body
    assert (body["model"], llm.requests[0].prompt) == ("scripted", "Where?")
    if provider == "openai":
        assert (body["max_tokens"], body["response_format"]["json_schema"]["schema"]) == (50, SCHEMA)
    elif provider == "anthropic":
        assert (body["max_tokens"], body["output_config"]["format"]["schema"]) == (50, SCHEMA)
    else:
        assert (body["options"]["num_predict"], body["format"]) == (50, SCHEMA)
    assert body.get("system", body["messages"][0]["content"]) == "Reply in JSON."


async def test_only_ollama_is_sent_a_schemas_limits_on_length(llm, chat, provider):
    bounded = SCHEMA | {"properties": {"bird": {"anyOf": [{"type": "string", "maxLength": 9}]}}}
    await chat.complete(Prompt.of("Reply in JSON.", "Which bird?", schema=bounded))
    assert "anyOf" in str(llm.requests[0].body)
    assert ("maxLength" in str(llm.requests[0].body)) == (provider == "ollama")


async def test_each_status_gives_its_kind_of_error_without_the_prompt_or_the_key(llm, chat):
    kinds = {400: Unprocessable, 401: Unprocessable, 404: Unprocessable, 413: TooLong}
    for status, kind in (kinds | dict.fromkeys((429, 500, 503, 529), Unavailable)).items():
        for call in (chat.complete, lambda prompt: streamed(chat, prompt)):
            llm.script(Reply(f"Cannot read 'Where is the heron?' with {KEY}", status=status))
            with pytest.raises(kind, match=str(status)) as caught:
                await call(PROMPT)
            assert "heron" not in str(caught.value)
            assert kind is Unavailable or "STILLROOM_" in str(caught.value)
    assert len(llm.requests) == 16


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "Your credit balance is too low to access the Anthropic API."),
        (400, "You have reached your specified API usage limits."),
        (400, "You have reached your specified workspace API usage limits."),
        (402, "Payment required."),
    ],
)
async def test_spent_credit_is_waited_for(llm, connect, status, words):
    chat = connect("anthropic:scripted")
    for call in (chat.complete, lambda prompt: streamed(chat, prompt)):
        llm.script(Reply(words, status=status))
        with pytest.raises(Unavailable, match="add credit"):
            await call(SHAPED)
    llm.script("{}")
    assert (await chat.complete(SHAPED)).text == "{}"


async def test_a_prompt_over_the_context_length_is_told_from_other_refusals(llm, chat):
    llm.script(Reply("This model's maximum context length is 8192 tokens.", status=400))
    with pytest.raises(TooLong):
        await chat.complete(PROMPT)


@pytest.mark.parametrize("as_date", [False, True])
async def test_no_call_is_made_during_the_pause_that_the_provider_asks_for(llm, chat, as_date):
    pause = format_datetime(now() + timedelta(seconds=900), usegmt=True) if as_date else "900"
    llm.script(Reply(status=429, headers={"Retry-After": pause}))

    for _ in range(2):
        with pytest.raises(Unavailable) as caught:
            await chat.complete(PROMPT)
        assert 600 < caught.value.retry_after <= 900
    assert len(llm.requests) == 1


async def test_a_server_that_is_down_is_an_outage(connect, provider):
    with ScriptedLLM() as stopped:
        chat = connect(f"{provider}:scripted", **{f"llm_{provider}_url": stopped.url})
    with pytest.raises(Unavailable, match=f"STILLROOM_LLM_{provider.upper()}_URL"):
        await chat.complete(PROMPT)


async def test_a_reply_that_never_comes_times_out(llm, connect, provider):
    llm.script(Reply("late", hold=(hold := threading.Event())))
    with pytest.raises(Retryable, match="STILLROOM_LLM_TIMEOUT_SECONDS"):
        await connect(f"{provider}:scripted", llm_timeout_seconds=0.1).complete(PROMPT)
    hold.set()


async def test_a_body_that_is_no_reply_can_be_retried(llm, chat):
    for raw in (b"<html>Welcome</html>", b"{}", b"[]", b'{"choices": [], "content": 3, "message": 3}'):
        llm.script(Reply(raw=raw))
        with pytest.raises(Retryable):
            await chat.complete(PROMPT)


async def test_a_stream_that_breaks_is_an_error_and_no_fallback_finishes_it(llm, connect, provider):
    llm.script(Reply("By the weir.", breaks=True))
    with pytest.raises(Unavailable):
        await streamed(connect(f"{provider}:scripted", "ollama:spare"))
    assert len(llm.requests) == 1


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
async def test_a_declined_prompt_is_not_an_empty_answer(llm, chat):
    llm.script(Reply(declined=True))
    with pytest.raises(Declined):
        await chat.complete(PROMPT)


@pytest.mark.parametrize(("provider", "option"), [("openai", "response_format"), ("anthropic", "output_config")])
async def test_structured_output_is_given_up_where_the_server_refuses_it(llm, chat, option):
    llm.answer = lambda request: Reply(f"{option} is not supported", status=400) if option in request.body else "{}"
    assert (await chat.complete(SHAPED)).text == "{}"

    llm.requests.clear()
    await chat.complete(SHAPED)
    assert len(llm.requests) == 1


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
async def test_the_environments_key_does_not_go_to_another_address(llm, connect, provider, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "ambient-key")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "ambient-key")
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "ambient-key")
    await connect(provider, **{f"llm_{provider}_api_key": None}).complete(PROMPT)
    await connect(provider).complete(PROMPT)

    assert "ambient-key" not in str(llm.requests[0].headers)
    assert KEY in str(llm.requests[1].headers)


@pytest.mark.parametrize(("provider", "path"), [("openai", "/v1"), ("anthropic", "")])
async def test_the_environments_address_is_used_with_the_environments_key(llm, provider, path, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", llm.url + path)
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "ambient-key")
    chat = load_chat(provider)
    assert chat._chats[0]._client.base_url.host == "127.0.0.1"  # before any call, so that a failure sends nothing out
    await chat.complete(PROMPT)
    await chat.aclose()
    assert "ambient-key" in str(llm.requests[0].headers)


async def test_fallbacks_are_tried_in_order_and_an_outage_outranks_a_refusal(llm, connect):
    chat = connect("openai:first", "anthropic:second", "ollama:third:1b")
    llm.script(Reply(status=503), Reply(status=401), "By the weir.")
    assert (await chat.complete(PROMPT)).text == "By the weir."
    assert [request.body["model"] for request in llm.requests] == ["first", "second", "third:1b"]

    llm.script(Reply(status=401), Reply(status=503), Reply(status=404))
    with pytest.raises(Unavailable):
        await chat.complete(PROMPT)


def command(code, **changes):
    return load_chat("command", settings=ChatSettings(llm_command=shlex.join([sys.executable, "-c", code]), **changes))


async def test_a_command_reads_the_prompt_on_standard_input():
    long = Prompt.of("Be brief.", "héron " * 50_000)
    echo = command("import sys; [sys.stdout.buffer.write(b) for b in iter(lambda: sys.stdin.buffer.read(999), b'')]")
    assert (await echo.complete(long)).text == f"Be brief.\n\n{'héron ' * 50_000}\n"


async def test_a_command_that_fails_or_hangs_is_an_error():
    with pytest.raises(Retryable, match="status 3"):
        await command("raise SystemExit(3)").complete(PROMPT)
    with pytest.raises(Unavailable):
        await command("raise SystemExit(75)").complete(PROMPT)
    with pytest.raises(Retryable, match="in time"):
        await command("import time; time.sleep(600)", llm_timeout_seconds=0.2).complete(PROMPT)


@pytest.mark.parametrize(
    ("entry", "remedy"),
    [("gpt-5", "provider:model"), ("openai", "OPENAI_API_KEY"), ("command", "STILLROOM_LLM_COMMAND")],
)
def test_bad_settings_name_the_remedy(entry, remedy, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(SetupError, match=remedy):
        configured_chat(ChatSettings(llm=[entry]))


def test_a_key_alone_turns_on_no_llm_and_loads_no_sdk(tmp_path):
    code = (
        "import sys; from stillroom_extraction import choose\n"
        "print(choose.uses_llm(), type(choose.choose_summariser()).__name__, {'openai', 'anthropic'} & {*sys.modules})"
    )
    output = subprocess.check_output([sys.executable, "-c", code], env={"OPENAI_API_KEY": KEY}, cwd=tmp_path, text=True)
    assert output.split() == ["False", "ExtractiveSummariser", "set()"]
