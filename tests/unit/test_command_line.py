"""The command line with no gateway."""

import subprocess
import sys

import pytest

from stillroom_cli.terminal import safe
from tests.support.relay import dead_address
from tests.support.terminal import Terminal

ALL_HELP = """
import sys
from stillroom_cli.main import COMMANDS, run

run(["--help"])
assert "typer" not in sys.modules
for name in COMMANDS:
    assert run([name, "--help"]) == 0
    heavy = {"httpx", "pydantic", "rich", "numpy", "redis", "pymongo", "mcp", "openai", "fastapi"} & set(sys.modules)
    assert not heavy, f"{name} --help imports {heavy}"
"""


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr("stillroom.client.retries._FIRST_PAUSE", 0.001)
    monkeypatch.setenv("STILLROOM_DATA_DIR", str(tmp_path / "data"))
    with dead_address() as address:
        monkeypatch.setenv("STILLROOM_URL", f"http://{address}")
        yield Terminal(capsys)


def test_help_imports_nothing_heavy():
    done = subprocess.run([sys.executable, "-c", ALL_HELP], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "line",
    ["add hi", "search hi", "context", "memories", "sessions", "chat", "review", "status", "dead", "keys", "export"],
)
def test_a_gateway_that_is_down_gets_one_line_on_how_to_start_it(run, line):
    ran = run(*line.split(), status=1)
    assert not ran.out and ran.err.count("\n") == 1 and "`stillroom up`" in ran.err


@pytest.mark.parametrize(
    ("words", "status", "remark"),
    [
        (["serach"], 2, "Did you mean `search`?"),
        (["search"], 2, "stillroom search --help"),
        (["import", "no-such-file"], 2, "no-such-file"),
        (["add", " "], 1, "empty"),
        (["add", "hi", "--user", ""], 1, "--user is empty"),
        (["add", "hi", "--metadata", "[]"], 1, "not a JSON object"),
        (["status", "--url", "nonsense"], 1, "not an HTTP URL"),
    ],
)
def test_wrong_usage_is_named(run, words, status, remark):
    assert remark in run(*words, status=status).err


def test_doctor_names_a_wrong_setting_without_its_value(run, monkeypatch):
    monkeypatch.setenv("STILLROOM_REDIS_URL", "hunter2")
    report = run("doctor", status=1).out
    assert "STILLROOM_REDIS_URL" in report and "hunter2" not in report


def test_doctor_names_a_store_that_is_down_without_its_password(run, monkeypatch):
    with dead_address() as address:
        monkeypatch.setenv("STILLROOM_REDIS_URL", f"redis://app:hunter2@{address}")
        report = run("doctor", status=1).out
    assert "correct STILLROOM_REDIS_URL" in report and "No gateway answers" in report and "hunter2" not in report


def test_escapes_go_and_text_stays():
    assert safe("a\x1b[31mb\x1b]0;title\x07c\x1b\x00\r\n\tZoë 蜂") == "abc\n\tZoë 蜂"
