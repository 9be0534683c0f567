"""The MCP server, through the official client, and the hook of docs/mcp.md."""

import json
import shlex

from mcp import Client, StdioServerParameters

from stillroom import AsyncStillroom
from stillroom_cli.mcp_server import build_server
from tests.support.manual import ROOT, blocks
from tests.support.relay import dead_address
from tests.support.stack import STILLROOM
from tests.support.terminal import Terminal


async def test_the_official_client_lists_and_calls_every_tool(stack, ana):
    arguments = [*STILLROOM[1:], "mcp", "--user", ana.id, "--project", "kiln", "--url", stack.url]
    async with Client(StdioServerParameters(command=STILLROOM[0], args=arguments)) as client:
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == {"search_memories", "get_context", "remember", "forget"}
        assert not [name for tool in tools for name in tool.input_schema["properties"] if "user" in name]

        call = client.call_tool
        kept = (await call("remember", {"text": "We deploy on Tuesdays.", "user_id": "other"})).structured_content
        assert [(memory["id"], memory["project"]) for memory in ana.memories()] == [(kept["id"], "kiln")]
        found = await call("search_memories", {"query": "When do we deploy?"})
        assert found.structured_content["memories"] == [kept]
        for asked in ({}, {"query": "When do we deploy?"}):
            assert "Tuesdays" in (await call("get_context", asked)).content[0].text
        assert (await call("forget", {"memory_id": "no-such-id"})).is_error
        assert not (await call("forget", {"memory_id": kept["id"]})).is_error
        assert not ana.memories()


async def test_a_model_is_told_that_the_gateway_is_down():
    with dead_address() as address:
        memory = AsyncStillroom(f"http://{address}", user_id="ana", retries=0)
        async with memory, Client(build_server(memory, None, None)) as client:
            result = await client.call_tool("search_memories", {"query": "bees"})
    assert result.is_error and "stillroom up" in result.content[0].text


def test_the_hook_gives_an_agent_its_own_project(stack, ana, capsys, monkeypatch, tmp_path):
    (settings,) = (json.loads(code) for _, code in blocks(ROOT / "docs/mcp.md", "json") if "hooks" in code)
    _, *words = shlex.split(settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"])
    (tmp_path / "kiln/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "kiln")
    ana.write("We deploy on Tuesdays.", project="kiln")
    ana.write("We deploy on Sundays.", project="loom")
    run, event = Terminal(capsys), json.dumps({"prompt": "When do we deploy?"})
    out = run(*words, "--user", ana.id, "--url", stack.url, typed=event).out
    assert "Tuesdays" in out and "Sundays" not in out
    with dead_address() as address:
        assert run(*words, "--url", f"http://{address}", typed=event).out == ""
