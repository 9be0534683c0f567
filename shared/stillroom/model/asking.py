"""A question to be answered from memory, and its answer."""

from pydantic import AliasChoices, Field

from stillroom.model.api import ReadRequest, Reply
from stillroom.model.memories import Memory


class AskRequest(ReadRequest):
    query: str = Field(min_length=1, max_length=4000, validation_alias=AliasChoices("query", "question"))
    """The question."""


class AskAnswer(Reply):
    answered: bool
    """False if memory holds no answer."""
    answer: str
    citations: list[Memory]
    """The memories that the answer rests on. There is at least one if it is answered."""
    searches: list[str]
    """What the model searched for, beyond the question."""
    degraded: list[str] = Field(default_factory=list)
