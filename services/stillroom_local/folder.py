"""The data folder: private to its owner, used by one stack at a time, and marked with its format."""

import fcntl
import json
import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import psutil

from stillroom.errors import SetupError
from stillroom.settings import FORMAT_VERSION, OLDER_FORMATS


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder's lock, which the kernel releases however this process ends."""
        try:
            self._make_private()
            lock = (self.path / "lock").open("a")
        except OSError as error:
            raise SetupError(
                f"Cannot use {self.path} as the data folder: {error.strerror}. Choose another with --data."
            ) from None
        with lock:
            self._lock(lock)
            self._check_format()
            self._end_leftovers()
            self._forget_run()
            try:
                yield
            finally:
                self._forget_run()

    def subfolder(self, name: str) -> Path:
        (self.path / name).mkdir(mode=0o700, exist_ok=True)
        return self.path / name

    def read(self, name: str) -> dict[str, Any]:
        """One of the folder's JSON files; empty if it is missing or damaged."""
        try:
            content = json.loads((self.path / name).read_text())
        except (OSError, ValueError):
            return {}
        return content if isinstance(content, dict) else {}

    def write(self, name: str, content: object, durable: bool = False) -> None:
        """Replace a JSON file by one rename, so that a reader never sees half of it."""
        draft = self.path / f".{name}.new"
        with draft.open("w") as file:
            file.write(json.dumps(content, indent=2) + "\n")
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(self.path / name)

    def note_processes(self, pids: Iterable[int]) -> None:
        """A pid can be given out again, so each is kept with the time at which its process started."""
        self.write("processes.json", {str(pid): born for pid in pids if (born := _birth(pid))})

    def _make_private(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        mode = self.path.stat().st_mode
        if mode & stat.S_ISVTX:
            raise SetupError(f"{self.path} is shared by all users. Give --data a folder of Stillroom's own inside it.")
        if mode & 0o077:
            self.path.chmod(0o700)

    def _lock(self, lock: IO[str]) -> None:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            stack = self.read("stack.json")
            where = f" at {stack.get('gateway')} (pid {stack.get('supervisor')})" if stack else ""
            raise SetupError(
                f"Stillroom is already running on {self.path}{where}. Stop it first, or use another --data folder."
            ) from None

    def _check_format(self) -> None:
        if not (self.path / "format.json").exists() or self.read("format.json").get("format") in OLDER_FORMATS:
            self.write("format.json", {"format": FORMAT_VERSION}, durable=True)
        found = self.read("format.json").get("format", "unknown")
        if found != FORMAT_VERSION:
            raise SetupError(
                f"{self.path} holds data of format {found}, and this Stillroom reads format {FORMAT_VERSION}. "
                "Use the version that wrote it, or another --data folder."
            )

    def _end_leftovers(self) -> None:
        """Only if the last run's warden was killed along with it is there anything to end."""
        noted = {int(pid): born for pid, born in self.read("processes.json").items() if pid.isdecimal()}

        def left() -> list[int]:
            return [pid for pid, born in noted.items() if born is not None and _birth(pid) == born]

        deadline = time.monotonic() + 10
        while pids := left():
            if time.monotonic() > deadline:
                raise SetupError(f"Processes {pids} of an earlier run still use {self.path}. End them and try again.")
            for pid in pids:
                with suppress(psutil.Error):
                    psutil.Process(pid).kill()
            time.sleep(0.05)

    def _forget_run(self) -> None:
        for name in ("stack.json", "processes.json"):
            (self.path / name).unlink(missing_ok=True)


def _birth(pid: int) -> float | None:
    """When a living process started, or None."""
    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else round(process.create_time(), 2)
    except psutil.Error:
        return None
