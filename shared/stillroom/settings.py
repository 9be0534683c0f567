"""Settings, from `STILLROOM_*` variables or a `.env` file. Each group of settings derives from `EnvSettings`."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from stillroom.errors import SetupError
from stillroom.model.claims import Claim, Verdict
from stillroom.model.placement import Placement

FORMAT_VERSION = 2
"""The layout of everything stored. Raise it only together with a migration."""
OLDER_FORMATS = (1,)
"""These are read as they are, and only their mark is raised: a release of format 1 would recall what is withheld."""


def _split(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


CommaList = Annotated[list[str], NoDecode, BeforeValidator(_split)]


def _default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stillroom"


def _in_plain_words(fault: ErrorDetails) -> str:
    pattern = str(fault.get("ctx", {}).get("pattern", ""))
    scheme = next((name for name in ("redis", "mongodb", "http") if name in pattern and "://" in pattern), None)
    return f"It should be a whole URL, such as {scheme}://host:port" if scheme else fault["msg"]


class EnvSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="STILLROOM_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        extra="ignore",
        env_ignore_empty=True,
        use_attribute_docstrings=True,
    )

    @classmethod
    def load(cls) -> Self:
        """Read the environment. A bad value is named but not echoed, since it may hold a password."""
        try:
            return cls()
        except UnicodeDecodeError:
            raise SetupError(f"{Path('.env').absolute()} is not UTF-8 text. Save it as UTF-8.") from None
        except ValidationError as error:
            faults = [
                "".join(f"STILLROOM_{str(name).upper()}: " for name in fault["loc"][:1]) + _in_plain_words(fault)
                for fault in error.errors()
            ]
            raise SetupError(f"{'; '.join(faults)}. Correct or unset it; see docs/settings.md.") from None


class Settings(EnvSettings):
    """Stores and shared behaviour."""

    redis_url: str = Field("redis://127.0.0.1:6379", pattern=r"^(rediss?(\+sentinel)?|unix)://", repr=False)
    """The bus: a durable Redis 7.0 or later, or Valkey. For Sentinel, `redis+sentinel://host:port,host:port/name`."""
    bus_replicas: int = Field(0, ge=0)
    """How many replicas of the bus must have a publish or an erase before it is answered."""
    cache_url: str | None = Field(None, pattern=r"^(rediss?(\+sentinel)?|unix)://", repr=False)
    """The Redis that holds warm sets. Unset: the same server as the bus."""
    mongo_url: str = Field("mongodb://127.0.0.1:27017", pattern=r"^mongodb(\+srv)?://", repr=False)
    """MongoDB, the record of everything."""
    mongo_database: str = "stillroom"
    """The database inside MongoDB."""
    qdrant_url: str = Field("http://127.0.0.1:6333", pattern=r"^https?://", repr=False)
    """Qdrant's REST address."""
    qdrant_api_key: str | None = Field(None, repr=False)
    """Qdrant's API key."""
    qdrant_collection: str = "stillroom"
    """The name that Qdrant collections start with."""
    cache_dir: Path = Field(default_factory=_default_cache)
    """Where downloaded servers and models are kept. Default: `stillroom` in the user's cache folder."""

    host: str = "127.0.0.1"
    """The address that a service listens on."""
    port: int | None = Field(None, ge=0, le=65535)
    """The port that a service listens on. Default: 8420 for the gateway, any free port for a worker."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least level that is logged."""

    episodes: bool = True
    """`off` keeps facts only."""
    review: bool = False
    """`on` stages new facts until they are approved."""
    review_pass_importance: float | None = Field(None, ge=0, le=1)
    """With review on, facts at least this important need no approval."""
    forget_on_request: bool = True
    """`off` ignores requests in a chat such as "forget that". What was already forgotten stays forgotten."""
    private_agents: CommaList = []
    """Agents whose messages and memories are private by default, separated by commas; `*` for all."""
    recent_turns: int = Field(12, ge=1, le=200)
    """The recent window: how many of a session's last messages a context may hold."""

    warm_cap: int = Field(2000, ge=10)
    """The most memories in one user's warm set."""
    warm_ttl_seconds: int = Field(3600, ge=1, le=43_200)
    """How long a warm set lives after it was last opened or changed."""
    receipt_ttl_seconds: int = Field(86_400, ge=60)
    """How long a receipt can be read after its last change."""
    message_ttl_days: float | None = Field(None, gt=0)
    """Erase messages, and all that derives from them, this long after they were stored. Unset: keep them."""

    webhook_url: str | None = Field(None, pattern=r"^https?://[^/\s?#]+\S*$", repr=False)
    """Where to send an event for each change to a memory, of every tenant. It needs `STILLROOM_WEBHOOK_SECRET`."""
    webhook_secret: str | None = Field(None, repr=False)
    """Signs those events: `whsec_` and then 24 to 64 random bytes in base64."""

    max_attempts: int = Field(6, ge=3)
    """Deliveries of one entry before it becomes a dead letter."""
    reclaim_seconds: float = Field(10, ge=0.5)
    """How long a silent worker keeps its entries before another takes them."""
    max_backlog: int = Field(200_000, ge=1)
    """Entries waiting in one lane beyond which the gateway answers 429."""

    def placed(self, given: Placement) -> dict[str, Any]:
        """Its fields, with the agent's default in place of a visibility that was left out."""
        usual = "private" if self.is_private_agent(given.agent_id) else "shared"
        return given.placement | {"visibility": given.visibility or usual}

    def verdict_on(self, claim: Claim) -> Verdict:
        bar = self.review_pass_importance
        return "staged" if self.review and (bar is None or claim.importance < bar) else "accepted"

    def is_private_agent(self, agent_id: str | None) -> bool:
        return agent_id is not None and (agent_id in self.private_agents or "*" in self.private_agents)
