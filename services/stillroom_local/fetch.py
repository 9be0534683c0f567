"""Downloads all that a stack needs before any part starts: `python -m stillroom_local.fetch [STORE ...]`."""

import asyncio
import sys
from pathlib import Path

from stillroom import assets
from stillroom.errors import SetupError
from stillroom.providers import embedders, tokens
from stillroom.providers.chat import ChatSettings
from stillroom.providers.embedder_settings import EmbedderSettings
from stillroom_local.settings import LocalSettings
from stillroom_local.stores import mongo_program, redis_program


def fetch(stores: list[str]) -> None:
    settings = LocalSettings.load()
    if "redis" in stores or "cache" in stores:
        redis_program(settings)
    if "mongo" in stores:
        mongo_program(settings)
    embedders.prefetch()
    tokens.prefetch()
    if EmbedderSettings.load() != EmbedderSettings.model_construct():
        asyncio.run(_prepare_heads())
    if not ChatSettings.load().models:
        assets.spacy_model()


async def _prepare_heads() -> None:
    """Another local embedder needs heads of its own, and a remote one needs the default model beside it."""
    from stillroom.providers.classifier import load_classifier

    await (await load_classifier()).embedder.close()


def announce(what: str, target: Path) -> None:
    doing = f"Fitting {what} to this embedder, once, in" if what == assets.HEADS else f"Downloading {what}, once, to"
    print(f"{doing} {target}", file=sys.stderr, flush=True)


def main() -> None:
    assets.on_download.append(announce)
    try:
        fetch(sys.argv[1:])
    except SetupError as error:
        print(error)
        sys.exit(2)


if __name__ == "__main__":
    main()
