"""How a session's intents are found."""

from typing import Literal

from pydantic import Field

from stillroom.settings import EnvSettings


class IntentSettings(EnvSettings):
    """The warm set's planner."""

    planner: Literal["default", "llm"] = "default"
    """`llm` also asks the model in `STILLROOM_LLM` what a session is likely to need."""
    planner_timeout_seconds: float = Field(5, gt=0)
    """How long the LLM planner may take. After that, the built-in planner alone fills the warm set."""
