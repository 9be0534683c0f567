"""Where the proxy forwards to, and how much memory it adds."""

from pydantic import Field

from stillroom.settings import EnvSettings


class ProxySettings(EnvSettings):
    """The OpenAI-compatible proxy."""

    proxy_upstream: str | None = Field(None, pattern=r"^https?://[^/\s?#]+[^\s?#]*$", repr=False)
    """The base URL that chats are forwarded to, such as `http://127.0.0.1:11434/v1`. Unset: the proxy is off."""
    proxy_api_key: str | None = Field(None, pattern=r"^[!-~]+$", repr=False)
    """The upstream's key. The caller's own key never goes there."""
    proxy_context_tokens: int = Field(1500, ge=0, le=2_000_000)
    """The budget for the memories that are added to a chat."""
    proxy_context_seconds: float = Field(2, gt=0)
    """How long a chat waits for its memories before it goes on without them."""
    proxy_timeout_seconds: float = Field(600, gt=0)
    """The longest silence of the upstream."""
