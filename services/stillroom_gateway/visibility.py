from stillroom.model.fields import Visibility
from stillroom.settings import Settings
from stillroom_gateway.problems import Refusal


def visibility_of(asked: Visibility | None, agent_id: str | None, settings: Settings) -> Visibility:
    """What was asked for, or else the agent's default."""
    if asked == "private" and agent_id is None:
        raise Refusal(422, "visibility is private, but no agent_id says to whom.", "Add an agent_id.")
    return asked or ("private" if settings.is_private_agent(agent_id) else "shared")
