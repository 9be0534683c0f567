"""The MCP server, through the official client, and the hook of docs/mcp.md."""

import json
import shlex
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from stillroom import AsyncStillroom
from stillroom.mcp_tools import Seat, build_server
from tests.support.manual import ROOT, blocks
from tests.support.person import Person, refused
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


@asynccontextmanager
async def over_http(url, key, mode="auto", **named):
    headers = {"Authorization": f"Bearer {key}"} | {f"X-Stillroom-{name}": value for name, value in named.items()}
    http = httpx2.AsyncClient(headers=headers, timeout=90, trust_env=False)
    async with http, Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client:
        yield client.call_tool


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_official_client_calls_every_tool_over_http(keyed_stack, with_key, mode):
    ana = Person(admin := with_key())
    async with over_http(keyed_stack.url, admin.key["key"], mode, User=ana.id, Project="kiln") as call:
        kept = (await call("remember", {"text": "We deploy on Tuesdays.", "type": "", "key": None})).structured_content
        assert [(m["id"], m["project"], m["type"]) for m in ana.memories()] == [(kept["id"], "kiln", "note")]
        found = await call("search_memories", {"query": "When do we deploy?", "limit": None, "user_id": "other"})
        assert found.structured_content["memories"] == [kept]
        assert "Tuesdays" in (await call("get_context", {"query": None, "max_tokens": ""})).content[0].text
        assert not (await call("forget", {"memory_id": kept["id"]})).is_error
    assert not ana.memories()


async def test_over_http_a_key_reaches_only_what_it_reaches_elsewhere(keyed_stack, with_key):
    ana, url = Person(admin := with_key()), keyed_stack.url
    kept = ana.write("We deploy on Tuesdays.")
    async with over_http(url, with_key("read", admin.key["tenant"], user_id=ana.id).key["key"]) as call:
        assert "Tuesdays" in (await call("get_context", {})).content[0].text
        assert "scope" in (await call("forget", {"memory_id": kept["id"]})).content[0].text
    async with over_http(url, with_key().key["key"], User=ana.id) as call:
        assert "Tuesdays" not in (await call("get_context", {})).content[0].text
        assert (await call("forget", {"memory_id": kept["id"]})).is_error
    async with over_http(url, admin.key["key"]) as call:
        assert "X-Stillroom-User" in (await call("get_context", {})).content[0].text
    bound = with_key("write", admin.key["tenant"], user_id="ben")
    refused(bound.post("/mcp", json={}, headers={"X-Stillroom-User": ana.id}), 403, "another user")
    assert len(ana.memories()) == 1


async def test_a_model_is_told_that_the_gateway_is_down():
    with dead_address() as address:
        memory = AsyncStillroom(f"http://{address}", user_id="ana", retries=0)
        async with memory, Client(build_server(lambda: Seat(memory, None, None))) as client:
            result = await client.call_tool("search_memories", {"query": "bees"})
    assert result.is_error and "stillroom up" in result.content[0].text


def test_the_hook_gives_an_agent_its_own_project(stack, ana, capsys, monkeypatch, tmp_path):
    (settings,) = (json.loads(code) for _, code in blocks(ROOT / "docs/mcp.md", "json") if "hooks" in code)
    _, *words = shlex.split(settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"])
    (tmp_path / "kiln/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "kiln")
    ana.write("We deploy on Tuesdays.", project="kiln")
    ana.write("We deploy on Sundays.", project="loom")
    run, event = Terminal(capsys), json.dumps({"prompt": "When do we deploy? \ud83d"})
    out = run(*words, "--user", ana.id, "--url", stack.url, typed=event).out
    assert "Tuesdays" in out and "Sundays" not in out
    with dead_address() as address:
        assert run(*words, "--url", f"http://{address}", typed=event).out == ""


async def test_one_header_reads_spaces_and_only_the_other_writes(keyed_stack, with_key):
    ana, url = Person(admin := with_key()), keyed_stack.url
    Person(admin).write("We deploy on Tuesdays.", space="team")
    async with over_http(url, admin.key["key"], User=ana.id, Spaces="docs, team") as call:
        assert "Tuesdays" in (await call("get_context", {"query": "When do we deploy?"})).content[0].text
        await call("remember", {"text": "My desk is by the window."})
    async with over_http(url, admin.key["key"], User=ana.id, Space="team") as call:
        assert "Tuesdays" not in (await call("get_context", {"query": "When do we deploy?"})).content[0].text
        kept = (await call("remember", {"text": "Standup is at ten."})).structured_content
        assert [one["id"] for one in ana.memories(space="team")] == [kept["id"]] and len(ana.memories()) == 1
        assert not (await call("forget", {"memory_id": kept["id"]})).is_error
