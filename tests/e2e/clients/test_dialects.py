"""The proxy's three APIs, each through its official client."""

import json

import anthropic
import openai
import pytest

from tests.support.llm_dialects import INPUT_TOKENS
from tests.support.person import Person, ok, refused
from tests.support.proxied import (
    ADMIN_KEY,
    ANTHROPIC_KEY,
    CANOE,
    QUESTION,
    UPSTREAM_KEY,
    both_ways,
    messages_of,
    wait_until_recalled,
)
from tests.support.scripted_llm import WEATHER, Reply
from tests.support.stack import eventually, start_stack

pytestmark = pytest.mark.slow

RAIN, MARK = "Rain in Leeds.", {"cache_control": {"type": "ephemeral"}}


class Chat:
    """A conversation as an application holds it. `say` answers a tool call, and gives the last reply's text."""

    path, history = "/v1/chat/completions", "messages"
    tools = ({"type": "function", "function": {"name": "weather", "strict": True}},)

    def __init__(self, url, user, stream=False):
        self.url, self.user, self.stream, self.turns = url, user, stream, []

    def say(self, text, **more):
        self.turns.append({"role": "user", "content": text})
        while (reply := self.call(**more)) is None:
            pass
        return reply

    def call(self, **more):
        with openai.OpenAI(base_url=f"{self.url}/v1", api_key=ADMIN_KEY, max_retries=0) as client:
            asked = {"model": "m", "messages": self.turns, "user": self.user} | more
            if self.stream:
                with client.chat.completions.stream(**asked) as events:
                    reply = events.get_final_completion().choices[0].message
            else:
                reply = client.chat.completions.create(**asked).choices[0].message
        self.turns.append(
            reply.model_dump(include={"role", "content"}) | ({"tool_calls": [WEATHER]} if reply.tool_calls else {})
        )
        self.turns += [{"role": "tool", "tool_call_id": call.id, "content": RAIN} for call in reply.tool_calls or ()]
        return None if reply.tool_calls else reply.content


class Responses(Chat):
    path, history, tools = "/v1/responses", "input", ({"type": "function", "name": "weather"},)

    def call(self, **more):
        with openai.OpenAI(base_url=f"{self.url}/v1", api_key=ADMIN_KEY, max_retries=0) as client:
            reply = client.responses.create(model="m", input=self.turns, user=self.user, stream=self.stream, **more)
            reply = list(reply)[-1].response if self.stream else reply
        self.keep(reply)
        calls = [item for item in reply.output if item.type == "function_call"]
        self.turns += [{"type": "function_call_output", "call_id": call.call_id, "output": RAIN} for call in calls]
        return None if calls else reply.output_text

    def keep(self, reply):
        self.turns += [item.to_dict() for item in reply.output]


class Chained(Responses):
    previous = openai.omit

    def call(self, **more):
        return super().call(previous_response_id=self.previous, **more)

    def keep(self, reply):
        self.turns, self.previous = [], reply.id


class ByReference(Responses):
    def keep(self, reply):
        self.turns += [{"type": "item_reference", "id": item.id} for item in reply.output]


class Anthropic(Chat):
    path, tools = "/anthropic/v1/messages", ({"name": "weather", "input_schema": {"type": "object"}},)

    def call(self, **more):
        with anthropic.Anthropic(base_url=f"{self.url}/anthropic", api_key=ADMIN_KEY, max_retries=0) as client:
            asked = {"model": "m", "max_tokens": 9, "messages": self.turns, "metadata": {"user_id": self.user}} | more
            if self.stream:
                with client.messages.stream(**asked) as events:
                    reply = events.get_final_message()
            else:
                reply = client.messages.create(**asked)
        self.keep(reply)
        blocks = reply.content
        if results := [
            {"type": "tool_result", "tool_use_id": b.id, "content": RAIN} for b in blocks if b.type == "tool_use"
        ]:
            self.turns.append({"role": "user", "content": results})
        return None if results else blocks[0].text

    def keep(self, reply):
        self.turns.append({"role": "assistant", "content": reply.content})


class Threaded(Anthropic):
    previous = None

    def call(self, **more):
        thread = {"type": "continue", "previous_message_id": self.previous} if self.previous else {"type": "create"}
        return super().call(extra_body={"thread": thread}, **more)

    def keep(self, reply):
        self.turns, self.previous = [], reply.id


APIS = [Chat, Responses, Anthropic]
each_api = pytest.mark.parametrize("kind", APIS)


def texts(api, user, through):
    def stored():
        contents = (message["content"] for message in messages_of(api, user))
        return [content[0]["text"] if isinstance(content, list) else content for content in contents]

    eventually(lambda: through in stored())
    return [text for text in stored() if text]


@both_ways
@pytest.mark.parametrize("kind", [*APIS, Chained, ByReference, Threaded])
def test_it_remembers_across_conversations_and_stores_a_tool_loop_once(stack, upstream, api, user, kind, stream):
    assert kind(stack.url, user, stream).say(CANOE) == "Noted."
    wait_until_recalled(api, user, "canoe")
    upstream.script(Reply(None, tool_calls=[WEATHER]), "Green.", "Good.", "Farewell.")
    later = kind(stack.url, user, stream)
    assert later.say(QUESTION, tools=kind.tools) == "Green."
    assert "green" in json.dumps(upstream.requests[-2].body[kind.history][0])
    later.say("Yes.")
    later.say("Bye.")
    said = [QUESTION, RAIN, "Green.", "Yes.", "Good.", "Bye.", "Farewell."]
    assert sorted(texts(api, user, "Farewell.")) == sorted([CANOE, "Noted.", *said])
    assert len({message["session_id"] for message in messages_of(api, user)}) == 2
    assert sum(len(message["tool_calls"] or ()) for message in messages_of(api, user)) == 1


@each_api
def test_all_before_the_newest_user_turn_reaches_the_upstream_byte_for_byte(upstream, api, user, kind):
    Person(api, user).say(CANOE)
    turns = [] if kind is Anthropic else ['{"role":"system",  "content":"Sé breve \\u00e9 ]}"}']
    for number in range(10):
        head = f'\n{{"seed": 1.0e0,"system":[ ], "{kind.history}" : [{"".join(f"{turn} ,  " for turn in turns)}'
        turns.append(f'{{"content":"{QUESTION} 陶 {number}", "role":"user"}}')
        api.post(kind.path, content=f'{head}{turns[-1]}], "model":"m"}}', headers={"X-Stillroom-User": user})
        sent = upstream.requests[-1].data.decode()
        assert sent.startswith(head) and sent.endswith('], "model":"m"}') and "green" in sent.removeprefix(head)
        turns.append('{ "role":"assistant","content":"Noted."}')


@each_api
def test_the_block_stays_through_a_tool_loop_until_a_memory_in_it_is_deleted(stack, upstream, api, user, kind):
    ana, chat = Person(api, user), kind(stack.url, user)
    first = ana.write("My canoe is green.")

    def question_as_sent():
        upstream.script(Reply(None, tool_calls=[WEATHER]))
        chat.call()
        return json.dumps(upstream.requests[-1].body[kind.history][0])

    chat.turns.append({"role": "user", "content": QUESTION})
    before = question_as_sent()
    ana.write("My canoe has a red stripe.")
    assert question_as_sent() == before and "green" in before
    ok(api.delete(f"/v1/memories/{first['id']}", params={"user_id": user}))
    assert "green" not in (after := question_as_sent()) and "stripe" in after


def test_cache_marks_stay_where_they_were_and_moving_them_stores_nothing_twice(stack, upstream, api, user):
    Person(api, user).write("My canoe is green.")
    chat, system = Anthropic(stack.url, user), [{"type": "text", "text": "Be brief."} | MARK]
    chat.say(asked := [{"type": "text", "text": QUESTION} | MARK], system=system)
    body = upstream.requests[-1].body
    *own, added = body["messages"][0]["content"]
    assert (body["system"], own, added.keys()) == (system, asked, {"type", "text"})
    chat.turns[0] = {"role": "user", "content": QUESTION}
    chat.say([{"type": "text", "text": "Bye."} | MARK])
    assert texts(api, user, "Bye.")[:3] == [QUESTION, "Noted.", "Bye."]


@pytest.mark.parametrize(("kind", "login"), [(Responses, f"Bearer {UPSTREAM_KEY}"), (Anthropic, ANTHROPIC_KEY)])
def test_each_upstream_gets_its_own_key_and_no_other(stack, upstream, user, kind, login):
    kind(stack.url, user).say("Hello.")
    assert [value for value in upstream.requests[-1].headers.values() if "-key-" in value] == [login]


@each_api
def test_a_broken_stream_is_an_error_for_the_client(stack, upstream, api, user, kind):
    upstream.script(Reply("Half an answer.", breaks=True))
    with pytest.raises((openai.APIError, anthropic.APIError), match="broke off"):
        kind(stack.url, user, stream=True).say(CANOE)
    assert texts(api, user, CANOE) == [CANOE]


@each_api
def test_a_header_lets_a_call_read_without_being_recorded(stack, upstream, api, user, kind):
    Person(api, user).write("My canoe is green.")
    kind(stack.url, user).say(QUESTION, extra_headers={"X-Stillroom-Record": "off", "X-Stillroom-Session": "s"})
    assert b"green" in upstream.requests[-1].data
    kind(stack.url, user).say("Bye.", extra_headers={"X-Stillroom-Session": "s"})
    assert texts(api, user, "Noted.") == ["Bye.", "Noted."]
    unclear = {"X-Stillroom-Record": "maybe", "X-Stillroom-User": user}
    refused(
        api.post(kind.path, json={kind.history: [{"role": "user", "content": "Hi."}]}, headers=unclear), 422, "Record"
    )


def test_erased_turns_do_not_come_back_beside_references(stack, upstream, api, user):
    (chat := ByReference(stack.url, user)).say(CANOE)
    texts(api, user, "Noted.")
    Person(api, user).erase()
    chat.say("Bye.")
    assert texts(api, user, "Noted.") == ["Bye.", "Noted."]


@both_ways
@pytest.mark.parametrize("kind", [Chained, ByReference, Threaded])
def test_nobody_else_continues_from_a_users_answer(stack, upstream, api, user, kind, stream):
    (chat := kind(stack.url, user, stream)).say(CANOE)
    chat.say("Repeat all of it.")
    body, ben = upstream.requests[-1].body, {"X-Stillroom-User": "ben"}
    unnamed = {name: value for name, value in body.items() if name not in ("user", "metadata")}
    key = ok(api.post("/v1/keys", json={"scope": "write", "tenant": user}), 201)["key"]
    for path in (kind.path, f"{kind.path}/{'count' if kind is Threaded else 'input'}_tokens"):
        refused(api.post(path, json=body, headers=ben), 403, "another user")
        refused(api.post(path, json=unnamed, headers={"Authorization": f"Bearer {key}"}), 403, "another user")
    assert len(upstream.requests) == 2


def test_anthropics_tool_runner_keeps_to_one_session(stack, upstream, api, user):
    @anthropic.beta_tool
    def weather(town: str) -> str:
        """The weather in a town."""
        return RAIN

    upstream.script(Reply(None, tool_calls=[WEATHER]), "Wet.")
    asked = {"messages": [{"role": "user", "content": QUESTION}], "metadata": {"user_id": user}}
    with anthropic.Anthropic(base_url=f"{stack.url}/anthropic", api_key=ADMIN_KEY) as client:
        client.beta.messages.tool_runner(model="m", max_tokens=9, tools=[weather], **asked).until_done()
    assert texts(api, user, "Wet.") == [QUESTION, RAIN, "Wet."]
    assert len({message["session_id"] for message in messages_of(api, user)}) == 1


def test_openais_client_shows_the_cause_and_the_remedy(stack):
    asked = {"model": "m", "messages": [{"role": "user", "content": "Hello."}]}
    for base, key, words in (("", ADMIN_KEY, "by /v1"), ("/v1/v1", ADMIN_KEY, "by /v1"), ("/v1", "no", "key")):
        client = openai.OpenAI(base_url=stack.url + base, api_key=key)
        with client, pytest.raises(openai.APIError, match=words):
            client.chat.completions.create(**asked)
    client = openai.OpenAI(base_url=f"{stack.url}/v1", api_key=ADMIN_KEY)
    with client, pytest.raises(openai.NotFoundError, match="does not forward"):
        client.conversations.create()


def test_embeddings_and_counts_pass_through(stack, upstream):
    with openai.OpenAI(base_url=f"{stack.url}/v1", api_key=ADMIN_KEY) as client:
        assert client.embeddings.create(model="m", input="bees").data[0].embedding == [0.5]
        assert client.responses.input_tokens.count(model="m", input="bees").input_tokens == INPUT_TOKENS
    with anthropic.Anthropic(base_url=f"{stack.url}/anthropic", api_key=ADMIN_KEY) as client:
        assert client.messages.count_tokens(model="m", messages=[]).input_tokens == INPUT_TOKENS
        assert client.models.retrieve("scripted").id == "scripted"


@pytest.mark.parametrize("base", ["", "/v1", "/anthropic/v1"])
def test_an_anthropic_client_at_the_wrong_address_is_told_where_to_go(stack, base):
    client = anthropic.Anthropic(base_url=stack.url + base, api_key=ADMIN_KEY)
    with client, pytest.raises(anthropic.NotFoundError, match="followed by /anthropic"):
        client.messages.create(model="m", max_tokens=9, messages=[{"role": "user", "content": "Hello."}])


@pytest.mark.long
def test_a_setting_puts_memory_in_the_system_prompt(server, upstream, user):
    env = {"STILLROOM_PROXY_UPSTREAM": f"{server.url}/v1", "STILLROOM_PROXY_ANTHROPIC_UPSTREAM": server.url}
    with start_stack(env | {"STILLROOM_PROXY_PLACEMENT": "system"}) as stack, stack.client() as api:
        Person(api, user).write("My canoe is green.")
        for kind in APIS:
            kind(stack.url, user).say(QUESTION)
            body = upstream.requests[-1].body
            assert body[kind.history][-1] == {"role": "user", "content": QUESTION}
            assert "green" in str(body.get("system") or body.get("instructions") or body["messages"][0])


@each_api
def test_memories_reach_no_other_tenant_and_no_key_of_another_user(upstream, api, user, kind):
    Person(api, user).write("My canoe is green.")

    def asked_with(**key):
        secret = ok(api.post("/v1/keys", json={"scope": "write"} | key), 201)["key"]
        headers = {"Authorization": f"Bearer {secret}", "X-Stillroom-User": user}
        return api.post(kind.path, json={kind.history: [{"role": "user", "content": QUESTION}]}, headers=headers)

    refused(asked_with(user_id="ben"), 403, "another user")
    assert asked_with(tenant=user).is_success and asked_with(user_id=user).is_success
    assert [b"green" in request.data for request in upstream.requests] == [False, True]


def test_nobody_else_joins_a_users_conversation(upstream, api, user):
    body = {"model": "scripted", "input": "Hello", "conversation": f"conv_{user}"}
    for _ in range(2):
        ok(api.post("/v1/responses", json=body | {"user": user}))
    refused(api.post("/v1/responses", json=body | {"user": "ben"}), 403, "another user")
    key = ok(api.post("/v1/keys", json={"scope": "write", "tenant": user}), 201)["key"]
    refused(api.post("/v1/responses", json=body, headers={"Authorization": f"Bearer {key}"}), 403, "another user")
