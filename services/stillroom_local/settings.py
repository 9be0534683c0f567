"""Settings of the stack on one machine."""

import os
from pathlib import Path

from pydantic import Field

from stillroom.settings import EnvSettings


def _default_data() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "stillroom"


class LocalSettings(EnvSettings):
    """`stillroom up`."""

    data_dir: Path = Field(default_factory=_default_data)
    """The data folder, where `--data` is not given. Default: `stillroom` in the user's data folder."""
    redis_server: str | None = None
    """A `redis-server` or `valkey-server` program to run in place of the downloaded one."""
    mongod: str | None = None
    """A `mongod` program to run in place of the downloaded one."""
    local_cache_mb: int = Field(192, ge=8)
    """The memory that the local cache Redis may fill with warm sets before it evicts some."""
    local_mongo_cache_mb: int = Field(48, ge=32)
    """The local MongoDB's own cache. Beyond it, the system's file cache serves."""
    local_worker_nice: int = Field(5, ge=0, le=19)
    """How far workers yield the CPU to the gateway and the stores, as for `nice`, so that reads stay quick."""
