"""Agent frameworks with their real packages: through the proxy, and through the adapters."""

import json

import agents
import anthropic
import openai
import pydantic_ai
import pytest
from anthropic.lib.tools import ToolError
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, message_to_dict
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.store.memory import InMemoryStore
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from stillroom import AsyncStillroom, Stillroom
from stillroom.integrations.anthropic import StillroomMemoryTool
from stillroom.integrations.langgraph import StillroomStore, with_memory
from stillroom.integrations.openai_agents import StillroomSession
from stillroom.integrations.pydantic_ai import StillroomMemory
from tests.support.proxied import ADMIN_KEY, CANOE, QUESTION, both_ways, messages_of, wait_until_recalled
from tests.support.scripted_llm import WEATHER, Reply, with_a_tool_call
from tests.support.stack import eventually

pytestmark = pytest.mark.slow

agents.set_tracing_disabled(True)


def weather(town: str) -> str:
    """The weather in a town."""
    return f"Rain in {town}."


@pytest.fixture
def memory(stack, user):
    with Stillroom(stack.url, ADMIN_KEY, user_id=user) as client:
        yield client


@pytest.fixture
async def awaited(stack, user):
    async with AsyncStillroom(stack.url, ADMIN_KEY, user_id=user) as client:
        yield client


@pytest.fixture
def remembers(upstream, api, user):
    """Checks an `ask(text, tools, conversation)`."""

    async def check(ask):
        upstream.answer = with_a_tool_call
        assert await ask(CANOE, [], "one") == "Noted."
        wait_until_recalled(api, user, "canoe")
        before, _, after = (await ask(QUESTION, [weather], "two")).partition(QUESTION)
        assert "stillroom-" not in before and "painted green" in after and "Rain in Leeds" in after
        eventually(
            lambda: any("Rain in" in str(m["content"]) for m in messages_of(api, user) if m["role"] == "assistant")
        )
        asked = [str(message["content"]) for message in messages_of(api, user) if message["role"] == "user"]
        assert len(asked) == 2 and "stillroom-" not in str(asked)

    return check


async def run_agent(url, user, text, tools, stream, **more):
    async with openai.AsyncOpenAI(
        base_url=f"{url}/v1", api_key=ADMIN_KEY, default_headers={"X-Stillroom-User": user}
    ) as client:
        model = agents.OpenAIResponsesModel("m", client)
        agent = agents.Agent(
            "helper", instructions="Be brief.", model=model, tools=list(map(agents.function_tool, tools))
        )
        if not stream:
            return (await agents.Runner.run(agent, text, **more)).final_output
        result = agents.Runner.run_streamed(agent, text, **more)
        async for _ in result.stream_events():
            pass
        return result.final_output


async def run_graph(model, tools, text, config, stream):
    async def answer(state, config):
        return {"messages": [await model.ainvoke(state["messages"], config)]}

    graph = StateGraph(MessagesState).add_node(answer).add_node("tools", ToolNode(tools)).add_edge(START, "answer")
    graph = graph.add_conditional_edges("answer", tools_condition).add_edge("tools", "answer").compile(InMemorySaver())
    async for _ in graph.astream({"messages": [text]}, config, stream_mode="messages" if stream else "values"):
        pass
    return graph.get_state(config).values["messages"][-1].text


@both_ways
async def test_the_agents_sdk_through_the_proxy(remembers, stack, user, stream):
    await remembers(lambda text, tools, _: run_agent(stack.url, user, text, tools, stream))


@both_ways
async def test_the_agents_sdk_with_a_session(remembers, upstream, awaited, user, stream):
    def ask(text, tools, conversation):
        session = StillroomSession(awaited, conversation)
        config = agents.RunConfig(call_model_input_filter=session.recall)
        return run_agent(upstream.url, user, text, tools, stream, session=session, run_config=config)

    await remembers(ask)


async def test_a_session_gives_back_its_items_as_they_were(awaited):
    session = StillroomSession(awaited, "s")
    items = [
        {"role": "user", "content": CANOE},
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "opaque"},
        {"type": "function_call", "id": "__fake_id__", "call_id": "c1", "name": "weather", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c1", "output": "Rain."},
        {
            "type": "message",
            "id": "__fake_id__",
            "role": "assistant",
            "content": [{"type": "output_text", "text": "Wet."}],
        },
    ]
    await session.add_items(items)
    assert (await session.get_items(), await session.get_items(2), await session.get_items(0)) == (
        items,
        items[-2:],
        [],
    )
    assert (await session.pop_item(), await session.get_items()) == (items[-1], items[:-1])
    await session.clear_session()
    assert (await session.get_items(), await session.pop_item()) == ([], None)


@both_ways
@pytest.mark.parametrize("responses", [False, True], ids=["chat", "responses"])
async def test_langchain_through_the_proxy(remembers, stack, user, stream, responses):
    options = {"default_headers": {"X-Stillroom-User": user}, "use_responses_api": responses, "streaming": stream}
    model = ChatOpenAI(model="m", base_url=f"{stack.url}/v1", api_key=ADMIN_KEY, **options)
    await remembers(
        lambda text, tools, thread: run_graph(
            model.bind_tools(tools), tools, text, {"configurable": {"thread_id": thread}}, stream
        )
    )


@both_ways
async def test_a_graphs_model_node_with_memory(remembers, stack, upstream, user, stream):
    model = ChatOpenAI(model="m", base_url=f"{upstream.url}/v1", api_key="unused")

    async def ask(text, tools, thread):
        with Stillroom(stack.url, ADMIN_KEY) as client:
            config = {"configurable": {"thread_id": thread, "user_id": user}}
            return await run_graph(with_memory(model.bind_tools(tools), client), tools, text, config, stream)

    await remembers(ask)


async def test_langchains_agent_with_memory(remembers, stack, upstream, user):
    model = ChatOpenAI(model="m", base_url=f"{upstream.url}/v1", api_key="unused")

    async def ask(text, tools, thread):
        with Stillroom(stack.url, ADMIN_KEY) as client:
            agent = create_agent(with_memory(model, client), tools)
            state = await agent.ainvoke({"messages": [text]}, {"configurable": {"thread_id": thread, "user_id": user}})
            return state["messages"][-1].text

    await remembers(ask)


def test_a_namespace_that_does_not_start_with_its_user_is_warned_of(memory, user):
    for namespace in (("memories", "ana"), (f"app-{user}", user)):
        with pytest.warns(UserWarning, match="Start the namespace with the user's id"):
            StillroomStore(memory).put(namespace, "a", {"text": "Likes oolong."})


async def test_the_clients_user_does_not_stand_in_for_a_run_that_names_none(awaited):
    agent = pydantic_ai.Agent("test", capabilities=[StillroomMemory(awaited, lambda run: run.deps)])
    with pytest.raises(ValueError, match="returned no id"):
        await agent.run(QUESTION)


def test_the_store_answers_as_langgraphs_own_does(memory, user):
    def answers(store):
        store.put((user, "notes"), "a", {"text": "Likes oolong.", "rank": 1})
        store.put((user, "notes"), "a", {"text": "Likes green tea.", "rank": 2})
        store.put((user, "notes", "boats"), "a/b 陶", {"rank": 5, "hull": {"colour": "red"}, "log": "A canoe. " * 3000})
        store.put((user, "notes2"), "a", {})
        store.put((user, "gone"), "a", {"rank": 9})
        for _ in range(2):
            store.delete((user, "gone"), "a")
        filters = (None, {"rank": 2}, {"rank": {"$gte": 3}}, {"hull": {"colour": "red"}})
        found = [store.search((user, "notes"), filter=one) for one in filters]
        return (
            [item and item.value for item in (store.get((user, name), "a") for name in ("notes", "notes2", "gone"))],
            [sorted((item.namespace, item.key, json.dumps(item.value)) for item in items) for items in found],
            [
                store.list_namespaces(prefix=(user, "notes"), **more)
                for more in ({}, {"max_depth": 2}, {"suffix": ("boats",)})
            ],
        )

    store = StillroomStore(memory)
    assert answers(store) == answers(InMemoryStore())
    assert [store.search((user,), query=query, limit=1)[0].value["rank"] for query in ("which tea?", "canoe")] == [2, 5]
    assert "green tea" in memory.context("Which tea do I like?").prompt
    assert store.search((f"{user}0",)) == []


@both_ways
async def test_pydantic_ai(remembers, upstream, stack, user, stream):
    async def ask(text, tools, _):
        model = OpenAIChatModel("m", provider=OpenAIProvider(base_url=f"{upstream.url}/v1", api_key="unused"))
        async with AsyncStillroom(stack.url, ADMIN_KEY) as client:
            agent = pydantic_ai.Agent(model, tools=tools, capabilities=[StillroomMemory(client, lambda run: run.deps)])
            if not stream:
                return (await agent.run(text, deps=user)).output
            async with agent.run_stream(text, deps=user) as result:
                return await result.get_output()

    await remembers(ask)


def test_anthropics_memory_tool_keeps_files_as_keyed_memories(memory, upstream):
    tool = StillroomMemoryTool(memory)
    create = {"command": "create", "path": "/memories/a/boat.md", "file_text": "The canoe is red.\n"}
    upstream.script(
        Reply(None, tool_calls=[WEATHER | {"function": {"name": "memory", "arguments": json.dumps(create)}}])
    )
    with anthropic.Anthropic(base_url=upstream.url, api_key="unused") as client:
        asked = [{"role": "user", "content": "Note it."}]
        client.beta.messages.tool_runner(model="m", max_tokens=9, messages=asked, tools=[tool]).until_done()
    tool.call({"command": "str_replace", "path": create["path"], "old_str": "red", "new_str": "green"})
    tool.call({"command": "insert", "path": create["path"], "insert_line": 0, "insert_text": "# Boats\n"})
    tool.call({"command": "create", "path": "/memories/ab", "file_text": ""})
    tool.call({"command": "rename", "old_path": "/memories/a", "new_path": "/memories/b/"})
    assert tool.call({"command": "view", "path": "/memories"}).split("\n")[1:] == [
        "0\t/memories/ab",
        "28\t/memories/b/boat.md",
    ]
    assert (
        tool.call({"command": "view", "path": "/memories/b/boat.md", "view_range": [2, 2]})
        == "     2\tThe canoe is green."
    )
    assert "green" in memory.context(QUESTION).prompt
    for path in ("/memories/../etc", "/memories/a", "/memories"):
        with pytest.raises(ToolError, match=path):
            tool.call({"command": "delete", "path": path})
    tool.call({"command": "delete", "path": "/memories/b"})
    assert [one.key for one in memory.memories()] == ["/memories/ab"]


def test_add_takes_langchain_messages_and_responses_items(memory, upstream):
    call = AIMessage("", tool_calls=[{"name": "weather", "args": {"town": "Leeds"}, "id": "call_1"}])
    chain = [HumanMessage([CANOE]), call, message_to_dict(ToolMessage("Rain.", tool_call_id="call_1")), ("ai", "Wet.")]
    upstream.script(Reply("Looking.", tool_calls=[WEATHER]))
    with openai.OpenAI(base_url=f"{upstream.url}/v1", api_key="unused") as client:
        response = client.responses.create(model="m", input="Weather?")
    result = {"type": "function_call_output", "call_id": "call_1", "output": "Rain."}
    memory.add([*chain, {"type": "reasoning", "id": "rs_1", "summary": []}, response, result], wait="stored")
    sent = [turn for turn in memory.context(session_id="default").to_openai() if turn["role"] != "system"]
    assert sent[1]["tool_calls"] == [WEATHER] and sent[5]["tool_calls"][0]["function"] == WEATHER["function"]
    assert [turn["content"] for turn in sent] == [CANOE, None, "Rain.", "Wet.", "Looking.", None, "Rain."]


def test_a_context_can_go_after_the_last_user_turn(memory):
    memory.remember(CANOE)
    context = memory.context(QUESTION)
    system, asked = context.to_openai(QUESTION, system="Be brief.", placement="user")
    assert (system["content"], asked["content"]) == ("Be brief.", f"{QUESTION}\n{context.prompt}")
    arguments = context.to_anthropic(QUESTION, system="Be brief.", placement="user")
    assert arguments["system"] == "Be brief."
    assert [block["text"] for block in arguments["messages"][0]["content"]] == [QUESTION, context.prompt]
    assert "green" in context.to_openai(QUESTION)[0]["content"] and "green" in context.to_anthropic(QUESTION)["system"]
