"""Requests and replies of the routes through which a harvest learns what is done, and says what it did."""

from typing import Annotated

from pydantic import Field, StringConstraints

from stillroom.model.api import Reply, Request
from stillroom.model.fields import MAX_MESSAGES, MAX_PAGE, Id, Time

MAX_NOTES_CHARACTERS = 8000
"""As much as the LLM extractor is shown."""

Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]
Count = Annotated[int, Field(ge=0, lt=1 << 53)]


class Cursor(Request):
    """A place in a file of JSON Lines."""

    offset: Count
    line: Count
    record: Count


class Bookmark(Request):
    """Where the read of a log ended, and what its reader needs to go on from there."""

    cursor: Cursor
    fingerprint: Digest
    """Of what came before the cursor. It tells a log that grew from one that was rewritten."""
    format: Id
    state: Annotated[str, StringConstraints(max_length=10_000)]
    session_id: Id | None = None


class FileRead(Request):
    """A file that was harvested to its end."""

    key: Digest
    """Stands for its path."""
    stamp: Digest
    """Changes whenever the file does."""
    size: Count
    bookmark: Bookmark | None = None


class FilesQuery(Request):
    user_id: Id
    keys: list[Digest] = Field(max_length=MAX_PAGE)


class FilesKnown(Reply):
    files: list[FileRead]
    user_exists: bool
    """Whether the stack holds any session or memory of the user."""
    untouched: bool
    """Whether it holds none and never had a harvest for the user, so that every turn is new."""


class FilesWrite(Request):
    user_id: Id
    files: list[FileRead] = Field(max_length=MAX_PAGE)


class Marked(Request):
    id: Id
    message_id: Id | None = None
    """The message that holds it, where several log entries were merged into one. Default: `id`."""
    marks: list[Digest] = Field([], max_length=1000)
    """Digests that know it again under another id or in another session."""


class SessionTurns(Request):
    user_id: Id
    session_id: Id
    turns: list[Marked]
    receipt_id: Id | None = None
    """Of the publish that carried these turns."""


class TurnsRequest(Request):
    run_id: Id
    sessions: list[SessionTurns] = Field(max_length=MAX_MESSAGES)


class SiftRequest(TurnsRequest):
    afresh: bool = False
    """Count as done only what the stack still holds, so that erased conversations may come back."""


class Verdict(Reply):
    erased: bool = False
    """Its owner erased the session, so none of it is to be sent."""
    marked: list[str] = Field(default=[])
    """The ids of the turns that an earlier harvest sent."""
    stored: list[str] = Field(default=[])
    """The ids of those that no harvest owns up to, and that the stack holds all the same."""


class Sifted(Reply):
    sessions: list[Verdict]
    """In the order of the request."""
    unfinished: list[str] = Field(default=[])
    """Receipts of marked turns that are not yet searchable."""


class Remembered(Reply):
    facts: Count = 0
    episodes: Count = 0


class NotesWrite(Request):
    user_id: Id
    text: Annotated[str, StringConstraints(max_length=MAX_NOTES_CHARACTERS)]
    """Empty removes the notes."""


class Run(Reply):
    """One harvest, in numbers. It holds no paths and no text."""

    id: Id
    user_id: Id | None = None
    """Null in a list while the stack holds nothing else of the user."""
    started_at: Time
    finished_at: Time | None = None
    files: Count = 0
    """Files that were read."""
    unchanged_files: Count = 0
    sessions: Count = 0
    """Sessions that got new messages."""
    messages: Count = 0
    remembered: Remembered = Field(default_factory=Remembered)
    skipped: dict[Id, Count] = Field({}, max_length=100)
    """What was left out, by reason."""
    failures: Count = 0
    complete: bool = False
    """False if it was stopped, or gave up waiting for the workers."""


class RunWrite(Request):
    user_id: Id
    run: Run


class RunList(Reply):
    runs: list[Run]
