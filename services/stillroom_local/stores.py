"""How each store is run on one machine."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from stillroom import assets
from stillroom.errors import SetupError
from stillroom_local.ports import LOOPBACK, accepts, answers_http, answers_ping
from stillroom_local.services import module_command
from stillroom_local.settings import LocalSettings


@dataclass(frozen=True)
class Store:
    command: list[str]
    url: str
    is_ready: Callable[[], bool]
    env: dict[str, str] = field(default_factory=dict)
    """Variables that it needs, over those that it inherits."""


def redis_program(settings: LocalSettings) -> str:
    if settings.redis_server:
        return _own_program(settings.redis_server, "STILLROOM_REDIS_SERVER")
    return str(assets.conda_program(assets.REDIS, "redis-server"))


def mongo_program(settings: LocalSettings) -> str:
    if settings.mongod:
        return _own_program(settings.mongod, "STILLROOM_MONGOD")
    return str(assets.conda_program(assets.MONGODB, "mongod"))


def bus(folder: Path, port: int, settings: LocalSettings) -> Store:
    """Every write is on disk before it is acknowledged, and a full Redis refuses writes rather than dropping any."""
    options = {
        "appendonly": "yes",
        "appendfsync": "always",
        # Finished entries stay in the log, text and all, until it is rewritten.
        "auto-aof-rewrite-min-size": "16mb",
        "maxmemory-policy": "noeviction",
    }
    return _redis(folder, port, settings, options)


def cache(folder: Path, port: int, settings: LocalSettings) -> Store:
    options = {"appendonly": "no", "maxmemory": f"{settings.local_cache_mb}mb", "maxmemory-policy": "allkeys-lru"}
    return _redis(folder, port, settings, options)


def mongo(folder: Path, port: int, settings: LocalSettings) -> Store:
    command = [mongo_program(settings), "--dbpath", str(folder), "--bind_ip", LOOPBACK, "--port", str(port)]
    command += ["--nounixsocket", "--quiet", "--setParameter", "tcmallocReleaseRate=10485760"]
    # MongoDB's own option for the cache stops at 256 MB.
    command += ["--wiredTigerEngineConfigString", f"cache_size={settings.local_mongo_cache_mb}M"]
    # The log of slow operations would quote messages, and collecting diagnostics is most of an idle mongod's work.
    command += ["--slowms", str(2**31 - 1), "--slowOpSampleRate", "0"]
    command += ["--setParameter", "diagnosticDataCollectionEnabled=false"]
    # Old versions of documents serve reads at a past time, which nothing here asks for.
    command += ["--setParameter", "minSnapshotHistoryWindowInSeconds=0"]
    # MongoDB 8's allocator crashes on Linux 6.19 (SERVER-121912) unless glibc takes rseq first. The last value counts.
    tunables = f"{os.environ.get('GLIBC_TUNABLES', '')}:glibc.pthread.rseq=1".lstrip(":")
    return Store(command, f"mongodb://{LOOPBACK}:{port}", lambda: accepts(port), {"GLIBC_TUNABLES": tunables})


def qdrant(folder: Path, port: int, _settings: LocalSettings) -> Store:
    command = [*module_command("stillroom_local.qdrant"), "--port", str(port), "--data", str(folder)]
    return Store(command, f"http://{LOOPBACK}:{port}", lambda: answers_http(port, "/collections"))


STORES: dict[str, Callable[[Path, int, LocalSettings], Store]] = {
    "redis": bus,
    "cache": cache,
    "mongo": mongo,
    "qdrant": qdrant,
}


def _redis(folder: Path, port: int, settings: LocalSettings, options: dict[str, str]) -> Store:
    # The slow log would keep the arguments of commands, which are messages, past an erase.
    shared = {"bind": LOOPBACK, "port": str(port), "dir": str(folder), "save": "", "slowlog-log-slower-than": "-1"}
    command = [redis_program(settings)]
    for name, value in (shared | options).items():
        command += [f"--{name}", value]
    return Store(command, f"redis://{LOOPBACK}:{port}", lambda: answers_ping(port))


def _own_program(name: str, variable: str) -> str:
    found = shutil.which(Path(name).expanduser())
    if found is None:
        raise SetupError(f"{variable} names {name}, which is not a program. Correct it, or unset it to download one.")
    return found
