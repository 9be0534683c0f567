"""Where a local model's files are."""

from pathlib import Path

from stillroom.assets import hub_file
from stillroom.errors import SetupError
from stillroom.providers.embedder_settings import EmbedderSettings

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"


def model_folder(settings: EmbedderSettings) -> Path:
    """The folder with the model and its tokenizer, downloaded if need be."""
    model = settings.embedding_model or DEFAULT_MODEL
    needed = ("tokenizer.json", "tokenizer_config.json", settings.embedding_file)
    folder = Path(model).expanduser()
    if not folder.is_absolute():
        return [hub_file(model, name) for name in needed][0].parent  # noqa: RUF015 - every file must be fetched
    if missing := [name for name in needed if not (folder / name).is_file()]:
        raise SetupError(
            f"{folder} lacks {', '.join(missing)}. Correct STILLROOM_EMBEDDING_MODEL or STILLROOM_EMBEDDING_FILE."
        )
    return folder
