"""Stacks that a script or the demo starts for itself."""

import json
import os
import signal
import subprocess

import httpx
import psutil
import pytest

import stillroom_local
from stillroom.errors import SetupError
from stillroom_local.ports import free_port
from tests.support.stack import STILLROOM, is_alive

pytestmark = pytest.mark.slow


@pytest.mark.long
async def test_running_gives_a_client_inside_an_event_loop_and_leaves_nothing_behind(tmp_path):
    before = set(psutil.Process().children(recursive=True))
    with pytest.raises(ZeroDivisionError), stillroom_local.running(tmp_path / "memory", user_id="ana") as memory:
        memory.add("I keep bees on the roof.", wait="ready")
        assert "bees" in memory.context("What do I keep on the roof?", session_id="later").prompt
        started = set(psutil.Process().children(recursive=True)) - before
        raise ZeroDivisionError
    assert len(started) > 8
    assert not any(is_alive(process.pid) for process in started)


def test_running_raises_the_reason_why_the_stack_cannot_start(stack):
    with pytest.raises(SetupError, match="already running"), stillroom_local.running(stack.data):
        pass


@pytest.mark.long
def test_the_demo_recalls_after_a_restart_whatever_the_users_settings_and_can_be_kept(tmp_path):
    nowhere = free_port()
    (tmp_path / ".env").write_text(f"STILLROOM_MONGO_URL=mongodb://127.0.0.1:{nowhere}\n")
    (tmp_path / "tmp").mkdir()
    env = os.environ | {"STILLROOM_REDIS_URL": f"redis://127.0.0.1:{nowhere}", "TMPDIR": str(tmp_path / "tmp")}
    command = [*STILLROOM, "demo", "--keep", "--format", "json"]
    with subprocess.Popen(command, env=env, cwd=tmp_path, stdout=subprocess.PIPE) as demo:
        try:
            report = json.loads(demo.stdout.readline())
            family = psutil.Process(demo.pid).children(recursive=True)
            kept = httpx.get(f"{report['gateway']}/v1/memories", params={"user_id": "mira"}, trust_env=False).json()
        finally:
            demo.send_signal(signal.SIGTERM)
    assert demo.returncode == 0
    assert report["recalled"]
    assert [
        memory["status"] for memory in report["memories"] if "Porto" in memory["text"] and memory["kind"] == "fact"
    ] == ["superseded"]
    assert any("Bergen" in memory["text"] for memory in kept["memories"])
    assert not any(is_alive(process.pid) for process in family)
    assert not list((tmp_path / "tmp").glob("stillroom*"))


@pytest.mark.long
def test_the_demo_fails_when_a_question_is_not_recalled():
    program = (
        "from stillroom_local.demo import script; from stillroom_cli.main import main;"
        "script.QUESTIONS.append(script.DemoQuestion('What is my cat called?', 'Tibbles')); main()"
    )
    result = subprocess.run([STILLROOM[0], "-c", program, "demo"], capture_output=True, text=True)
    assert result.returncode == 1
    assert "recalled: Bergen" in result.stdout
    assert result.stderr.endswith("The demo did not recall: 'Tibbles'.\n")
