"""What the SDK offers, and the forms that it gives a context."""

import subprocess
import sys

import stillroom
from stillroom import Context
from tests.support.manual import ROOT

ERRORS = {
    "BadArgument": "StillroomError",
    "ConnectionFailed": "StillroomError",
    "TimedOut": "ConnectionFailed",
    "APIError": "StillroomError",
    **dict.fromkeys(["InvalidRequest", "Unauthorized", "Forbidden", "NotFound"], "APIError"),
    **dict.fromkeys(["Conflict", "RateLimited", "ServerError"], "APIError"),
}
CLIENTS = {"Stillroom", "AsyncStillroom", "Publisher", "AsyncPublisher"}
REPLIES = {"Context", "Memory", "Message", "Published", "Receipt", "SearchResult", "Session", "Turn"}
CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}


def context_of(*turns):
    usual = {"id": "m", "session_id": "s1", "created_at": "2026-03-01T09:00:00Z"}
    read = {"memories": [], "route": "warm", "reason": "", "trace_id": "t", "tokens": 1}
    return Context(**read, prompt="all", memory_prompt="memories", recent=[usual | turn for turn in turns])


def test_the_public_names_and_the_tree_of_errors():
    assert set(stillroom.__all__) == {"StillroomError", *ERRORS, *CLIENTS, *REPLIES}
    assert [getattr(stillroom, name).__name__ for name in stillroom.__all__] == stillroom.__all__
    assert {name: getattr(stillroom, name).__bases__[0].__name__ for name in ERRORS} == ERRORS


def test_every_call_is_documented():
    page = (ROOT / "docs/sdk.md").read_text()
    assert not [name for name in dir(stillroom.Stillroom) if not name.startswith("_") and f"`{name}" not in page]


def test_a_client_loads_no_model_or_store_driver():
    code = "import sys; from stillroom import Stillroom; Stillroom(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"numpy", "onnxruntime", "tokenizers", "spacy", "redis", "pymongo", "qdrant_client", "openai"}


def test_a_question_that_was_published_first_is_asked_once():
    assert context_of({"role": "user", "content": "Why?"}).to_openai("Why?", system="Be brief.") == [
        {"role": "system", "content": "Be brief.\n\nmemories"},
        {"role": "user", "content": "Why?"},
    ]


def test_tool_calls_cross_between_providers():
    context = context_of({"role": "assistant", "tool_calls": [CALL]})
    result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "Rain."}]}
    assert context.to_openai(result)[1:] == [
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c1", "content": "Rain."},
    ]
    opening, call, answer = context.to_anthropic({"role": "tool", "tool_call_id": "c1", "content": "Rain."})["messages"]
    assert opening["role"] == answer["role"] == "user"
    assert call["content"] == [{"type": "tool_use", "id": "c1", "name": "weather", "input": {"city": "Oslo"}}]
    assert answer["content"][0]["tool_use_id"] == "c1"


def test_a_call_or_a_result_that_is_alone_is_left_out():
    context = context_of(
        {"role": "tool", "tool_call_id": "c0", "content": "Sun."}, {"role": "assistant", "tool_calls": [CALL]}
    )
    assert context.to_openai("Well?")[1:] == [{"role": "user", "content": "Well?"}]
