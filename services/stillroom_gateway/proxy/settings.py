"""Where the proxy forwards to, and how much memory it adds."""

from typing import Literal

from pydantic import Field

from stillroom.settings import EnvSettings


class ProxySettings(EnvSettings):
    """The proxy for OpenAI's and Anthropic's APIs."""

    proxy_upstream: str | None = Field(None, pattern=r"^https?://[^/\s?#]+[^\s?#]*$", repr=False)
    """Where calls in OpenAI's formats go: a base URL such as `http://127.0.0.1:11434/v1`. Unset: they are refused."""
    proxy_api_key: str | None = Field(None, pattern=r"^[!-~]+$", repr=False)
    """The upstream's key. The caller's own key never goes there."""
    proxy_anthropic_upstream: str | None = Field(None, pattern=r"^https?://[^/\s?#]+[^\s?#]*$", repr=False)
    """Where calls to `/anthropic` go: a base URL with no `/v1`, such as `https://api.anthropic.com`."""
    proxy_anthropic_api_key: str | None = Field(None, pattern=r"^[!-~]+$", repr=False)
    """That upstream's key."""
    proxy_placement: Literal["user", "system"] = "user"
    """Where memories go: after the last `user` turn, or in the `system` prompt, which defeats a provider's cache."""
    proxy_context_tokens: int = Field(1500, ge=0, le=2_000_000)
    """The budget for the memories that are added to a chat."""
    proxy_context_seconds: float = Field(2, gt=0)
    """How long a chat waits for its memories before it goes on without them."""
    proxy_timeout_seconds: float = Field(600, gt=0)
    """How long the proxy waits for the model's provider to send anything, before or during its answer."""
