"""A context, and the forms that models take it in."""

import json
from typing import Any

from stillroom.client.calls import encode
from stillroom.client.dialogue import DialogueTurn, read_dialogue, words
from stillroom.client.formats import anthropic_arguments, openai_messages
from stillroom.client.outgoing import MessageLike, with_ids
from stillroom.model import api
from stillroom.model.messages import text_of
from stillroom.remember.echo import without_echoes


class Context(api.Context):
    """What a model should know now. As a string it is the prompt."""

    def __str__(self) -> str:
        return self.prompt

    def to_openai(self, *then: MessageLike, system: str | None = None) -> list[Any]:
        """`messages` for a chat completion: your `system` text and the memories, the recent turns, and `then`."""
        return openai_messages(*self._dialogue(then, system))

    def to_anthropic(self, *then: MessageLike, system: str | None = None) -> dict[str, Any]:
        """`system` and `messages`, to be passed as `client.messages.create(**...)`."""
        return anthropic_arguments(*self._dialogue(then, system))

    def _dialogue(self, then: tuple[MessageLike, ...], system: str | None) -> tuple[str, list[DialogueTurn]]:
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
        text = "\n\n".join(dict.fromkeys(piece for piece in (*instructions, memories) if piece))
        return text, [said for said in dialogue if said.role != "system"]


def _same_question(old: dict[str, Any], new: dict[str, Any]) -> bool:
    return old["role"] == new.get("role") == "user" and text_of(old["content"]) == text_of(new.get("content")) != ""
