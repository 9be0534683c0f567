"""How the extraction worker uses its LLM."""

from pydantic import Field

from stillroom.settings import CommaList, EnvSettings


class LLMExtractionSettings(EnvSettings):
    """Extraction with an LLM."""

    llm_concurrency: int = Field(4, ge=1, le=256)
    """How many extraction and summary calls one worker has open at once."""
    llm_quiet_seconds: float = Field(0.5, ge=0, le=30)
    """A session's new turns go to the model once it has been quiet this long."""
    llm_max_wait_seconds: float = Field(2, ge=0, le=30)
    """The longest that a turn waits for its session to go quiet."""
    llm_max_input_characters: int = Field(8000, ge=200)
    """The most new text in one call. More is split between messages, and a longer message within itself."""
    llm_assistant_facts: bool = True
    """`off` keeps no facts of what the assistant did or recommended, so that its turns cost no call."""
    llm_summaries: bool = True
    """`off` keeps summaries extractive although an LLM is set."""
    notes: CommaList = Field(default=[])
    """Text files on projects and people that the LLM reads as background for every user, separated by commas."""
