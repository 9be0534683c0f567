"""The adapters, extraction and the proxy against a real Ollama. Its model is tiny, and invents freely."""

import json

import openai
import pytest

from stillroom.errors import Unprocessable
from stillroom.providers.chat import ChatSettings, Prompt, load_chat
from stillroom.providers.chat.replies import items_of
from stillroom.providers.chat.support import SourceWords
from stillroom.providers.chat.usage import TOKENS
from tests.support.ollama import MODEL, start_ollama
from tests.support.stack import eventually, start_stack
from tests.support.worker_metrics import worker_metrics

pytestmark = [pytest.mark.llm, pytest.mark.timeout(1200)]

PROVIDERS = ("openai", "anthropic", "ollama")
SAID = ["I play the oboe.", "Ines is my sister.", "What is 2 + 2?"]


@pytest.fixture(scope="module")
def ollama():
    with start_ollama() as url:
        yield url


@pytest.fixture(scope="module")
def settings(ollama):
    urls = {"llm_openai_url": f"{ollama}/v1", "llm_anthropic_url": ollama, "llm_ollama_url": ollama}
    return ChatSettings(**urls, llm_ollama_context=4096, llm_timeout_seconds=600)


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_an_adapter_completes_streams_counts_and_reports_a_missing_model(settings, provider):
    chat, missing = load_chat(provider, MODEL, settings), load_chat(provider, "absent", settings)
    story = Prompt.of("You are a storyteller.", "Write a long story about a heron.", max_tokens=6)
    completion = await chat.complete(story)
    assert completion.text.strip() and completion.cut_off
    assert len([piece async for piece in chat.stream(story)]) > 1
    assert {s.labels["direction"] for s in TOKENS.collect()[0].samples if s.labels["model"] == chat.name} == {
        "input",
        "output",
    }
    with pytest.raises(Unprocessable, match="no such model"):
        await missing.complete(story)
    await chat.aclose()
    await missing.aclose()


@pytest.mark.parametrize("provider", ["openai", "ollama"])
async def test_a_schema_shapes_the_reply(settings, provider):
    colours = {"const": ["ochre"]}
    schema = {"type": "object", "properties": {"colours": colours}, "required": ["colours"]}
    chat = load_chat(provider, MODEL, settings)
    completion = await chat.complete(Prompt.of("Reply in JSON.", "Name a colour.", 60, schema))
    await chat.aclose()
    assert items_of(completion.text, "colours").values == ["ochre"]


def test_every_fact_quotes_its_message_although_the_model_invents(ollama, user):
    env = {"LLM": f"ollama:{MODEL}", "LLM_OLLAMA_URL": ollama, "LLM_OLLAMA_CONTEXT": "4096", "MAX_ATTEMPTS": "3"}
    env |= {"LLM_MAX_OUTPUT_TOKENS": "800", "LLM_TIMEOUT_SECONDS": "600", "LLM_CONCURRENCY": "1"}
    with start_stack({f"STILLROOM_{name}": value for name, value in env.items()}) as stack, stack.client() as api:
        for session, text in enumerate(SAID):
            body = {"user_id": user, "session_id": str(session), "messages": [{"role": "user", "content": text}]}
            receipt = f"/v1/receipts/{api.post('/v1/messages', json=body).json()['receipt_id']}"
            eventually(lambda path=receipt: api.get(path).json()["status"] in ("ready", "failed"), 900, every=0.5)
        facts = api.get("/v1/memories", params={"user_id": user, "kind": "fact", "status": "all"}).json()["memories"]
        dropped = {k: v for k, v in worker_metrics(stack, "extraction").items() if "facts_dropped_total" in k}
    print(json.dumps({"kept": [fact["text"] for fact in facts], "dropped": dropped}))
    assert facts or dropped, "the model proposed nothing, so nothing was tested"
    for source in (source for fact in facts for source in fact["sources"]):
        assert source["quote"] and source["quote"] in SAID[int(source["session_id"])]
    for fact in facts:
        assert SourceWords([SAID[int(fact["session_id"])]]).lack(fact["text"]) is None
        assert fact["status"] == "active"


def test_the_openai_client_remembers_across_conversations_through_the_proxy(ollama, user):
    with start_stack({"STILLROOM_PROXY_UPSTREAM": f"{ollama}/v1"}) as stack, stack.client() as api:
        client = openai.OpenAI(base_url=f"{stack.url}/v1", api_key="unused")

        def ask(text, **options):
            messages = [{"role": "user", "content": text}]
            options = {"model": MODEL, "user": user, "temperature": 0, "max_tokens": 40} | options
            return client.chat.completions.create(messages=messages, **options)

        assert [model.id for model in client.models.list()] == [f"{MODEL}:latest"]
        ask("My dog is called Biscuit.", max_tokens=5)
        reading = {"user_id": user, "query": "What is my dog called?"}
        eventually(lambda: "Biscuit" in api.post("/v1/context", json=reading).json()["prompt"])
        plain = ask("What is my dog called?").choices[0].message.content
        chunks = ask("What is the name of my dog?", stream=True)
        streamed = "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices)
        stranger = ask("What is my dog called?", user="stranger").choices[0].message.content
    assert ("Biscuit" in plain, "Biscuit" in streamed, "Biscuit" in stranger) == (True, True, False), (plain, streamed)
