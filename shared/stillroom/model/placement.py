"""Where among an owner's data something belongs. It travels unchanged from a request to the memories made of it."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from stillroom.model.fields import Id, Visibility


class PlacementFields(BaseModel):
    """A field that is added here is accepted, stored, exported and shown with no further code."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    agent_id: Id | None = None
    project: Id | None = None
    visibility: Visibility | None = None
    """When left out: private for agents in `STILLROOM_PRIVATE_AGENTS`, else shared."""

    @property
    def placement(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _NAMES}


_NAMES = tuple(PlacementFields.model_fields)


class Placement(PlacementFields):
    """As a caller gives it."""

    @model_validator(mode="after")
    def _private_needs_an_agent(self) -> Self:
        if self.visibility == "private" and self.agent_id is None:
            raise ValueError("visibility is private, but no agent_id says to whom; add one")
        return self


class Placed(Placement):
    """As it is stored, with the default filled in."""

    visibility: Visibility = "shared"

    @property
    def private_to(self) -> str | None:
        """The one agent that may see it, or None if all may."""
        return self.agent_id if self.visibility == "private" else None

    def visible_to(self, agent_id: str | None) -> bool:
        return self.private_to in (None, agent_id)
