"""What a tenant asks of its memory: what never to keep, how to extract, and what a profile should show."""

from typing import Annotated, get_args

from pydantic import Field, StringConstraints, field_validator

from stillroom.model.api import Request
from stillroom.model.memories import DOCUMENT, FactType, Topic

_IMPLIED: dict[Topic, tuple[Topic, ...]] = {"health": ("mind", "mobility")}


class NamedItem(Request):
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
    description: Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)] = ""


class TenantPolicy(Request):
    never_remember: list[Topic] = Field([], max_length=50)
    """Topics of which no memory is made. `health` includes `mind` and `mobility`."""
    guidance: Annotated[str, StringConstraints(max_length=4000)] = ""
    """For the LLM extractor: what matters to this application."""
    types: list[NamedItem] = Field([], max_length=20)
    """Types of fact that the LLM extractor may give, beside the usual ones."""
    profile_fields: list[NamedItem] = Field([], max_length=20)
    """What each profile shows by name, such as a plan or a region."""

    @field_validator("types", "profile_fields")
    @classmethod
    def _distinct(cls, given: list[NamedItem]) -> list[NamedItem]:
        if len({one.name.casefold() for one in given}) < len(given):
            raise ValueError("has a name twice; give each once")
        return given

    @field_validator("types")
    @classmethod
    def _new(cls, given: list[NamedItem]) -> list[NamedItem]:
        if taken := [one.name for one in given if one.name.casefold() in (*get_args(FactType), DOCUMENT, "episode")]:
            raise ValueError(f"{taken[0]} is a built-in type; choose another name")
        return given

    @property
    def barred_topics(self) -> set[Topic]:
        return {other for topic in self.never_remember for other in (topic, *_IMPLIED.get(topic, ()))}
