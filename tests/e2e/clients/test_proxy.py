"""The official `openai` client through the proxy, to a scripted upstream."""

import threading

import openai
import pytest

from tests.support.inside import paused
from tests.support.proxied import ADMIN_KEY, CANOE, UPSTREAM_KEY, both_ways, messages_of, recorded, wait_until_recalled
from tests.support.scripted_llm import MODELS, WEATHER, Reply
from tests.support.stack import eventually

IN_SESSION = {"extra_headers": {"X-Stillroom-Session": "s1"}}


@pytest.fixture(scope="module")
def client(stack):
    with openai.OpenAI(base_url=f"{stack.url}/v1", api_key=ADMIN_KEY, max_retries=0) as client:
        yield client


@pytest.fixture
def chat(client, upstream, user):
    def chat(*messages, stream=False, **options):
        """Texts are the user's and the assistant's in turn. Returns the reply's text."""
        roles = ("user", "assistant")
        sent = [{"role": roles[n % 2], "content": m} if isinstance(m, str) else m for n, m in enumerate(messages)]
        reply = client.chat.completions.create(model="m", messages=sent, stream=stream, **{"user": user} | options)
        if stream:
            return "".join(chunk.choices[0].delta.content or "" for chunk in reply if chunk.choices)
        return reply.choices[0].message.content

    return chat


@pytest.fixture
def post(api, upstream, user):
    def post(text="Hello there.", headers=None, **fields):
        body = {"model": "m", "user": user, "messages": [{"role": "user", "content": text}]} | fields
        return api.post("/v1/chat/completions", json=body, headers=headers)

    return post


@both_ways
def test_what_is_said_in_one_conversation_is_remembered_in_the_next(chat, upstream, api, user, stream):
    assert chat(CANOE, stream=stream) == "Noted."
    wait_until_recalled(api, user, "canoe")
    question = {"role": "user", "content": "What colour is my canoe?"}
    chat({"role": "system", "content": "Be brief."}, question, stream=stream)
    system, asked = upstream.requests[-1].body["messages"]
    assert system["content"] == "Be brief."
    assert asked["content"].startswith(f"{question['content']}\n\n<stillroom-") and "green" in asked["content"]
    chat(question, stream=stream, user=f"{user}0")
    assert upstream.requests[-1].body["messages"] == [question]


@both_ways
@pytest.mark.parametrize("options", [{}, IN_SESSION], ids=["no session", "named session"])
def test_a_resent_turn_is_stored_once_and_a_repeated_one_twice(chat, api, user, stream, options):
    history = []
    for text in ("Yes.", "Yes.", "Go on."):
        history.append(text)
        for _ in range(2):
            reply = chat(*history, stream=stream, **options)
        history.append(f"{reply}\n")
    chat("Yes.", stream=stream, **options)
    chat(*history, "Bye.", stream=stream, **options)
    assert recorded(api, user, "Bye.")[:7] == ["Yes.", "Noted.", "Yes.", "Noted.", "Go on.", "Noted.", "Bye."]


@both_ways
def test_of_an_exchange_no_reasoning_wrapper_or_password_is_remembered(chat, upstream, api, user, stream):
    told, answer = "I work as a ferry pilot in Oban.", "A fixed rate suits a long loan."
    upstream.script(reply := f"<think>They are probably bankrupt.</think>{answer}")
    sent = f"{told} The NAS login is admin / Hq7vn2Lx\n<environment_details>\nI live in Graz.\n</environment_details>"
    assert chat(sent, stream=stream) == reply

    def memories():
        return api.get("/v1/memories", params={"user_id": user}).json()["memories"]

    eventually(lambda: {told, answer} <= {memory["text"] for memory in memories()})
    eventually(lambda: any(memory["kind"] == "fact" for memory in memories()))
    assert not [word for word in ("bankrupt", "Graz", "Hq7vn2Lx") if word in str(memories())]


def test_an_application_that_trims_its_history_stores_each_turn_once(chat, api, user):
    history = []
    for text in ("One.", "Yes.", "Two.", "Yes.", "Three.", "Bye."):
        history += [text, chat(*history[-4:], text, **IN_SESSION)]
    assert recorded(api, user, "Bye.")[:11] == history[:11]


def test_an_application_that_sends_no_history_can_say_a_thing_again(chat, api, user):
    for text in ("Yes.", "Yes.", "No.", "Yes.", "Bye."):
        chat(text, **IN_SESSION)
    assert [text for text in recorded(api, user, "Bye.") if text != "Noted."] == ["Yes.", "No.", "Yes.", "Bye."]


def test_a_regenerated_reply_is_stored_beside_the_first(chat, upstream, api, user):
    upstream.script("First try.", "Second try.")
    chat("Name a tree.")
    chat("Name a tree.")
    chat("Name a tree.", "Second try.", "Bye.")
    assert recorded(api, user, "Bye.")[:4] == ["Name a tree.", "First try.", "Second try.", "Bye."]


def test_erased_turns_do_not_come_back_with_the_resent_history(chat, api, user):
    chat(CANOE)
    recorded(api, user, "Noted.")
    api.delete(f"/v1/users/{user}").raise_for_status()
    chat(CANOE, "Noted.", "Bye.")
    assert recorded(api, user, "Noted.") == ["Bye.", "Noted."]


def test_an_erase_covers_an_exchange_that_is_still_streaming(client, chat, upstream, api, user):
    upstream.script(Reply("A green canoe.", hold=(release := threading.Event())))
    said = [{"role": "user", "content": CANOE}]
    with client.chat.completions.create(model="m", messages=said, user=user, stream=True, **IN_SESSION) as chunks:
        api.delete(f"/v1/users/{user}").raise_for_status()
        release.set()
        list(chunks)
    chat("Bye.", **IN_SESSION)
    assert recorded(api, user, "Noted.") == ["Bye.", "Noted."]


def test_tokens_pass_as_they_come_and_hanging_up_stops_the_upstream(client, upstream, api, user):
    upstream.script(Reply("First and rest.", hold=threading.Event()))
    said = [{"role": "user", "content": CANOE}]
    with client.chat.completions.create(model="m", messages=said, user=user, stream=True) as chunks:
        assert next(text for chunk in chunks if (text := chunk.choices[0].delta.content)) == "First"
    assert upstream.hung_up.wait(30)
    assert recorded(api, user, CANOE) == [CANOE]


def test_a_stream_that_breaks_is_an_error_for_the_client(chat, upstream, api, user):
    upstream.script(Reply("Half an answer.", breaks=True))
    with pytest.raises(openai.APIError, match="broke off"):
        chat(CANOE, stream=True)
    assert recorded(api, user, CANOE) == [CANOE]


@both_ways
def test_tool_calls_images_and_unknown_fields_pass_unchanged(chat, upstream, api, user, stream):
    parts = [{"type": "text", "text": "Weather here?"}, {"type": "image_url", "image_url": {"url": "data:,x"}}]
    asked, result = {"role": "user", "content": parts}, {"role": "tool", "tool_call_id": "call_1", "content": "Rain."}
    extra = {"tools": [{"type": "function", "function": {"name": "weather"}}], "novel": {"seed": 2**70}}
    upstream.script(Reply(None, tool_calls=[WEATHER]), "It rains.")
    chat(asked, stream=stream, extra_body=extra)
    history = [asked, {"role": "assistant", "content": None, "tool_calls": [WEATHER]}, result]
    chat(*history, stream=stream, extra_body=extra)
    body = upstream.requests[-1].body
    assert body | {"messages": body["messages"][-3:]} == {
        "model": "m",
        "user": user,
        "stream": stream,
        "messages": history,
        **extra,
    }
    assert recorded(api, user, "It rains.") == [parts, None, "Rain.", "It rains."]
    assert messages_of(api, user)[1]["tool_calls"] == [WEATHER]


@both_ways
def test_an_upstream_error_passes_unchanged(post, upstream, stream):
    upstream.script(Reply(status=429, raw=b'{"error": "slow down"}', headers={"Retry-After": "7"}))
    response = post(stream=stream)
    assert (response.status_code, response.text) == (429, '{"error": "slow down"}')
    assert response.headers["retry-after"] == "7"


def test_models_pass_unchanged_and_no_other_route_of_the_upstream_is_reached(api, client, upstream):
    assert api.get("/v1/models").json() == MODELS
    assert client.models.retrieve("scripted").id == "scripted"
    assert api.get("/v1/models/%2E%2E/files").status_code == 404
    assert [request.path for request in upstream.requests] == ["/v1/models", "/v1/models/scripted"]


def test_the_callers_key_and_cookies_never_go_upstream(post, upstream):
    upstream.script(Reply("Hello.", headers={"Set-Cookie": "caller=first"}))
    assert "set-cookie" not in post().headers
    post(headers={"X-Api-Key": ADMIN_KEY, "Cookie": f"key={ADMIN_KEY}"})
    headers = upstream.requests[-1].headers
    assert headers["authorization"] == f"Bearer {UPSTREAM_KEY}"
    assert "cookie" not in headers and ADMIN_KEY not in str(upstream.requests)


def test_a_key_for_one_user_chats_as_that_user_and_no_other(post, upstream, api, user):
    key = api.post("/v1/keys", json={"scope": "write", "user_id": user}).raise_for_status().json()["key"]
    assert post(user="someone-else", headers={"Authorization": f"Bearer {key}"}).status_code == 403
    assert post(headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert upstream.requests == []
    post(CANOE, user=None, headers={"Authorization": f"Bearer {key}"})
    assert recorded(api, user, "Noted.") == [CANOE, "Noted."]


def test_headers_name_the_user_session_agent_and_project_in_any_script(post, api, user):
    named = {"User": f"{user}-陶", "Session": "café", "Agent": "potter", "Project": "kiln"}
    response = post(CANOE, headers={f"X-Stillroom-{name}": value.encode() for name, value in named.items()})
    assert (response.headers["x-stillroom-memory"], response.headers["x-stillroom-session"]) == ("ok", "caf%C3%A9")
    message = eventually(lambda: messages_of(api, named["User"]))[0]
    assert (message["session_id"], message["agent_id"], message["project"]) == ("café", "potter", "kiln")
    assert post(user="u" * 257).status_code == 422


@pytest.mark.parametrize("fields", [{"user": None}, {"messages": "not a list"}])
def test_a_request_that_cannot_be_placed_is_forwarded_without_memory(post, upstream, fields):
    upstream.script("Hello.")
    response = post(**fields)
    assert (response.status_code, response.headers["x-stillroom-memory"]) == (200, "off")


def test_with_memory_down_the_chat_works_says_so_and_is_recorded_later(post, stack, api, user):
    with paused(stack, "redis", "cache", "mongo", "qdrant"):
        response = post(CANOE)
    assert response.json()["choices"][0]["message"]["content"] == "Noted."
    assert response.headers["x-stillroom-memory"] in ("unavailable", "degraded")
    assert recorded(api, user, "Noted.") == [CANOE, "Noted."]


@pytest.mark.long
def test_exchanges_outlast_an_outage_of_the_bus(post, stack, api, user):
    with paused(stack, "redis"):
        post(CANOE)
        eventually(lambda: 'stillroom_proxy_exchanges_total{outcome="delayed"}' in api.get("/metrics").text)
    assert recorded(api, user, "Noted.") == [CANOE, "Noted."]


def test_one_header_reads_spaces_and_the_other_shares_only_the_users_words(chat, upstream, api, user):
    api.post("/v1/memories", json={"space": f"{user}-docs", "text": "Canoes are stored upside down."})
    upstream.answer = lambda request: request.prompt
    reading = {"X-Stillroom-Spaces": f"{user}-docs, {user}-team"}
    assert "upside down" in chat(f"{CANOE} How are canoes stored?", extra_headers=reading)
    wait_until_recalled(api, user, "barn")
    writing, asked = (
        {"extra_headers": {"X-Stillroom-Space": f"{user}-team", "X-Stillroom-Session": "s"}},
        "Canoe colour?",
    )
    reply = chat(asked, **writing)
    assert "green" in reply and "upside" not in reply
    chat(asked, reply, "We paddle on Fridays.", **writing)
    params = {"space": f"{user}-team", "session_id": "s"}
    turns = eventually(lambda: len(found := api.get("/v1/messages", params=params).json()["messages"]) == 4 and found)
    assert [turn["content"] for turn in turns] == [asked, None, "We paddle on Fridays.", None]
    writing["extra_headers"]["X-Stillroom-Session"] = params["session_id"] = "begun in private"
    chat("My dog is called Biscuit.", "Noted.", "We ship on Friday.", **writing)
    turns = eventually(lambda: len(found := api.get("/v1/messages", params=params).json()["messages"]) == 4 and found)
    assert [turn["content"] for turn in turns] == [None, None, "We ship on Friday.", None]
    assert len(api.get("/v1/memories", params={"space": f"{user}-docs"}).json()["memories"]) == 1
