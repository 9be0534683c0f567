"""A data folder's stores for a command that must work whether or not its stack can start."""

import fcntl
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from stillroom.errors import SetupError
from stillroom.settings import Settings
from stillroom_local.folder import DataFolder
from stillroom_local.layout import own_stores
from stillroom_local.part import Part, describe_exit
from stillroom_local.ports import free_port
from stillroom_local.services import FRUGAL
from stillroom_local.settings import LocalSettings
from stillroom_local.stores import STORES
from stillroom_local.warden import Warden

_DURABLE = ("redis", "mongo", "qdrant")
_START_SECONDS = 300
_STOP_SECONDS = 15


@contextmanager
def durable_stores(data: Path) -> Iterator[Settings]:
    """Settings that name the bus, MongoDB and Qdrant: the user's own, a running stack's, or ones started for now."""
    settings, folder = Settings.load(), DataFolder(data)
    missing = [name for name in _DURABLE if name not in own_stores(settings)]
    with ExitStack() as cleanup:
        if not missing:
            urls = {}
        elif not (folder.path / "format.json").exists():
            variables = ", ".join(f"STILLROOM_{name.upper()}_URL" for name in missing)
            raise SetupError(f"{folder.path} holds no Stillroom data. Name the folder with --data, or set {variables}.")
        elif _is_claimed(folder):
            urls = folder.read("stack.json")
            if not urls:
                raise SetupError(f"{folder.path} is in use by a stack that is starting, or by a reindex. Try later.")
        else:
            urls = cleanup.enter_context(_started(folder, missing))
        yield settings.model_copy(update={f"{name}_url": urls[name] for name in missing})


def _is_claimed(folder: DataFolder) -> bool:
    """By the lock, since a stack that was killed leaves its `stack.json` behind."""
    with (folder.path / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


@contextmanager
def _started(folder: DataFolder, names: list[str]) -> Iterator[dict[str, str]]:
    # An empty MongoDB in place of one that the stack reached by URL would make an empty index.
    if "mongo" in names and not (folder.path / "mongo").is_dir():
        raise SetupError(f"{folder.path} holds no MongoDB data. Set STILLROOM_MONGO_URL as it was for `stillroom up`.")
    os.umask(0o077)
    local, parts = LocalSettings.load(), []
    ports: list[int] = []
    with folder.claimed(), closing(Warden()) as warden:
        try:
            for name in names:
                ports.append(free_port(avoid=ports))
                store = STORES[name](folder.subfolder(name), ports[-1], local)
                log = folder.subfolder("logs") / f"{name}.log"
                env = FRUGAL | os.environ | store.env
                parts.append(Part(name, name, store.command, env, store.url, store.is_ready, log))
                parts[-1].start(warden)
            folder.note_processes(part.process.pid for part in parts if part.process)
            for part in parts:
                _await(part)
            yield {part.name: part.url for part in parts}
        finally:
            processes = [part.process for part in parts if part.process]
            for process in processes:
                process.terminate()
            for process in processes:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_STOP_SECONDS)


def _await(part: Part) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not part.is_ready():
        if (status := part.reap()) is not None:
            raise SetupError(f"{part.name} cannot start: it {describe_exit(status)}. {part.last_words()}")
        if time.monotonic() > deadline:
            raise SetupError(f"{part.name} did not start in {_START_SECONDS} s. See {part.log}")
        time.sleep(0.05)
