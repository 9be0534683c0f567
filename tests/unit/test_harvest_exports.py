"""The exports of ChatGPT and Claude.ai, and OpenAI-style and ShareGPT files."""

import json

import pytest

from stillroom_harvest.conversation import moment
from tests.support import transcripts as t
from tests.support.transcripts import chatgpt_node, chatgpt_tree, claude_ai_chat, claude_ai_message, text

ROOT = "00000000-0000-4000-8000-000000000000"


@pytest.fixture
def read(tmp_path):
    return lambda *items: t.read(tmp_path / "conversations.json", json.dumps(items))


def test_chatgpt_follows_the_current_node_past_edits_and_regenerations(read):
    nodes = [chatgpt_node(0, "user", "one"), chatgpt_node(1, "assistant", "kept")]
    nodes += [chatgpt_node(2, "assistant", "regenerated", parent=0), chatgpt_node(3, "user", "edited", parent=-1)]
    got = read(chatgpt_tree("c", nodes, current_node="n1"))
    assert got.said == ["u: one", "a: kept"]
    assert (got.conversations[0].title, moment(got.turns[1].time)) == ("About c", t.at(1))
    assert read(chatgpt_tree("c", nodes, current_node=None)).said == ["u: edited"]


@pytest.mark.parametrize("parent", [1, 77], ids=["cycle", "missing"])
def test_chatgpt_survives_a_bad_parent(read, parent):
    nodes = [chatgpt_node(0, "user", "one", parent=parent), chatgpt_node(1, "assistant", "two")]
    assert read(chatgpt_tree("c", nodes)).said == ["u: one", "a: two"]


def test_chatgpt_leaves_out_what_the_page_never_showed_as_a_turn(read):
    kinds = ("code", "execution_output", "thoughts", "reasoning_recap", "tether_quote", "sonic_webpage", "system_error")
    nodes = [
        chatgpt_node(0, "system", "noise"),
        chatgpt_node(1, "user", content={"content_type": "user_editable_context", "user_profile": "noise"}),
        chatgpt_node(2, "user", "noise", metadata={"is_visually_hidden_from_conversation": True}),
        chatgpt_node(3, "user", {"content_type": "image_asset_pointer"}, "Draw this.", kind="multimodal_text"),
        chatgpt_node(4, "assistant", '{"prompt": "noise"}', recipient="dalle.text2im"),
        chatgpt_node(5, "tool", "noise"),
        *(chatgpt_node(n, "assistant", "noise", kind=kind) for n, kind in enumerate(kinds, 6)),
        chatgpt_node(13, "assistant", "Here.", create_time=None),
    ]
    assert read(chatgpt_tree("c", nodes)).said == ["u: Draw this.", "a: Here."]


def test_chatgpt_drops_citations_and_keeps_the_words_between_other_markers(read):
    reply = '\ue203Go to \ue200entity\ue202["city","Leeds"]\ue201.\ue204 \ue200cite\ue202turn0search1\ue201 Soon.'
    assert read(t.chatgpt("c", ["Where?", reply])).said[1] == "a: Go to Leeds. Soon."


def test_chatgpt_honours_do_not_remember(read):
    got = read(t.chatgpt("a", ["private"]) | {"is_do_not_remember": True}, t.chatgpt("b", ["public"]))
    assert got.said == ["u: public"]


def test_claude_ai_prefers_blocks_to_the_flat_text(read):
    noise = [{"type": kind, "text": "noise"} for kind in ("thinking", "tool_use", "tool_result", "token_budget")]
    old = "<antThinking>noise</antThinking>Here.\n<antArtifact identifier='a'>noise</antArtifact>"
    placeholder = "Done.\n```\nThis block is not supported on your current device yet.\n```\n"
    messages = [
        claude_ai_message(0, "human", text("Said.", "voice_note"), attachments=[{"extracted_content": "noise"}]),
        claude_ai_message(1, "assistant", *noise, text("Answer."), text="noise Answer."),
        claude_ai_message(2, "assistant", *noise, text="noise"),
        claude_ai_message(3, "assistant", text(old), created_at="2026-02-03T09:00:03+00:00"),
        claude_ai_message(4, "assistant", text=placeholder),
    ]
    got = read(claude_ai_chat("empty", []), claude_ai_chat("c", messages))
    assert got.said == ["u: Said.", "a: Answer.", "a: Here.", "a: Done."]
    assert [moment(turn.time) for turn in got.turns] == [t.at(n) for n in (0, 1, 3, 4)]


def test_claude_ai_drops_retries_only_where_links_tell_them(read):
    messages = t.claude_ai("c", ["one", "first try"])["chat_messages"]
    messages.append(claude_ai_message(2, "assistant", text("second try")))
    linked = [one | {"parent_message_uuid": parent} for one, parent in zip(messages, (ROOT, "m0", "m0"), strict=True)]
    assert len(read(claude_ai_chat("c", messages)).said) == 3
    assert read(claude_ai_chat("c", linked)).said == ["u: one", "a: second try"]
    assert read(claude_ai_chat("c", linked, current_leaf_message_uuid="m1")).said == ["u: one", "a: first try"]


def test_openai_style_keeps_only_words_and_invents_no_date(read):
    messages = [
        *({"role": role, "content": "noise"} for role in ("system", "developer", "tool", "function", "narrator")),
        {"role": "user", "name": "ana", "content": [text("<image>What is it?"), {"type": "image_url"}]},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
        {"role": "assistant", "function_call": {"name": "f"}},
        {
            "role": "assistant",
            "content": [{"type": "reasoning", "value": "noise"}, {"type": "text", "value": "A jug."}],
        },
        {"role": "assistant", "content": "<think>noise</think>\nOf clay."},
    ]
    got = read({"messages": messages, "tools": [{"description": "noise"}]}, {"messages": messages[-1:]})
    assert got.said == ["u: What is it?", "a: A jug.", "a: Of clay.", "a: Of clay."]
    assert {turn.time for turn in got.turns} == {None}
    assert (got.turns[0].name, got.reading.findings.skipped["unknown role"]) == ("ana", 1)


@pytest.mark.parametrize("layout", ["bare list", "a message a line", "a record a line", "a list a line", "wrapper"])
def test_openai_style_comes_in_many_layouts(tmp_path, layout):
    record = t.openai("", ["one", "two"])
    content = {
        "bare list": json.dumps(record["messages"]),
        "a message a line": record["messages"],
        "a record a line": [record],
        "a list a line": [record["messages"]],
        "wrapper": json.dumps({"conversations": [record]}),
    }[layout]
    got = t.read(tmp_path / "chats", content)
    assert (got.reading.format, len(got.conversations), got.said) == ("openai", 1, ["u: one", "a: two"])


def test_sharegpt_takes_roles_in_any_spelling_and_order_but_guesses_none(read):
    roles = ("GPT", "system", "Human", "user", "function_call", "observation", "moderator", "assistant")
    items = [{"from": role, "value": role} for role in roles] + [{"role": "user", "content": "last"}]
    got = read({"conversations": items, "system": "noise", "tools": "noise"})
    assert got.said == ["a: GPT", "u: Human", "u: user", "a: assistant", "u: last"]


def test_a_role_or_a_time_that_is_not_understood_is_warned_of(read):
    messages = [
        claude_ai_message(0, " Human", text("one"), created_at="03/02/2026"),
        claude_ai_message(1, "robot", text("two")),
    ]
    got = read(claude_ai_chat("c", messages))
    assert got.said == ["u: one"]
    time, role = map(str, got.reading.warnings)
    assert ("record 1: a time" in time, "unknown role" in role) == (True, True)


def test_sharegpt_undoes_scraping(read):
    page = '<div class="markdown"><p>Use &lt;b&gt;:</p><pre><div>python<button>Copy code</button></div>'
    page += "<code>x = 1</code></pre></div>"
    got = read(t.sharegpt("s", ["2 / 2Is <b>bold</b> HTML?", page, "3 / 4 of a cup"]))
    assert got.said == ["u: Is <b>bold</b> HTML?", "a: Use <b>:\n\n```\nx = 1\n```", "u: 3 / 4 of a cup"]


def test_records_that_share_an_id_or_an_opening_stay_apart(read):
    got = read(*(t.sharegpt("same", texts) for texts in (["a", "b", "c"], ["x", "y"], ["a", "b", "d"])))
    assert len({conversation.id for conversation in got.conversations}) == 3
    assert len(got.turns) == 8


def test_a_longer_copy_of_a_record_adds_only_its_end(read):
    got = read(t.openai("", ["a", "b"]), t.openai("", ["a", "b", "c"]))
    assert got.said == ["u: a", "a: b", "u: c"]
    assert len({conversation.id for conversation in got.conversations}) == 1
