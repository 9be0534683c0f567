"""Adds what is remembered to a chat request."""

import asyncio
from dataclasses import replace
from typing import Any, Literal

from stillroom.context.request import LiveTurn
from stillroom.logs import describe, log
from stillroom.model.api import ContextRequest
from stillroom.recall.quoting import shortened
from stillroom_gateway.proxy.recording import Exchange
from stillroom_gateway.proxy.settings import ProxySettings
from stillroom_gateway.reads.context import ContextBuilder
from stillroom_gateway.reads.live import live_of

State = Literal["ok", "degraded", "unavailable", "off"]

_QUERY_CHARACTERS = 4000


async def recall(
    contexts: ContextBuilder, settings: ProxySettings, exchange: Exchange
) -> tuple[State, str, str | None]:
    """How it went, the block for the prompt, and the read's trace id."""
    # Only the turns of this request are left out of the memories, since some applications send just the newest.
    turns = [LiveTurn(turn.role, turn.text.encode(errors="replace").decode()) for turn in exchange.sent]
    live = live_of(turns, None, turns, exchange.session_id)
    request = ContextRequest(
        user_id=exchange.owner.user_id,
        # Only a named session can hold more than the request does, so only its summary is worth the tokens.
        session_id=exchange.session_id if exchange.named_session else None,
        query=shortened(live.text or "", _QUERY_CHARACTERS),
        max_tokens=settings.proxy_context_tokens,
        agent_id=exchange.agent_id,
        project=exchange.project,
        recent=0,
    )
    try:
        async with asyncio.timeout(settings.proxy_context_seconds):
            found = await contexts.build(exchange.owner, request, replace(live, text=request.query or None))
    except Exception as error:  # noqa: BLE001 - whatever is wrong with memory, the chat goes on
        log.warning("chat without memory", request_id=exchange.request_id, error=describe(error))
        return "unavailable", "", None
    return "degraded" if found.degraded else "ok", found.memory_prompt, found.trace_id


def with_memory(messages: list[Any], block: str) -> list[Any]:
    """At the end of the application's system prompt, since many chat templates refuse a second one."""
    first, *rest = messages
    if isinstance(first, dict) and first.get("role") in ("system", "developer"):
        if isinstance(content := first.get("content"), str):
            return [first | {"content": f"{content}\n\n{block}"}, *rest]
        if isinstance(content, list):
            return [first | {"content": [*content, {"type": "text", "text": block}]}, *rest]
    return [{"role": "system", "content": block}, *messages]
