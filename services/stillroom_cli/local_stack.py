"""Finds the stores for a command that goes past the gateway."""

from pathlib import Path

from stillroom.settings import Settings
from stillroom_local.folder import DataFolder
from stillroom_local.settings import LocalSettings

_STORES = ("redis", "cache", "mongo", "qdrant")


def data_folder(data: Path | None) -> Path:
    return DataFolder(data or LocalSettings.load().data_dir).path


def addresses(data: Path | None) -> dict[str, str]:
    """The gateway and stores in a running local stack's `stack.json`, and over those the stores that settings name."""
    from stillroom_local.layout import own_stores

    stack = DataFolder(data_folder(data)).read("stack.json")
    return {name: stack[name] for name in ("gateway", *_STORES) if name in stack} | own_stores(Settings.load())
