"""Events that tell of memories as they come, change and go. They carry ids and no text."""

from datetime import datetime
from typing import Literal

from stillroom.model.api import Reply

ChangeType = Literal["added", "revised", "ended", "removed", "erased"]


class Change(Reply):
    cursor: str
    """Its place in the tenant's feed. Passing it as `cursor` gives what came after it."""
    type: ChangeType
    at: datetime
    memory_id: str | None = None
    user_id: str | None = None
    space: str | None = None
    user_digest: str | None = None
    """For `erased`, the SHA-256 of the user's id, in hex. If neither digest is given, the whole tenant was erased."""
    space_digest: str | None = None


class ChangePage(Reply):
    changes: list[Change]
    next_cursor: str
    """Never null: keep it, and ask again later."""
    has_more: bool
