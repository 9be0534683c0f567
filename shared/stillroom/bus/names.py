"""Every stream and key on the bus."""

from typing import Literal, get_args

from stillroom.model.fields import Lane

Stage = Literal["messages", "extract", "embed", "warm", "learn"]

STAGES: tuple[Stage, ...] = get_args(Stage)
LANES: tuple[Lane, ...] = get_args(Lane)
GROUP = "stillroom"
DEAD = "stillroom:dead"
TOMBSTONES = "stillroom:erased"
RECOVERED = "stillroom:recovered"
"""The history of the bus that was last checked against MongoDB."""
REPAIRING = "stillroom:repairing"

# What a job on the extract stream may ask for, as words of its `action`.
SUMMARISE = "summarise"
"""Only write the session's summary again."""
INDEX_EPISODES = "index-episodes"
"""Also index the message's episodes, which have waited for its facts to be staged."""
LATE = "late"
"""The message arrived after turns that follow it."""
REPROCESS = "reprocess"
"""Take a step of `stillroom reprocess`."""
REPAIR = "repair"
"""The job may have been done already. On the embed stream, only what Qdrant lacks is then written."""


def stream(stage: Stage, lane: Lane = "live") -> str:
    return f"stillroom:{stage}" + ("" if lane == "live" else ":bulk")


def lane_of(stream_name: str) -> Lane:
    return "bulk" if stream_name.endswith(":bulk") else "live"


STREAMS = tuple(stream(stage, lane) for stage in STAGES for lane in LANES)


def receipt(receipt_id: str) -> str:
    return f"stillroom:receipt:{receipt_id}"


def pending(session_key: str) -> str:
    """A sorted set of the session's accepted but unrecorded messages. A hash beside it, `:at`, has their entries."""
    return f"stillroom:pending:{session_key}"


def version(owner_key: str) -> str:
    """A hash with the version of an owner's memories. A sorted set beside it, `:log`, has the changed ids."""
    return f"stillroom:version:{owner_key}"


def workers(service: str) -> str:
    return f"stillroom:workers:{service}"
