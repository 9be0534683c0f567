"""Chat models behind one protocol. A provider's SDK is imported only when that provider is chosen."""

from stillroom.providers.chat.base import Chat, ChatTurn, Completion, Declined, Prompt, TooLong
from stillroom.providers.chat.load import configured_chat, load_chat
from stillroom.providers.chat.settings import ChatSettings

__all__ = [
    "Chat",
    "ChatSettings",
    "ChatTurn",
    "Completion",
    "Declined",
    "Prompt",
    "TooLong",
    "configured_chat",
    "load_chat",
]
