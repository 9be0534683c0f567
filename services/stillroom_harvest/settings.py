"""Settings of `stillroom harvest`."""

from pydantic import Field

from stillroom.settings import CommaList, EnvSettings


class HarvestSettings(EnvSettings):
    """Harvest."""

    harvest_notes: CommaList = Field(default=[])
    """Text files on the user's projects, people and recent work, separated by commas. `--notes` takes their place."""
    harvest_max_unpacked_mb: int = Field(1000, ge=1)
    """The most MiB of text that a zip, gzip or zstd file may unpack to."""
    harvest_patience_seconds: float = Field(600, gt=0)
    """How long a harvest that has begun waits for a stack that is unreachable, overloaded or making no progress."""
    harvest_watch_seconds: float = Field(2, gt=0)
    """How long `--watch` pauses before it checks the files again."""
