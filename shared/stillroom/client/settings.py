"""Where clients find the gateway."""

from pydantic import Field

from stillroom.settings import EnvSettings


class ClientSettings(EnvSettings):
    """The SDK and the command line."""

    url: str = "http://127.0.0.1:8420"
    """The gateway's address."""
    api_key: str | None = Field(None, repr=False)
    """The key to send, where the gateway has keys."""
