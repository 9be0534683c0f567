"""Downloads all that a stack needs before any part starts: `python -m stillroom_local.fetch [STORE ...]`."""

import sys
from pathlib import Path

from stillroom import assets
from stillroom.errors import SetupError
from stillroom.providers import embedders, tokens
from stillroom.providers.chat import ChatSettings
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
    if not ChatSettings.load().models:
        assets.spacy_model()


def announce(what: str, target: Path) -> None:
    print(f"Downloading {what}, once, to {target}", file=sys.stderr, flush=True)


def main() -> None:
    assets.on_download.append(announce)
    try:
        fetch(sys.argv[1:])
    except SetupError as error:
        print(error)
        sys.exit(2)


if __name__ == "__main__":
    main()
