"""Sleeping until a child ends or somebody asks the stack to stop."""

import os
import select
import signal
from contextlib import suppress
from types import FrameType


class Signals:
    """Takes over the process's signals for good, so it belongs in a process that only supervises."""

    def __init__(self) -> None:
        self.stop_requests = 0
        self._wakeups, writer = os.pipe()
        os.set_blocking(self._wakeups, False)
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda _number, _frame: None)
        signal.signal(signal.SIGINT, self._ask_to_stop)
        signal.signal(signal.SIGTERM, self._ask_to_stop)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Under nohup, a closed terminal is no reason to stop.
            signal.signal(signal.SIGHUP, self._ask_to_stop)

    def sleep(self, seconds: float) -> None:
        select.select([self._wakeups], [], [], max(seconds, 0))
        with suppress(BlockingIOError):
            os.read(self._wakeups, 4096)

    def _ask_to_stop(self, _number: int, _frame: FrameType | None) -> None:
        self.stop_requests += 1
