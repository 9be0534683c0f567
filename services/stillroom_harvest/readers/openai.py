"""OpenAI-style messages: records with `messages`, bare lists, or one message a line."""

from stillroom_harvest.conversation import Speaker
from stillroom_harvest.readers.plain import PlainReader
from stillroom_harvest.records import Entry


class OpenAI(PlainReader):
    name = "openai"
    key = "messages"

    @staticmethod
    def recognises(entry: Entry) -> bool:
        items = entry.get("messages")
        if isinstance(items, list):
            return any(isinstance(item, dict) and "role" in item for item in items)
        return "role" in entry and ("content" in entry or "tool_calls" in entry)

    def clean(self, role: Speaker, text: str) -> str:
        return text
