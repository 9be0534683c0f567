"""Servers and models, fetched once into the cache folder. What is already there needs no network."""

import fcntl
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from stillroom.assets_settings import AssetSettings
from stillroom.errors import SetupError
from stillroom.settings import Settings

MONGODB = "mongodb=8.0"
REDIS = "redis-server>=7,<9"
SPACY_MODEL = "spacy-model-en_core_web_sm=3.8"
HEADS = "the heads that read sentences"

Fetch = Callable[[Path, int], Path]
"""Given an empty scratch folder and the held lock's descriptor, downloads and returns what is to be kept."""

on_download: list[Callable[[str, Path], None]] = []
"""Called with what is about to be downloaded and where to, for a process that has somebody to tell."""


def hub_file(repo: str, filename: str) -> Path:
    """One file of a Hugging Face model. The files of a model share a folder, laid out as in its repository."""
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", repo) or filename.startswith("/") or ".." in filename.split("/"):
        raise SetupError(f"{repo!r} with {filename!r} does not name a model file. Write the model as OWNER/NAME.")

    def fetch(scratch: Path, _lock: int) -> Path:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import HfHubHTTPError

        try:
            return Path(hf_hub_download(repo, filename, local_dir=scratch))
        except Exception as error:  # noqa: BLE001 - its two transports' errors share no root
            # The library's own text is long, and may quote a mirror's URL with its credentials.
            answer = error if isinstance(error, HfHubHTTPError) else error.__cause__
            status = answer.response.status_code if isinstance(answer, HfHubHTTPError) else None
            cause = f"the hub answered {status}" if status else getattr(error, "strerror", None) or "no connection"
            raise SetupError(
                f"Could not download {filename} of the model {repo}: {cause}. "
                "Check the model's name and the network (HF_ENDPOINT names a mirror), then try again."
            ) from None

    return _kept(f"{repo}/{filename}", _cache() / "models" / repo.replace("/", "--") / filename, fetch)


def spacy_model() -> Path:
    """The folder of spaCy's small English pipeline, for `spacy.load`."""

    def fetch(scratch: Path, lock: int) -> Path:
        _conda(lock, "unpack", SPACY_MODEL, scratch)
        return next(scratch.glob("files/site-packages/*/*/config.cfg")).parent

    return _kept("the English parser", _cache() / "models" / _folder_name(SPACY_MODEL), fetch)


def fitted_file(name: str, write: Callable[[Path], None]) -> Path:
    """A file that takes long to compute, and so is made once and kept beside the models."""

    def make(scratch: Path, _lock: int) -> Path:
        write(scratch / name)
        return scratch / name

    return _kept(HEADS, _cache() / "models" / name, make)


def conda_program(spec: str, binary: str) -> Path:
    """A program from conda-forge, such as `conda_program("mongodb=8.0", "mongod")`, with the libraries it needs."""
    prefix = _cache() / "programs" / _folder_name(spec)

    def fetch(scratch: Path, lock: int) -> Path:
        _conda(lock, "install", spec, scratch, str(prefix))
        return scratch / "files"

    program = _kept(binary, prefix, fetch) / "bin" / binary
    if not program.is_file():
        raise SetupError(f"{prefix} has no bin/{binary}. Delete that folder, and it will be fetched again.")
    return program


def _cache() -> Path:
    return Settings.load().cache_dir.expanduser().absolute()


def _folder_name(spec: str) -> str:
    return re.sub(r"[^\w.-]+", "-", spec)


def _kept(what: str, target: Path, fetch: Fetch) -> Path:
    """The target appears by one rename, so it is whole or absent. Of two that race, one waits for the other."""
    if target.exists():
        return target
    scratch = target.with_name(f".{target.name}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.with_name(f".{target.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not target.exists():
                for announce in on_download:
                    announce(what, target)
                shutil.rmtree(scratch, ignore_errors=True)
                scratch.mkdir()
                try:
                    fetch(scratch, lock.fileno()).rename(target)
                finally:
                    shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise SetupError(
            f"Could not write to {target.parent}: {error.strerror}. Set STILLROOM_CACHE_DIR to a writable folder."
        ) from None
    return target


def _conda(lock: int, action: str, spec: str, scratch: Path, prefix: str = "") -> None:
    # In a child: rattler needs an event loop of its own, and its threads and memory would stay for good.
    # The child shares the lock, so nobody clears the scratch folder under it if this process is killed.
    channel = AssetSettings.load().conda_channel
    child = subprocess.run(
        [sys.executable, "-P", "-m", "stillroom.conda", action, spec, str(scratch), prefix],
        input=channel,
        stdout=subprocess.PIPE,
        text=True,
        pass_fds=[lock],
    )
    if child.returncode != 0:
        cause = child.stdout.strip() or f"the download ended with status {child.returncode}"
        raise SetupError(
            f"Could not download {spec}: {cause}. "
            "Check the network (STILLROOM_CONDA_CHANNEL names a mirror) and the free disk space, then try again."
        )
