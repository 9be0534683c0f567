"""Downloads, against a conda channel and a model hub on loopback."""

import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from stillroom import assets
from stillroom.errors import SetupError
from tests.support.stack import STILLROOM

pytestmark = pytest.mark.slow

PACKAGE = "/channel/noarch/greeter-1.0-0.tar.bz2"
WEIGHTS = "/maker/tiny/resolve/main/onnx/weights.bin"


def channel_files():
    """A channel of one package, whose program prints the folder that it was installed for."""
    index = {"name": "greeter", "version": "1.0", "build": "0", "build_number": 0, "depends": [], "subdir": "noarch"}
    index |= {"noarch": "generic", "timestamp": 1_700_000_000_000}
    program = b'#!/bin/sh\necho "/opt/placeholder"\n'
    path = {
        "_path": "bin/greet",
        "path_type": "hardlink",
        "prefix_placeholder": "/opt/placeholder",
        "file_mode": "text",
    }
    members = {
        "info/index.json": json.dumps(index).encode(),
        "info/paths.json": json.dumps({"paths_version": 1, "paths": [path]}).encode(),
        "bin/greet": program,
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:bz2") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755
            archive.addfile(member, io.BytesIO(content))
    record = index | {"sha256": hashlib.sha256(packed.getvalue()).hexdigest(), "size": len(packed.getvalue())}
    repodata = {"info": {"subdir": "noarch"}, "packages": {PACKAGE.rpartition("/")[2]: record}, "packages.conda": {}}
    return {PACKAGE: packed.getvalue(), "/channel/noarch/repodata.json": json.dumps(repodata).encode()}


class Mirror(BaseHTTPRequestHandler):
    def do_HEAD(self):
        content = self.server.files.get(self.path)
        self.send_response(404 if content is None else 200)
        self.send_header("Content-Length", str(len(content or b"")))
        self.send_header("ETag", '"one"')
        self.send_header("X-Repo-Commit", "c" * 40)
        self.end_headers()

    def do_GET(self):
        self.server.gets.append(self.path)
        self.do_HEAD()
        self.wfile.write(self.server.files.get(self.path, b""))

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files, server.gets = channel_files() | {WEIGHTS: b"weights"}, []
        server.address = f"127.0.0.1:{server.server_port}"
        monkeypatch.setenv("STILLROOM_CACHE_DIR", str(tmp_path / "my cache"))
        monkeypatch.setenv("STILLROOM_CONDA_CHANNEL", f"http://{server.address}/channel")
        monkeypatch.setenv("HF_ENDPOINT", f"http://{server.address}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.delenv("HF_TOKEN", raising=False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_racing_callers_download_a_program_once_and_later_ones_need_no_network(mirror):
    with ThreadPoolExecutor(3) as pool:
        (program,) = set(pool.map(lambda _: assets.conda_program("greeter", "greet"), range(3)))
    assert mirror.gets.count(PACKAGE) == 1
    assert subprocess.check_output([program], text=True).strip() == str(program.parent.parent)

    mirror.gets.clear()
    assert assets.conda_program("greeter", "greet") == program
    assert mirror.gets == []


def test_a_damaged_download_leaves_nothing_and_the_next_try_works(mirror, tmp_path):
    whole = mirror.files[PACKAGE]
    mirror.files[PACKAGE] = whole[: len(whole) // 2]
    with pytest.raises(SetupError, match="Could not download greeter"):
        assets.conda_program("greeter", "greet")
    assert [path for path in (tmp_path / "my cache" / "programs").iterdir() if path.is_dir()] == []

    # What a download that was killed would leave.
    (tmp_path / "my cache" / "programs" / ".greeter.partial" / "files" / "bin" / "greet").mkdir(parents=True)
    mirror.files[PACKAGE] = whole
    assert assets.conda_program("greeter", "greet").is_file()


def test_a_model_file_is_kept_and_a_missing_one_is_named(mirror):
    # In a process of its own, since the hub's library reads HF_ENDPOINT as it is imported.
    program = (
        "from stillroom.assets import hub_file as f; print(f('maker/tiny', 'onnx/weights.bin')); f('maker/tiny', 'x')"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stderr.splitlines()[-1].startswith(
        "stillroom.errors.SetupError: Could not download x of the model maker/tiny: the hub answered 404."
    )
    kept = assets.hub_file("maker/tiny", "onnx/weights.bin")
    assert (str(kept), kept.read_bytes()) == (result.stdout.strip(), b"weights")
    assert mirror.gets.count(WEIGHTS) == 1


@pytest.mark.parametrize(("repo", "filename"), [("../up", "x"), ("maker/tiny", "../../x"), ("maker/tiny", "/x")])
def test_a_name_cannot_lead_out_of_the_cache(mirror, repo, filename):
    with pytest.raises(SetupError, match="does not name a model file"):
        assets.hub_file(repo, filename)


def test_up_reports_a_failed_download_in_one_line_without_the_mirrors_password(mirror, tmp_path):
    env = os.environ | {"STILLROOM_CONDA_CHANNEL": f"http://me:hunter2@{mirror.address}/nothing-here"}
    command = [*STILLROOM, "up", "--port", "0", "--data", tmp_path / "data"]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("stillroom: Could not download")
    assert "Traceback" not in result.stderr
    assert "hunter2" not in result.stderr + result.stdout
