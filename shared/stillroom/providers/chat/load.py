"""From a provider's name to a `Chat`."""

from stillroom.errors import SetupError
from stillroom.providers.chat.base import Chat
from stillroom.providers.chat.settings import ChatSettings

DEFAULT_MODELS = {"openai": "gpt-5.4-mini", "anthropic": "claude-haiku-4-5", "ollama": "llama3.2", "command": ""}


def load_chat(provider: str, model: str | None = None, settings: ChatSettings | None = None) -> Chat:
    """One provider. With no model given: the one that `STILLROOM_LLM` names for it, or its default."""
    settings = settings or ChatSettings.load()
    listed = (named for name, named in map(_parsed, settings.models) if name == provider)
    return _chain([(provider, model or next(listed, None))], settings)


def configured_chat(settings: ChatSettings | None = None) -> Chat | None:
    """The models in `STILLROOM_LLM`, as fallbacks of each other, or None where it names none."""
    settings = settings or ChatSettings.load()
    return _chain([_parsed(entry) for entry in settings.models], settings) if settings.models else None


def _parsed(entry: str) -> tuple[str, str | None]:
    provider, _, model = entry.partition(":")
    return provider.strip().lower(), model.strip() or None


def _chain(choices: list[tuple[str, str | None]], settings: ChatSettings) -> Chat:
    from stillroom.providers.chat.fallbacks import Fallbacks

    return Fallbacks([_adapter(provider, model, settings) for provider, model in choices], settings.llm_timeout_seconds)


def _adapter(provider: str, model: str | None, settings: ChatSettings) -> Chat:
    if provider not in DEFAULT_MODELS:
        raise SetupError(
            f"The LLM provider is not one of {', '.join(DEFAULT_MODELS)}. "
            "Write STILLROOM_LLM as provider:model, such as ollama:llama3.2."
        )
    model = model or DEFAULT_MODELS[provider]
    if provider == "openai":
        from stillroom.providers.chat.openai_chat import OpenAIChat

        return OpenAIChat(model, settings)
    if provider == "anthropic":
        from stillroom.providers.chat.anthropic_chat import AnthropicChat

        return AnthropicChat(model, settings)
    if provider == "ollama":
        from stillroom.providers.chat.ollama_chat import OllamaChat

        return OllamaChat(model, settings)
    from stillroom.providers.chat.command_chat import CommandChat

    return CommandChat(settings)
