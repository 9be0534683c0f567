"""The demo's steps."""

import os
import signal
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import redis

from stillroom import Context, Stillroom
from stillroom.assets_settings import AssetSettings
from stillroom.errors import StillroomError
from stillroom.settings import Settings
from stillroom_local.demo.screen import Screen
from stillroom_local.demo.script import (
    MAX_TOKENS,
    NEW_SESSION,
    ON_THE_STREAM,
    OVER_HTTP,
    QUESTIONS,
    USER,
    DemoChat,
    DemoQuestion,
)
from stillroom_local.launch import launched
from stillroom_local.settings import LocalSettings

_PATIENCE_SECONDS = 120


def run(screen: Screen, port: int, keep: bool) -> None:
    """Raises `StillroomError` if a question does not bring back what it should."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="stillroom-demo-") as scratch:
        # Run from the empty folder, the stack reads no `.env`.
        data, env, cwd = Path(scratch) / "data", default_settings(), Path(scratch)

        screen.step("Start a temporary stack")
        with launched(data, env, port, cwd) as stack, Stillroom(stack["gateway"], user_id=USER) as memory:
            screen.stack(stack)
            _tell(screen, memory, stack)
            screen.step("Stop every process, and start again from the data on disk")

        with launched(data, env, port, cwd) as stack, Stillroom(stack["gateway"], user_id=USER) as memory:
            screen.stack(stack)
            missed = _ask(screen, memory)
            screen.finish(missed, stack["gateway"] if keep and not missed else None)
            if missed:
                raise StillroomError(f"The demo did not recall: {', '.join(missed)}.")
            if keep:
                _stay()


def default_settings() -> dict[str, str]:
    """The demo must not write to the user's own stores or spend their keys, so only where programs are is kept."""
    local = LocalSettings.load()
    kept = {
        "STILLROOM_CACHE_DIR": str(Settings.load().cache_dir.expanduser().absolute()),
        "STILLROOM_CONDA_CHANNEL": AssetSettings.load().conda_channel,
        "STILLROOM_REDIS_SERVER": local.redis_server or "",
        "STILLROOM_MONGOD": local.mongod or "",
    }
    return {name: value for name, value in os.environ.items() if not name.upper().startswith("STILLROOM_")} | kept


def _tell(screen: Screen, memory: Stillroom, stack: dict[str, Any]) -> None:
    screen.step(f"Publish a chat from {OVER_HTTP.days_ago} days ago, over HTTP")
    screen.chat(OVER_HTTP.turns)
    published = memory.add(_messages(OVER_HTTP), session_id=OVER_HTTP.session_id, wait="ready")
    screen.remark(f"POST /v1/messages: {len(published.message_ids)} messages, status {published.status}")

    screen.step(f"Publish one from {ON_THE_STREAM.days_ago} days ago, straight to the Redis stream")
    screen.chat(ON_THE_STREAM.turns)
    with redis.Redis.from_url(stack["redis"], decode_responses=True) as bus:
        address = {"user_id": USER, "session_id": ON_THE_STREAM.session_id}
        entries = [bus.xadd("stillroom:messages", {**address, **message}) for message in _messages(ON_THE_STREAM)]
    screen.remark(f"XADD stillroom:messages: entries {entries[0]!s} to {entries[-1]!s}")
    _await_empty_streams(memory)

    screen.step("What was kept, and what was dropped")
    turns = [turn for chat in (OVER_HTTP, ON_THE_STREAM) for turn in memory.messages(chat.session_id)]
    screen.kept(turns, list(memory.memories(status="all")))


def _ask(screen: Screen, memory: Stillroom) -> list[str]:
    screen.step("Open a new session, and get the context for each question")
    screen.remark(f"POST /v1/sessions/open: {memory.open_session(NEW_SESSION).warmed} memories warmed")
    missed = []
    for question in QUESTIONS:
        context = memory.context(question.text, session_id=NEW_SESSION, max_tokens=MAX_TOKENS)
        recalled = is_recalled(question, context)
        screen.context(question, context, recalled)
        if not recalled:
            missed.append(repr(question.expect))
    return missed


def is_recalled(question: DemoQuestion, context: Context) -> bool:
    if question.expect is None:
        return True
    current = [memory.text for memory in context.memories if memory.status == "active" and not memory.outdated]
    return question.expect in context.prompt and any(question.expect in text for text in current)


def _messages(chat: DemoChat) -> list[dict[str, Any]]:
    start = datetime.now(UTC) - timedelta(days=chat.days_ago)
    return [
        {"role": role, "content": content, "created_at": (start + timedelta(seconds=20 * index)).isoformat()}
        for index, (role, content) in enumerate(chat.turns)
    ]


def _await_empty_streams(memory: Stillroom) -> None:
    """An entry put straight on the stream has no receipt. It is done when no step holds anything."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while any(stream.backlog for stream in memory.status().streams):
        if time.monotonic() > deadline:
            raise StillroomError(f"The workers did not finish within {_PATIENCE_SECONDS} seconds.")
        time.sleep(0.1)


def _stay() -> None:
    try:
        while True:
            time.sleep(3600)
    except KeyboardInterrupt:
        return
