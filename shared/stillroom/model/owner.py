"""Whose data something is. Every store call takes an owner, so a query without one cannot be written."""

from dataclasses import dataclass
from functools import cached_property

from stillroom.model.fields import digest

DEFAULT_TENANT = "default"


@dataclass(frozen=True)
class Owner:
    tenant: str
    user_id: str

    @cached_property
    def key(self) -> str:
        """Stands for the owner in Redis keys, MongoDB indexes and Qdrant filters. It is also the shard key."""
        return digest("owner", self.tenant, self.user_id)

    def session_key(self, session_id: str) -> str:
        return digest("session", self.key, session_id)

    def message_key(self, session_id: str, message_id: str) -> str:
        return digest("message", self.key, session_id, message_id)
