"""The timer that `stillroom harvest --install-timer` writes."""

import json
import os
import plistlib
import subprocess
import sys

import pytest

from stillroom_harvest.schedule import install
from tests.support.programs import path_with
from tests.support.stack import STILLROOM


@pytest.mark.skipif(sys.platform != "linux", reason="needs systemd")
def test_the_units_pass_verification_and_repeat_the_command_without_showing_its_key(tmp_path):
    home = tmp_path / "my 100% home"
    (home / "logs $old").mkdir(parents=True)
    options = ["--install-timer", "--user", "ana", "--key", "sr-secret", "--url", "http://memory.invalid"]
    done = subprocess.run(
        [*STILLROOM, "harvest", "logs $old", *options, "--format", "json"],
        env=os.environ | {"HOME": str(home), "XDG_CONFIG_HOME": "", "PATH": path_with("systemd-analyze", tmp_path)},
        cwd=home,
        capture_output=True,
        text=True,
    )
    assert json.loads(done.stdout or "{}").get("verified"), done.stderr
    service, timer = (
        (home / ".config/systemd/user" / f"stillroom-harvest.{kind}").read_text() for kind in ("service", "timer")
    )
    assert '/my 100%% home/logs $$old" --user ana --url http://memory.invalid' in service
    assert "OnCalendar=*-*-* 07,19:00:00\nPersistent=true" in timer
    variables = home / ".config/stillroom/harvest.env"
    assert "sr-secret" not in service
    assert ("sr-secret" in variables.read_text(), variables.stat().st_mode & 0o077) == (True, 0)


def test_on_macos_it_writes_a_private_launchd_agent(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    [path] = install(["/bin/stillroom", "harvest", "a & b"], {"STILLROOM_API_KEY": "k"}, platform="darwin").files
    agent = plistlib.loads(path.read_bytes())
    assert (path.parent, path.stat().st_mode & 0o077) == (tmp_path / "Library/LaunchAgents", 0)
    assert agent["ProgramArguments"] == ["/bin/stillroom", "harvest", "a & b"]
    assert len(agent["StartCalendarInterval"]) == 2


def test_a_timer_never_undoes_erases(tmp_path):
    command = [*STILLROOM, "harvest", "--install-timer", "--afresh"]
    env = os.environ | {"HOME": str(tmp_path), "XDG_CONFIG_HOME": ""}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "do not go together" in done.stderr
