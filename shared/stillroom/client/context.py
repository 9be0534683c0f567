"""A context, and the forms that models take it in."""

import json
from typing import Any, Literal, get_args

from stillroom.client.calls import encode
from stillroom.client.dialogue import DialogueTurn, read_dialogue, words
from stillroom.client.errors import BadArgument
from stillroom.client.formats import anthropic_arguments, openai_messages
from stillroom.client.outgoing import MessageLike, with_ids
from stillroom.model import api
from stillroom.model.messages import text_of
from stillroom.remember.echo import without_echoes

Placement = Literal["system", "user"]


class Context(api.Context):
    """What a model should know now. As a string it is the prompt."""

    def __str__(self) -> str:
        return self.prompt

    def to_openai(self, *then: MessageLike, system: str | None = None, placement: Placement = "system") -> list[Any]:
        """`messages` for a chat completion: your `system` text, the memories, the recent turns, and `then`.

        `placement="user"` puts the memories after the last user turn, which keeps a provider's prompt cache.
        """
        return openai_messages(*self._dialogue(then, system, placement))

    def to_anthropic(
        self, *then: MessageLike, system: str | None = None, placement: Placement = "system"
    ) -> dict[str, Any]:
        """The same as `system` and `messages`, to be passed as `client.messages.create(**...)`."""
        return anthropic_arguments(*self._dialogue(then, system, placement))

    def _dialogue(
        self, then: tuple[MessageLike, ...], system: str | None, placement: Placement
    ) -> tuple[str, list[DialogueTurn]]:
        if placement not in get_args(Placement):
            raise BadArgument(f'placement cannot be {placement!r}. Pass "system" or "user".')
        recent = [turn.model_dump(mode="json") for turn in self.recent]
        new = json.loads(encode(with_ids(then)))
        if recent and new and _same_question(recent[-1], new[0]):  # it was published before the context was asked for
            recent.pop()
        dialogue = read_dialogue(recent + new)
        for part in (part for said in dialogue for part in said.parts if part["type"] == "text"):
            # An earlier context inside a turn may hold memories that were since changed or deleted.
            part["text"] = without_echoes(part["text"], "(earlier context)")
        instructions = [system, *(words(said.parts) for said in dialogue if said.role == "system")]
        # Where no turn fitted whole, only the prompt has the excerpt of the newest.
        memories = self.memory_prompt if self.recent else self.prompt
        asked = [said for said in dialogue if said.role == "user" and said.parts]
        if placement == "user" and asked and memories:
            asked[-1].parts.append({"type": "text", "text": memories})
            memories = ""
        text = "\n\n".join(dict.fromkeys(piece for piece in (*instructions, memories) if piece))
        return text, [said for said in dialogue if said.role != "system"]


def _same_question(old: dict[str, Any], new: dict[str, Any]) -> bool:
    return old["role"] == new.get("role") == "user" and text_of(old["content"]) == text_of(new.get("content")) != ""
