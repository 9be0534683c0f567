"""A session for the OpenAI Agents SDK, and memories before each of its model calls."""

from collections.abc import Sequence
from typing import Any

from agents import TResponseInputItem
from agents.memory import SessionABC
from agents.run_config import CallModelData, ModelInputData

from stillroom.client.clients import AsyncStillroom
from stillroom.client.outgoing import new_id
from stillroom.integrations.turns import expect_client, query_of, with_block
from stillroom.model.api import Turn
from stillroom.model.dialects import Raw, from_responses_item
from stillroom.model.fields import MAX_MESSAGES
from stillroom.model.messages import text_of


class StillroomSession(SessionABC):
    """Pass it as `session`, and its `recall` as `RunConfig.call_model_input_filter`."""

    def __init__(
        self,
        client: AsyncStillroom,
        session_id: str,
        *,
        user_id: str | None = None,
        agent_id: str | None = None,
        project: str | None = None,
        max_tokens: int = 1500,
        spaces: Sequence[str] | None = None,
    ) -> None:
        expect_client(client, AsyncStillroom)
        self._spaces = spaces
        self.session_id, self._client, self._user_id, self._max_tokens = session_id, client, user_id, max_tokens
        self._place: Raw = {"user_id": user_id, "session_id": session_id, "agent_id": agent_id, "project": project}

    async def recall(self, call: CallModelData[Any]) -> ModelInputData:
        """Adds the memories to the last user turn of a model's input. The session does not keep them."""
        items: list[Any] = list(call.model_data.input)
        asked = [at for at, item in enumerate(items) if item.get("role") == "user"]
        if asked:
            content = items[asked[-1]]["content"]
            found = await self._client.context(
                query_of(content), recent=0, max_tokens=self._max_tokens, spaces=self._spaces, **self._place
            )
            items[asked[-1]] = items[asked[-1]] | {"content": with_block(content, found.memory_prompt, "input_text")}
        return ModelInputData(items, call.model_data.instructions)

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        items = [item for turn in await self._turns() for item in _items(turn)]
        return items if limit is None else items[max(len(items) - limit, 0) :]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        for start in range(0, len(items), MAX_MESSAGES):
            messages = [_message(dict(item)) for item in items[start : start + MAX_MESSAGES]]
            await self._client.add(messages, wait="stored", **self._place)

    async def pop_item(self) -> TResponseInputItem | None:
        """Erases the last item, with what was remembered of it."""
        if not (turns := await self._turns()):
            return None
        await self._client.erase_message(turns[-1].id, session_id=self.session_id, user_id=self._user_id)
        last: TResponseInputItem = _items(turns[-1])[-1]
        return last

    async def clear_session(self) -> None:
        """Erases the session, with what was remembered of it."""
        await self._client.erase_session(self.session_id, user_id=self._user_id)

    async def _turns(self) -> list[Turn]:
        return [turn async for turn in self._client.messages(self.session_id, user_id=self._user_id)]


def _message(item: Raw) -> Raw:
    """`item` holds what the chat message lacks, so that the item comes back as it was."""
    message = from_responses_item(item)
    moved = "content" if "role" in item else "output" if message["role"] == "tool" else None
    return message | {"id": new_id(), "item": {name: value for name, value in item.items() if name != moved}}


def _items(turn: Turn) -> list[Any]:
    if isinstance(item := (turn.model_extra or {}).get("item"), dict):
        moved = "content" if "role" in item else "output" if turn.role == "tool" else None
        return [item | {moved: turn.content} if moved else item]
    # It was published another way.
    if turn.role == "tool":
        return [{"type": "function_call_output", "call_id": turn.tool_call_id, "output": text_of(turn.content)}]
    calls = [
        {"type": "function_call", "call_id": call.get("id"), **call.get("function", {})}
        for call in turn.tool_calls or ()
    ]
    return [{"role": turn.role, "content": text_of(turn.content)}, *calls] if turn.content or not calls else calls
