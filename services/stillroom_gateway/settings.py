"""Settings of the gateway."""

from pydantic import Field

from stillroom.settings import CommaList, EnvSettings


class GatewaySettings(EnvSettings):
    """The gateway."""

    admin_key: str | None = Field(None, min_length=16, repr=False)
    """An admin key of the default tenant, of 16 characters or more. Setting it makes every call need a key."""
    allow_open_network: bool = False
    """`on` lets a gateway with no keys listen beyond loopback, where anyone who reaches it can read and erase all."""
    allowed_hosts: CommaList = Field(default=[])
    """Host names, beside loopback, by which a gateway with no keys may be called, separated by commas."""
    rate_limit: float = Field(1000, gt=0)
    """Requests a second for each key, at each gateway replica. A burst of one second's worth may come at once."""
    gateway_memory_mb: int = Field(48, ge=1)
    """The most that the gateway's copies of warm sets may take, at about 6 kB a memory. The longest unused go first."""
    wait_seconds: float = Field(60, gt=0)
    """The longest that a request waits for the workers."""
