"""One process of the stack: its log, its health, and when to start it again."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from stillroom_local.warden import Warden

MAX_LOG_BYTES = 5 * 2**20
SETUP_FAILED = 2
_STEADY_SECONDS = 30
_CLEAN_EXIT_SECONDS = 0.5
_FREE_RESTARTS = 2
_LONGEST_PAUSE = 10.0


@dataclass(eq=False)
class Part:
    role: str
    """Its key in `stack.json`, which its replicas share."""
    name: str
    command: list[str]
    env: dict[str, str] = field(repr=False)
    url: str
    is_ready: Callable[[], bool]
    log: Path
    nice: int = 0

    process: subprocess.Popen[bytes] | None = None
    crashes: int = 0
    """Exits in a row that came soon after a start and that nobody asked for."""
    due: float = 0.0
    """When it may start again, on the monotonic clock."""
    is_hurried: bool = False
    """Whether it still runs at full priority, which `settle` ends."""
    _started: float = 0.0
    _log_start: int = 0

    def start(self, warden: Warden) -> None:
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self.process = warden.spawn(self.command, self.env, log, log)
        self._started = time.monotonic()
        self.is_hurried = self.nice > 0

    def settle(self) -> None:
        """Lower its priority once it is ready. Any sooner, and a busy machine would be slow to start it."""
        if not (self.is_hurried and self.process and self.is_ready()):
            return
        self.is_hurried, pid = False, self.process.pid
        # On Linux each thread has a priority of its own.
        tasks = {pid}
        with suppress(OSError):
            tasks.update(map(int, os.listdir(f"/proc/{pid}/task")))
        for task in tasks:
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, task, os.getpriority(os.PRIO_PROCESS, 0) + self.nice)
                if sys.platform == "linux":  # so that its waking does not interrupt a read
                    os.sched_setscheduler(task, os.SCHED_BATCH, os.sched_param(0))

    def reap(self) -> int | None:
        """If the process has ended, plan the next start and give its status."""
        if self.process is None or (status := self.process.poll()) is None:
            return None
        self.process = None
        now = time.monotonic()
        # Being killed or asked to stop from outside says nothing about whether the next start will work.
        steady_after = _STEADY_SECONDS if status else _CLEAN_EXIT_SECONDS
        if status in (-signal.SIGKILL, -signal.SIGTERM) or now - self._started > steady_after:
            self.crashes = 0
        else:
            self.crashes += 1
        self.due = now + restart_pause(self.crashes)
        return status

    def last_words(self) -> str:
        """The line of its last run's log that best says why it ended."""
        lines = self._last_lines()
        telling = [line for line in lines if not _is_routine(line)]
        return (telling or lines or [""])[-1][:1000]

    def complaint(self) -> str:
        """What a running service last said that it waits for, if anything."""
        lines = self._last_lines()
        return str(_fields(lines[-1]).get("error") or "") if lines else ""

    def _last_lines(self) -> list[str]:
        with suppress(OSError), self.log.open("rb") as log:
            log.seek(max(self._log_start, self.log.stat().st_size - 65_536))
            return [line for line in log.read().decode(errors="replace").splitlines() if line.strip()]
        return []

    def trim_log(self) -> None:
        """Keep one older file. Parts append straight to their logs, so a busy supervisor never holds one up."""
        with suppress(OSError):
            if self.log.stat().st_size > MAX_LOG_BYTES:
                with self.log.open("rb") as log, self.log.with_suffix(".log.1").open("wb") as older:
                    log.seek(-MAX_LOG_BYTES, os.SEEK_END)
                    log.readline()
                    shutil.copyfileobj(log, older)
                os.truncate(self.log, 0)
                self._log_start = 0


def restart_pause(crashes: int) -> float:
    if crashes <= _FREE_RESTARTS:
        return 0.0
    return min(_LONGEST_PAUSE, 0.25 * 2.0 ** min(crashes - _FREE_RESTARTS, 10))


def describe_exit(status: int) -> str:
    return f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"


def _is_routine(line: str) -> bool:
    """A JSON log line, ours or mongod's, below the level of an error."""
    entry = _fields(line)
    return bool(entry) and entry.get("level") != "error" and entry.get("s") not in ("E", "F")


def _fields(line: str) -> dict[str, object]:
    try:
        entry = json.loads(line)
    except ValueError:
        return {}
    return entry if isinstance(entry, dict) else {}
