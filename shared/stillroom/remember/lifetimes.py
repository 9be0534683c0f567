"""How a written memory ends by itself."""

from datetime import datetime

from stillroom.model.fields import now


def lifetime_until(expires_at: datetime | None) -> dict[str, object]:
    """The fields of its record, as things stand now."""
    if expires_at and expires_at <= now():
        return {"status": "superseded", "valid_to": expires_at, "due_at": None}
    return {"status": "active", "valid_to": expires_at, "due_at": expires_at}
