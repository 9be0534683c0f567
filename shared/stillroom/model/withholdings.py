"""What is kept out of memory, though its message stays. A withholding holds places and hashes, and no text."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from stillroom.model.api import Page, Reply
from stillroom.model.memories import Kind, Source
from stillroom.model.owner import Owner

Reason = Literal["forgotten", "deleted", "rejected", "staged", "revised"]
"""`revised` is for a fact that a forgotten one had closed."""


class Place(BaseModel):
    """A stretch of one message's text."""

    message: str
    session: str
    order: str
    """Tells the message from a later one that took its id after an erase."""
    start: int = Field(ge=0)
    end: int = Field(ge=0)
    asks: bool = False
    """It is the request to forget, and not what is forgotten."""


class Gist(BaseModel):
    """What one clause says, as hashes of its words, by which its repeats and echoes are known."""

    words: list[int]
    telling: list[int] = []
    """The words that give it away alone, such as a name or a diagnosis."""
    value: list[int] = []
    """If there are any, only these words are withheld, and the rest of the clause stays."""
    numbers: list[int] = []
    """Those of the words that are numbers."""
    people: list[int] | None = []
    """Whom it is about beside the speaker. None for a value that is withheld whoever it belongs to."""
    denies: bool = False


class Withholding(BaseModel):
    id: str
    tenant: str
    user_id: str
    space: str | None = None
    reason: Reason
    at: datetime
    until: str
    """The order of the last message that it reaches. What the user says later is said afresh."""
    places: list[Place] = []
    gists: list[Gist] = []
    everything: bool = False
    """It takes all that was said up to `until`."""
    kinds: list[Kind] = ["fact", "episode"]
    """The memories that it applies to. Summaries always follow."""
    project: str | None = None
    audiences: list[str | None] = [None]
    """Whose messages it reaches: None for the shared ones, and an agent for its private ones."""
    speaker: str | None = None
    """A digest of the speaker's name, in a chat between several people."""
    slot: str | None = None
    """For one that follows from the state of a fact, that fact's slot."""
    waits_for: Literal["earlier", "next"] | None = None
    """Set while the turn that the request means has not been found."""
    undone: bool = False

    @property
    def owner(self) -> Owner:
        return Owner(self.tenant, self.user_id, self.space)


class Forgetting(Reply):
    """A request to forget that Stillroom found in a chat, and what it withholds."""

    id: str
    user_id: str | None = None
    """In a space, who asked."""
    created_at: datetime
    """When the user asked."""
    request: list[Source]
    """The user's words. Empty once their message is erased."""
    withheld: list[Source]
    """What it was taken to mean. Repeats and the assistant's echoes of this are withheld too."""
    everything: bool = False
    """It withholds all that was said before it."""
    undone: bool = False


class ForgettingPage(Page):
    forgettings: list[Forgetting]
