"""Real servers and whole stacks for tests. None of them outlives the test process."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import psutil

from stillroom_local.ports import answers_http, free_port
from stillroom_local.settings import LocalSettings
from stillroom_local.stores import STORES
from stillroom_local.warden import Warden

STILLROOM = [sys.executable, "-m", "stillroom_cli"]


def eventually(check, seconds=60.0, every=0.05):
    """Poll until `check()` gives something true, and return that. The limit only ends a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still not so after {seconds:g} s: {getattr(check, '__name__', check)}"
        time.sleep(every)
    return result


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@contextmanager
def start_process(command, is_ready, log, env=None):
    """Run a server until the block ends, once `is_ready()`. Its output goes to the file `log`."""
    warden = Warden()
    with log.open("ab") as output:
        process = warden.spawn([str(word) for word in command], os.environ | (env or {}), output, output)

    def has_started():
        assert process.poll() is None, f"{command[0]} ended with {process.returncode}:\n{log.read_text()[-3000:]}"
        return is_ready()

    try:
        eventually(has_started, seconds=200)
        yield process
    finally:
        warden.close()
        process.wait()


@contextmanager
def start_store(name):
    """One bare, empty store (`redis`, `cache`, `mongo` or `qdrant`), run as `stillroom up` runs it. Yields its URL."""
    with tempfile.TemporaryDirectory(prefix=f"stillroom-{name}-") as scratch:
        folder = Path(scratch) / name
        folder.mkdir()
        store = STORES[name](folder, free_port(), LocalSettings.load())
        with start_process(store.command, store.is_ready, Path(scratch) / "log", store.env):
            yield store.url


@dataclass
class Stack:
    url: str
    data: Path
    process: subprocess.Popen
    """`stillroom up` itself."""
    output: Path
    """The file that holds what `stillroom up` printed."""
    urls: dict = field(default_factory=dict)
    """Where a test reaches stores that are not the stack's own."""

    @property
    def info(self):
        """`stack.json` as it is now: a restarted part has a new pid."""
        return json.loads((self.data / "stack.json").read_text()) | self.urls

    @property
    def env(self):
        """The variables that point a service or a command at this stack."""
        info = self.info
        return {"STILLROOM_URL": self.url} | {f"STILLROOM_{name.upper()}_URL": info[name] for name in STORES}

    def client(self, **options):
        return httpx.Client(**{"base_url": self.url, "timeout": 90, "trust_env": False} | options)

    def logs(self, part=""):
        """The text of one part's logs, all replicas together; by default of every part."""
        return "".join(path.read_text(errors="replace") for path in sorted(self.data.glob(f"logs/{part}*.log*")))

    def is_ready(self):
        return answers_http(httpx.URL(self.url).port, "/readyz")

    def kill(self, part, replica=0):
        """SIGKILL one part and wait until another process has taken its place, which may not be ready yet."""
        pid = self.info["pids"][part][replica]
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: pid not in self.info["pids"][part])

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)


@contextmanager
def start_stack(env=None, scale=None, data=None):
    """`stillroom up` on a free port, once it is ready.

    `scale` is `"extraction=2"` or `{"extraction": 2}`. `data` is a folder to use and keep; by default a temporary one.
    """
    with tempfile.TemporaryDirectory(prefix="stillroom-stack-") as scratch:
        folder, port, output = Path(data or Path(scratch) / "data"), free_port(), Path(scratch) / "up.txt"
        command = [*STILLROOM, "up", "--port", port, "--data", folder]
        if isinstance(scale, dict):
            scale = ",".join(f"{name}={count}" for name, count in scale.items())
        if scale:
            command += ["--scale", scale]
        with start_process(command, lambda: "is ready" in output.read_text(), output, env) as process:
            stack = Stack(f"http://127.0.0.1:{port}", folder, process, output)
            try:
                yield stack
            finally:
                stack.stop()
