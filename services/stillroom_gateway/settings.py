"""Settings of the gateway."""

from pathlib import Path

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
    max_requests: int = Field(32, ge=1)
    """How many requests a gateway works on at once, while the others queue. A write frees its place after a second."""
    queue_seconds: float = Field(10, gt=0)
    """How long a request may queue before it is answered with 429."""
    upload_memory_mb: int = Field(64, ge=16)
    """The most that request bodies over 64 kB may take together. Beyond it they are answered with 429."""
    idle_seconds: float = Field(15, gt=0)
    """How long a client may take to send a request's headers, or may pause within its body."""
    shared_port: int | None = Field(None, ge=1, le=65535)
    """A second port, on which several gateways of one machine listen together. `stillroom up` sets it."""
    watched_disk: Path | None = None
    """A folder on the stores' disk. While that is full, a 503 says so. `stillroom up` sets it."""
