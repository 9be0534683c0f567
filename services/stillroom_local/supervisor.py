"""Runs a stack: starts its parts, restarts one that dies, and stops them all."""

import os
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from itertools import dropwhile
from pathlib import Path
from typing import Any

from stillroom.errors import SetupError
from stillroom.settings import Settings
from stillroom_local.folder import DataFolder
from stillroom_local.layout import Layout, gateway_port, lay_out, own_stores
from stillroom_local.part import SETUP_FAILED, Part, describe_exit
from stillroom_local.services import FRUGAL, module_command
from stillroom_local.settings import LocalSettings
from stillroom_local.signals import Signals
from stillroom_local.stores import STORES
from stillroom_local.warden import Warden

Say = Callable[[str], None]
OnReady = Callable[[dict[str, Any]], None]

_CRASHES_AT_START = 3
_QUIET_SECONDS = 10
_PATIENCE_SECONDS = 30
_GRACE_SECONDS = 8


def up(data: Path, port: int | None, scale: dict[str, int], say: Say, on_ready: OnReady) -> None:
    """Run the stack until SIGINT or SIGTERM. `on_ready` gets the content of `stack.json`."""
    settings, local, folder = Settings.load(), LocalSettings.load(), DataFolder(data)
    signals = Signals()
    os.umask(0o077)
    with folder.claimed(), closing(Warden()) as warden:
        port = gateway_port(port, settings)
        _fetch([name for name in STORES if name not in own_stores(settings)], warden, signals)
        if signals.stop_requests:
            return
        supervisor = Supervisor(lay_out(folder, port, scale, settings, local), folder, warden, signals, say)
        try:
            if supervisor.start():
                on_ready(supervisor.layout.describe())
                supervisor.watch()
        finally:
            supervisor.stop()


def _fetch(stores: list[str], warden: Warden, signals: Signals) -> None:
    """In a child, since this process lives long and should stay small."""
    command = [*module_command("stillroom_local.fetch"), *stores]
    with warden.spawn(command, FRUGAL | os.environ, subprocess.PIPE, None) as child:
        while child.poll() is None:
            if signals.stop_requests:
                warden.close()
                return
            signals.sleep(1)
        if child.returncode != 0:
            cause = child.communicate()[0].decode(errors="replace").strip()
            raise SetupError(cause or f"The download {describe_exit(child.returncode)}. Try again.")


def _is_up(part: Part) -> bool:
    return part.process is not None and part.is_ready()


class Supervisor:
    def __init__(self, layout: Layout, folder: DataFolder, warden: Warden, signals: Signals, say: Say) -> None:
        self.layout = layout
        self._folder = folder
        self._warden = warden
        self._signals = signals
        self._say = say
        self._gateway_is_held = True
        self._has_been_ready = False

    def start(self) -> bool:
        """Wait until every part is ready; False if asked to stop first."""
        # The gateway is held back, so that its /readyz speaks for the whole stack. If a store of the user's own stays
        # down it is let go all the same, to say what is missing.
        slow = self._await([*self.layout.stores, *self.layout.workers], _QUIET_SECONDS)
        self._explain(slow)
        self._await(slow, _PATIENCE_SECONDS - _QUIET_SECONDS)
        if self._signals.stop_requests:
            return False
        self._gateway_is_held = False
        self._publish()
        pause = _PATIENCE_SECONDS
        while (slow := self._await(self.layout.parts, pause)) and not self._signals.stop_requests:
            self._explain(slow)
            pause *= 2
        self._settle()
        self._has_been_ready = not self._signals.stop_requests
        return self._has_been_ready

    def watch(self) -> None:
        while not self._signals.stop_requests:
            self._tend()
            self._settle()
            pauses = [part.due - time.monotonic() for part in self.layout.parts if part.process is None]
            starting = any(part.is_hurried for part in self.layout.parts)
            self._signals.sleep(min([0.25 if starting else 2.0, *pauses]))

    def stop(self) -> None:
        """Services first, so that they can finish what they hold. A second request to stop does not wait."""
        for parts in ([*self.layout.gateways, *self.layout.workers], self.layout.stores):
            processes = [part.process for part in parts if part.process]
            for process in processes:
                process.terminate()
            deadline = time.monotonic() + _GRACE_SECONDS
            while any(process.poll() is None for process in processes):
                if time.monotonic() > deadline or self._signals.stop_requests > 1:
                    for process in processes:
                        process.kill()
                self._signals.sleep(0.1)

    def _await(self, parts: list[Part], seconds: float) -> list[Part]:
        """Keep the stack running until the parts are ready or the time is over, and give those that are not."""
        deadline = time.monotonic() + seconds
        while parts and time.monotonic() < deadline and not self._signals.stop_requests:
            self._tend()
            if parts := list(dropwhile(_is_up, parts)):  # Asking the rest as well would only slow them.
                self._signals.sleep(0.05)
        return [part for part in parts if not _is_up(part)]

    def _settle(self) -> None:
        for part in self.layout.parts:
            part.settle()

    def _explain(self, slow: list[Part]) -> None:
        if slow and not self._signals.stop_requests:
            reasons = dict.fromkeys(f"{reason} " for part in slow if (reason := part.complaint()))
            names = ", ".join(part.name for part in slow)
            self._say(f"Still waiting for {names}. {''.join(reasons)}See {slow[0].log}")

    def _tend(self) -> None:
        self._warden.check()
        changed = False
        for part in self.layout.parts:
            if (status := part.reap()) is not None:
                self._report(part, status)
                changed = True
            if part.process is None and time.monotonic() >= part.due:
                self._start(part)
                changed = True
            part.trim_log()
        if changed:
            self._publish()

    def _start(self, part: Part) -> None:
        try:
            part.start(self._warden)
        except OSError as error:
            text = f"Cannot start {part.name} ({part.command[0]}): {error.strerror}."
            if not self._has_been_ready:
                raise SetupError(text) from None
            self._say(f"{text} Trying again in 5 s.")
            part.due = time.monotonic() + 5

    def _report(self, part: Part, status: int) -> None:
        if not self._has_been_ready:
            if status == SETUP_FAILED:
                raise SetupError(f"{part.role} cannot start: {part.last_words()}")
            if part.crashes >= _CRASHES_AT_START:
                raise SetupError(
                    f"{part.role} cannot start: it {describe_exit(status)}. {part.last_words()} See {part.log}"
                )
        pause = part.due - time.monotonic()
        cause = f" {part.last_words()}" if status == SETUP_FAILED else f" See {part.log}" if part.crashes else ""
        self._say(
            f"{part.name} {describe_exit(status)}; restarting it{f' in {pause:.1f} s' if pause > 0 else ''}.{cause}"
        )

    def _publish(self) -> None:
        try:
            self._folder.note_processes(part.process.pid for part in self.layout.parts if part.process)
            if not self._gateway_is_held:
                self._folder.write("stack.json", self.layout.describe())
        except OSError as error:  # A full disk must not end the parts of a stack that works.
            text = f"Cannot write to {self._folder.path}: {error.strerror}."
            if not self._has_been_ready:
                raise SetupError(f"{text} Make room, or choose another folder with --data.") from None
            self._say(text)
