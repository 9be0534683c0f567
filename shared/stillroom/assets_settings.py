"""Where servers and the parser's model are fetched from."""

from stillroom.settings import EnvSettings


class AssetSettings(EnvSettings):
    """Downloads."""

    conda_channel: str = "conda-forge"
    """The channel that Redis, MongoDB and the spaCy model come from: a name, or the URL of a mirror."""
