"""The released Stillroom, taken from git and run with today's virtualenv."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
import redis

from stillroom_local.ports import free_port
from stillroom_local.settings import LocalSettings
from stillroom_local.stores import STORES
from tests.support.inside import bus_of
from tests.support.manual import ROOT
from tests.support.programs import skip_outside_ci, system_program
from tests.support.stack import start_process, start_stack

COMMIT = "a4adef7"

_PROGRAMS = Path(__file__).with_name("released_programs.py")
_GROUP = "stillroom"
_FAR_FUTURE = f"{2**62}-0"
_WHERE_FROM = (
    "import importlib.util, sys; print(*(importlib.util.find_spec(n).origin for n in sys.argv[1:]), sep='\\n')"
)


@dataclass(frozen=True)
class Release:
    source: Path

    @classmethod
    def unpack(cls, folder):
        git = [system_program("git"), "-C", ROOT]
        if subprocess.run([*git, "cat-file", "-e", f"{COMMIT}^{{commit}}"], capture_output=True).returncode:
            skip_outside_ci(f"the git history with the release {COMMIT} is missing", "CI needs a full clone")
        archive = subprocess.check_output([*git, "archive", COMMIT, "shared", "services"])
        subprocess.run(["tar", "-xf", "-", "-C", folder], input=archive, check=True)
        release = cls(folder)
        release._check_imports()
        return release

    @property
    def env(self):
        path = f"{self.source / 'shared'}{os.pathsep}{self.source / 'services'}"
        return {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": ""}  # some twenty processes import this source

    def _check_imports(self):
        """Today's code is installed in the same virtualenv. Were it imported, every test would pass for nothing."""
        packages = sorted(self.source.glob("*/*/__init__.py"))
        found = self._python("-c", _WHERE_FROM, *(package.parent.name for package in packages))
        assert packages and list(map(Path, found.splitlines())) == packages

    def _python(self, *words):
        command = [sys.executable, "-P", *map(str, words)]
        done = subprocess.run(command, env=os.environ | self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-4000:]
        return done.stdout

    def run(self, program, **arguments):
        """Call a function of released_programs.py on the released SDK, and give what it returns."""
        return json.loads(self._python(_PROGRAMS, program, json.dumps(arguments)))

    @contextmanager
    def stack(self, data, env):
        with start_stack(env | self.env, data=data) as stack:
            for pids in stack.info["pids"].values():
                for process in map(psutil.Process, pids):
                    if "-m" in process.cmdline():
                        assert process.environ()["PYTHONPATH"] == self.env["PYTHONPATH"]
            yield stack


def hold_back(stack, *streams):
    """From now on no worker is given what is added to these streams, until `leave_in_flight`."""
    with bus_of(stack) as bus:
        for stream in streams:
            bus.xgroup_setid(stream, _GROUP, _FAR_FUTURE)


def leave_in_flight(data, streams, log):
    """In a stopped stack's folder, make what was held back due again, the first of each stream with a dead worker."""
    store = STORES["redis"](data / "redis", free_port(), LocalSettings.load())
    with start_process(store.command, store.is_ready, log), redis.Redis.from_url(store.url, protocol=2) as bus:
        for stream in streams:
            bus.xgroup_setid(stream, _GROUP, "0")
            assert bus.xreadgroup(_GROUP, "a-dead-worker", {stream: ">"}, count=1), f"nothing waits in {stream}"
