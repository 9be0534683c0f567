"""Writes what runs a harvest twice a day: a systemd user timer, or on macOS a launchd agent."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from stillroom.errors import StillroomError

NAME = "stillroom-harvest"
LABEL = "stillroom.harvest"
HOURS = (7, 19)

_SERVICE = """\
# Written by `stillroom harvest --install-timer`, which replaces it when run again.

[Unit]
Description=Harvest new conversations into Stillroom
After=stillroom.service

[Service]
Type=oneshot
ExecStart={command}
EnvironmentFile={environment}
Nice=10
"""
_TIMER = f"""\
[Unit]
Description=Harvest new conversations into Stillroom twice a day

[Timer]
OnCalendar=*-*-* {",".join(f"{hour:02d}" for hour in HOURS)}:00:00
Persistent=true

[Install]
WantedBy=timers.target
"""


@dataclass(frozen=True)
class Installed:
    files: list[Path]
    verified: bool
    """Whether `systemd-analyze verify` was there to check them."""
    enable: str
    """The shell command that switches the schedule on."""


def install(command: Sequence[str], environment: Mapping[str, str], platform: str = sys.platform) -> Installed:
    """`environment` may hold a key, so it goes into a file that only its owner can read."""
    if platform == "darwin":
        return _launchd(command, environment)
    if platform != "linux":
        raise StillroomError("A timer can be written for Linux and macOS only. docs/harvest.md gives a cron line.")
    return _systemd(command, environment)


def _systemd(command: Sequence[str], environment: Mapping[str, str]) -> Installed:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config").absolute()
    service, timer = (config / "systemd" / "user" / f"{NAME}.{kind}" for kind in ("service", "timer"))
    variables = config / "stillroom" / "harvest.env"
    program, *arguments = command
    line = " ".join([_word(program), *(_word(argument.replace("$", "$$")) for argument in arguments)])
    _write(variables, "".join(f"{name}={_quoted(value)}\n" for name, value in environment.items()))
    _write(service, _SERVICE.format(command=line, environment=str(variables).replace("%", "%%")), mode=0o644)
    _write(timer, _TIMER, mode=0o644)
    enable = f"systemctl --user daemon-reload && systemctl --user enable --now {NAME}.timer"
    return Installed([service, timer, variables], _verify(service, timer), enable)


def _verify(*units: Path) -> bool:
    if not (program := shutil.which("systemd-analyze")):
        return False
    # With a runtime folder of its own, the check needs no login session and leaves the user's manager alone.
    with tempfile.TemporaryDirectory() as runtime:
        command = [program, "--user", "verify", *map(str, units)]
        done = subprocess.run(command, env=os.environ | {"XDG_RUNTIME_DIR": runtime}, capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip()[-500:]
        raise StillroomError(f"systemd-analyze refused {units[0]}: {cause} Correct it, or use cron (docs/harvest.md).")
    return True


def _launchd(command: Sequence[str], environment: Mapping[str, str]) -> Installed:
    library = Path.home() / "Library"
    path, log = library / "LaunchAgents" / f"{LABEL}.plist", library / "Logs" / f"{NAME}.log"
    agent = {
        "Label": LABEL,
        "ProgramArguments": list(command),
        "EnvironmentVariables": dict(environment),
        "StartCalendarInterval": [{"Hour": hour, "Minute": 0} for hour in HOURS],
        "RunAtLoad": True,  # launchd makes up for a run missed in sleep, but not for one missed while switched off
        "ProcessType": "Background",
        "StandardOutPath": str(log),
        "StandardErrorPath": str(log),
    }
    _write(path, plistlib.dumps(agent).decode())
    return Installed([path], False, f"launchctl bootstrap gui/$(id -u) {shlex.quote(str(path))}")


def _word(text: str) -> str:
    """One word of an ExecStart line."""
    text = text.replace("%", "%%")
    return text if text == shlex.quote(text) else _quoted(text).replace("\n", "\\n").replace("\r", "\\r")


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _write(path: Path, text: str, mode: int = 0o600) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode)
    path.chmod(mode)
    path.write_text(text, encoding="utf-8", errors="surrogateescape")
