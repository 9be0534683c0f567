"""Which chat models to use, and how to reach them."""

from pydantic import Field

from stillroom.settings import CommaList, EnvSettings

_URL = r"^https?://[^/\s]"


class ChatSettings(EnvSettings):
    """Chat models."""

    llm: CommaList = Field(default=[])
    """The models that extract and summarise, as `provider:model`, separated by commas and tried in order. Providers:
    `openai`, `anthropic`, `ollama`, `command`. Unset or `off`: no LLM is used, whatever keys are set."""
    llm_openai_url: str | None = Field(None, pattern=_URL, repr=False)
    """The base URL of a server that speaks OpenAI's API. Unset: `OPENAI_BASE_URL`, or OpenAI itself."""
    llm_openai_api_key: str | None = Field(None, repr=False)
    """Its key. Unset: `OPENAI_API_KEY`, unless `STILLROOM_LLM_OPENAI_URL` is set."""
    llm_anthropic_url: str | None = Field(None, pattern=_URL, repr=False)
    """The base URL of a server that speaks Anthropic's API. Unset: `ANTHROPIC_BASE_URL`, or Anthropic itself."""
    llm_anthropic_api_key: str | None = Field(None, repr=False)
    """Its key. Unset: `ANTHROPIC_API_KEY`, unless `STILLROOM_LLM_ANTHROPIC_URL` is set."""
    llm_ollama_url: str = Field("http://127.0.0.1:11434", pattern=_URL, repr=False)
    """Ollama's address."""
    llm_ollama_context: int = Field(12_288, ge=512)
    """The context length asked of Ollama, in tokens. Its own default is short, and it cuts longer prompts silently."""
    llm_command: str | None = Field(None, repr=False)
    """For the provider `command`: a command line that reads the prompt on standard input and prints the reply."""
    llm_timeout_seconds: float = Field(120, gt=0)
    """How long one call may take; for a stream, the longest silence."""
    llm_max_output_tokens: int = Field(4096, ge=16)
    """The longest reply to an extraction, summary or planning call, the model's reasoning included."""

    @property
    def models(self) -> list[str]:
        return [] if [name.lower() for name in self.llm] in (["off"], ["none"]) else self.llm
