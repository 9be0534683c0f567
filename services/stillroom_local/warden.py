"""A process group that cannot outlive its owner, on Linux and macOS alike."""

import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

# The read ends when the owner's end of the pipe closes, which the kernel does however the owner dies.
# Every part is built to survive SIGKILL, so there is nothing to wait for.
_SCRIPT = "trap '' HUP INT TERM; read -r line; kill -s KILL 0"


class Warden:
    """Starts processes in a group of their own, which a terminal's Ctrl-C does not reach, and ends the group."""

    def __init__(self) -> None:
        self._shell = self._watch(0)
        self._group = self._shell.pid

    def spawn(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        stdout: IO[bytes] | int,
        stderr: IO[bytes] | None,
        cwd: Path | None = None,
    ) -> subprocess.Popen[bytes]:
        self.check()
        return subprocess.Popen(
            command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, process_group=self._group
        )

    def check(self) -> None:
        """Replace the watching shell if somebody killed it."""
        if self._shell.poll() is None:
            return
        self.close()
        try:
            self._shell = self._watch(self._group)
        except PermissionError:  # The group has no member left, so it no longer exists.
            self._shell = self._watch(0)
            self._group = self._shell.pid

    def close(self) -> None:
        """Kill whatever is left in the group."""
        if self._shell.stdin and not self._shell.stdin.closed:
            # A line as well as the close, since a forked copy of this process may hold the pipe open.
            with suppress(BrokenPipeError), self._shell.stdin as pipe:
                pipe.write(b"\n")
        self._shell.wait()

    @staticmethod
    def _watch(group: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, "stillroom-warden"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=group,
        )
