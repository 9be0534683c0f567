"""A chat model with memory, for a graph's model node."""

import asyncio
from collections.abc import Sequence
from typing import Any, cast

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, convert_to_messages
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from stillroom.client.clients import Stillroom
from stillroom.client.outgoing import DEFAULT_SESSION
from stillroom.integrations.turns import expect_client, query_of, with_block
from stillroom.model.dialects import Raw
from stillroom.model.fields import MAX_MESSAGES


def with_memory(
    model: Runnable[Any, AIMessage],
    client: Stillroom,
    *,
    agent_id: str | None = None,
    project: str | None = None,
    max_tokens: int = 1500,
) -> Runnable[Sequence[Any], AIMessage]:
    """Invoke it with a list of messages. The config's `user_id` names the user, and its `thread_id` the session."""
    expect_client(client, Stillroom)

    def place(config: RunnableConfig) -> Raw:
        named = config.get("configurable", {})
        user_id, session_id = named.get("user_id"), str(named.get("thread_id") or DEFAULT_SESSION)
        user_id = None if user_id is None else str(user_id)
        return {"user_id": user_id, "session_id": session_id, "agent_id": agent_id, "project": project}

    def recalled(messages: list[BaseMessage], config: RunnableConfig) -> list[BaseMessage]:
        asked = next((message for message in reversed(messages) if isinstance(message, HumanMessage)), None)
        if asked is None:
            return messages
        spaces = config.get("configurable", {}).get("spaces")
        found = client.context(query_of(asked.content), recent=0, max_tokens=max_tokens, spaces=spaces, **place(config))
        longer = asked.model_copy(update={"content": with_block(asked.content, found.memory_prompt)})
        return [longer if message is asked else message for message in messages]

    def record(messages: list[BaseMessage], reply: AIMessage, config: RunnableConfig) -> AIMessage:
        answered = max(
            (count for count, message in enumerate(messages, 1) if isinstance(message, AIMessage)), default=0
        )
        new = [message for message in messages[answered:] if not isinstance(message, SystemMessage)]
        # Some servers give every reply the same id.
        client.add([*new, reply.model_copy(update={"id": None})][-MAX_MESSAGES:], **place(config))
        return reply

    def invoke(given: Sequence[Any], config: RunnableConfig) -> AIMessage:
        messages = _messages(given)
        return record(messages, model.invoke(recalled(messages, config), config), config)

    async def ainvoke(given: Sequence[Any], config: RunnableConfig) -> AIMessage:
        messages = _messages(given)
        reply = await model.ainvoke(await asyncio.to_thread(recalled, messages, config), config)
        return await asyncio.to_thread(record, messages, reply, config)

    class WithMemory(RunnableLambda[Sequence[Any], AIMessage]):
        def bind_tools(self, *tools: Any, **options: Any) -> Runnable[Sequence[Any], AIMessage]:
            bound = cast(BaseChatModel, model).bind_tools(*tools, **options)
            return with_memory(bound, client, agent_id=agent_id, project=project, max_tokens=max_tokens)

    return WithMemory(invoke, ainvoke, name="stillroom")


def _messages(given: Sequence[Any]) -> list[BaseMessage]:
    return convert_to_messages([given] if isinstance(given, str) else given)
