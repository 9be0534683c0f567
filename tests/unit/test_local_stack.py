"""The local stack's pieces that need no server."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from stillroom.errors import SetupError
from stillroom.settings import FORMAT_VERSION, Settings
from stillroom_local import part as parts
from stillroom_local.folder import DataFolder
from stillroom_local.layout import own_stores, without_credentials
from stillroom_local.services import parse_scale
from stillroom_local.warden import Warden
from tests.support.stack import eventually, is_alive


@pytest.fixture
def warden():
    warden = Warden()
    yield warden
    warden.close()


def sleeper(warden):
    return warden.spawn(["sleep", "600"], os.environ, subprocess.DEVNULL, None)


def shell_part(tmp_path, script):
    return parts.Part(
        "worker", "worker-1", ["sh", "-c", script], dict(os.environ), "", lambda: True, tmp_path / "w.log"
    )


def run_once(part, warden):
    part.start(warden)
    part.process.wait()
    return part.reap()


def test_scale_names_workers_and_leaves_the_rest_at_one():
    assert parse_scale(" extraction=3, warmup = 0,") == {
        "extraction": 3,
        "embedding": 1,
        "warmup": 0,
        "learning": 1,
        "gateway": 1,
    }


@pytest.mark.parametrize(
    "text", ["gateway=0", "mongo=2", "mongo=2", "extraction", "extraction=-1", "embedding=two", "warmup=65"]
)
def test_a_bad_scale_is_refused_with_an_example(text):
    with pytest.raises(SetupError, match="as in --scale"):
        parse_scale(text)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("redis://127.0.0.1:7000", "redis://127.0.0.1:7000"),
        ("rediss://app:hunter2@bus.example:6380/1", "rediss://bus.example:6380/1"),
        ("redis://:p@ss/word@bus.example", "redis://bus.example"),
        ("redis://bus.example?password=hunter2", "redis://bus.example"),
        ("redis://:what?now@bus.example", "redis://(hidden)"),
        ("mongodb://app:hunter2@a.example,b.example/db?tls=true", "mongodb://a.example,b.example/db"),
    ],
)
def test_urls_are_shown_without_credentials(url, shown):
    assert without_credentials(url) == shown


def test_only_urls_that_were_set_count_as_the_users_own(monkeypatch):
    assert own_stores(Settings.load()) == {}
    monkeypatch.setenv("STILLROOM_REDIS_URL", "redis://127.0.0.1:6379")
    assert own_stores(Settings.load()) == {"redis": "redis://127.0.0.1:6379", "cache": "redis://127.0.0.1:6379"}


def test_the_data_folder_is_made_private_and_marked_with_its_format(tmp_path):
    tmp_path.chmod(0o755)
    folder = DataFolder(tmp_path)
    with folder.claimed():
        assert tmp_path.stat().st_mode & 0o777 == 0o700
        assert folder.read("format.json") == {"format": FORMAT_VERSION}


def test_a_folder_of_the_first_format_is_opened_and_marked_with_todays(tmp_path):
    folder = DataFolder(tmp_path)
    folder.write("format.json", {"format": 1})
    with folder.claimed():
        assert folder.read("format.json") == {"format": 2}


def test_data_of_another_format_is_refused(tmp_path):
    folder = DataFolder(tmp_path)
    folder.write("format.json", {"format": FORMAT_VERSION + 1})
    with pytest.raises(SetupError, match=f"format {FORMAT_VERSION + 1}"), folder.claimed():
        pass


def test_a_folder_that_all_users_share_is_refused_and_left_as_it_is(tmp_path):
    tmp_path.chmod(0o1777)
    with pytest.raises(SetupError, match="shared by all users"), DataFolder(tmp_path).claimed():
        pass
    assert tmp_path.stat().st_mode & 0o7777 == 0o1777


def test_a_file_is_refused_as_the_data_folder(tmp_path):
    (tmp_path / "notes").touch()
    with pytest.raises(SetupError, match="--data"), DataFolder(tmp_path / "notes").claimed():
        pass


def test_leftovers_are_ended_but_a_process_that_took_over_a_pid_is_not(tmp_path, warden):
    leftover, bystander = sleeper(warden), sleeper(warden)
    folder = DataFolder(tmp_path)
    folder.note_processes([leftover.pid, bystander.pid])
    noted = folder.read("processes.json")
    noted[str(bystander.pid)] -= 60
    folder.write("processes.json", noted)
    with folder.claimed():
        assert leftover.poll() == -signal.SIGKILL
        assert bystander.poll() is None


def test_children_and_theirs_end_when_their_owner_is_killed():
    program = (
        "import os, time; from stillroom_local.warden import Warden; warden = Warden();"
        "warden.spawn(['sh', '-c', 'sleep 600 & echo started; wait'], os.environ, 1, None); time.sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as owner:
        owner.stdout.readline()
        family = psutil.Process(owner.pid).children(recursive=True)
        owner.kill()
    assert len(family) == 3
    eventually(lambda: not any(is_alive(process.pid) for process in family))


@pytest.mark.parametrize("has_children", [True, False])
def test_a_killed_warden_is_replaced(warden, has_children):
    children = [sleeper(warden)]
    shell = os.getpgid(children[0].pid)
    if not has_children:
        children[0].kill()
        children.pop().wait()
    os.kill(shell, signal.SIGKILL)
    eventually(lambda: not is_alive(shell))
    children.append(sleeper(warden))
    warden.close()
    assert {child.wait() for child in children} == {-signal.SIGKILL}


def test_a_part_that_is_killed_again_and_again_never_waits(tmp_path, warden):
    part = shell_part(tmp_path, "kill -s KILL $$")
    for _ in range(30):
        assert run_once(part, warden) == -signal.SIGKILL
        assert parts.restart_pause(part.crashes) == 0


def test_a_part_that_stops_cleanly_after_a_while_has_not_crashed(tmp_path, warden):
    part = shell_part(tmp_path, "sleep 0.6")
    assert (run_once(part, warden), part.crashes) == (0, 0)


def test_a_crash_loop_slows_down_to_a_ceiling(tmp_path, warden):
    part, pauses = shell_part(tmp_path, "exit 1"), []
    for _ in range(12):
        run_once(part, warden)
        pauses.append(parts.restart_pause(part.crashes))
    assert pauses == sorted(pauses)
    assert (pauses[0], pauses[-1]) == (0, 10)


def test_last_words_come_from_the_last_run_and_skip_routine_lines(tmp_path, warden):
    part = shell_part(tmp_path, """echo 'The disk is full.'; echo '{"level": "info", "event": "stopped"}'""")
    run_once(part, warden)
    assert part.last_words() == "The disk is full."
    part.command = ["true"]
    run_once(part, warden)
    assert part.last_words() == ""


def test_a_long_log_is_cut_and_its_end_is_kept(tmp_path, warden, monkeypatch):
    monkeypatch.setattr(parts, "MAX_LOG_BYTES", 1000)
    part = shell_part(tmp_path, "seq 5000")
    run_once(part, warden)
    part.trim_log()
    older = (tmp_path / "w.log.1").read_text()
    assert part.log.stat().st_size == 0
    assert len(older) <= 1000
    assert older.endswith("4999\n5000\n")


def test_the_supervisor_loads_no_model_and_no_driver():
    program = "import sys, stillroom_cli.commands.up, stillroom_local.supervisor; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert not loaded & {"numpy", "rattler", "redis", "pymongo", "qdrant_client", "huggingface_hub", "httpx"}
