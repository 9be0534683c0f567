"""Whose data something is. Every store call takes an owner, so a query without one cannot be written."""

from dataclasses import dataclass
from functools import cached_property

from stillroom.model.fields import digest

DEFAULT_TENANT = "default"


@dataclass(frozen=True)
class Owner:
    """A user, or a member of a space. With a space and an empty `user_id`, it is the space as a whole.

    A space's members share its `key`, and so its slots, its index and its warm set. Each has sessions of their own.
    """

    tenant: str
    user_id: str
    space: str | None = None

    @cached_property
    def key(self) -> str:
        """Stands for the owner in Redis keys, MongoDB indexes and Qdrant filters. It is also the shard key."""
        return digest("space", self.tenant, self.space) if self.space else digest("owner", self.tenant, self.user_id)

    @cached_property
    def own_key(self) -> str:
        """Like `key`, but it tells the members of a space apart."""
        return digest("member", self.key, self.user_id) if self.is_member else self.key

    @property
    def is_member(self) -> bool:
        return bool(self.space and self.user_id)

    @property
    def person(self) -> "Owner":
        """The same user, outside any space."""
        return Owner(self.tenant, self.user_id) if self.space else self

    @property
    def whole(self) -> "Owner":
        """For a member their space, and otherwise itself."""
        return Owner(self.tenant, "", self.space) if self.is_member else self

    def session_key(self, session_id: str) -> str:
        return digest("session", self.own_key, session_id)

    def message_key(self, session_id: str, message_id: str) -> str:
        return digest("message", self.own_key, session_id, message_id)
