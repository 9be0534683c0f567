"""`stillroom up`: starting, refusing to start, being killed, and starting again."""

import os
import re
import select
import signal
import socket
import subprocess
from dataclasses import dataclass

import httpx
import psutil
import pytest
import redis

from stillroom_local.ports import accepts, answers_http
from tests.support.stack import STILLROOM, Stack, eventually, is_alive, start_stack

pytestmark = pytest.mark.slow

PARTS = ["gateway", "extraction", "embedding", "warmup", "learning", "redis", "cache", "mongo", "qdrant"]
NO_WORKERS = "extraction=0,embedding=0,warmup=0,learning=0"


def refusal(*arguments, env=None):
    """The last line of a `stillroom up` that refuses to run."""
    command = [*STILLROOM, "up", *map(str, arguments)]
    result = subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True, timeout=200)
    assert result.returncode == 2, result.stderr
    assert "Traceback" not in result.stderr
    return result.stderr.splitlines()[-1]


def publish(api, user, texts, session="s1"):
    messages = [{"role": "user", "content": text} for text in texts]
    body = {"user_id": user, "session_id": session, "messages": messages, "wait": "ready"}
    assert api.post("/v1/messages", json=body).json()["status"] == "ready"


def found(api, user, query):
    reply = api.post("/v1/search", json={"user_id": user, "query": query, "route": "recall"}).json()
    return " ".join(memory["text"] for memory in reply["memories"])


def test_stack_json_names_every_part_and_each_listens_on_loopback_only(stack):
    info = stack.info
    assert info["gateway"] == stack.url
    assert sorted(info["pids"]) == sorted(PARTS)
    for (pid,) in info["pids"].values():
        listening = [each for each in psutil.Process(pid).net_connections() if each.status == psutil.CONN_LISTEN]
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    for (address,) in info["metrics"].values():
        assert "stillroom_" in httpx.get(address, trust_env=False).text


def test_the_bus_is_durable_and_the_cache_evicts(stack):
    def settings(url):
        with redis.Redis.from_url(url, decode_responses=True) as server:
            return server.config_get("appendonly", "appendfsync", "maxmemory-policy", "save")

    bus, cache = settings(stack.info["redis"]), settings(stack.info["cache"])
    assert (bus["appendonly"], bus["appendfsync"], bus["maxmemory-policy"]) == ("yes", "always", "noeviction")
    assert (cache["appendonly"], cache["save"], cache["maxmemory-policy"]) == ("no", "", "allkeys-lru")


def test_workers_yield_the_cpu_to_the_gateway(stack):
    nice = {part: psutil.Process(pid).nice() for part, (pid,) in stack.info["pids"].items()}
    assert nice["extraction"] == nice["embedding"] == min(19, nice["gateway"] + 5)
    assert nice["redis"] == nice["gateway"]


def test_a_second_up_on_the_same_folder_is_refused_and_harms_nothing(stack):
    before = stack.info
    assert f"already running on {stack.data} at {stack.url}" in refusal("--port", 0, "--data", stack.data)
    assert stack.info == before
    assert stack.is_ready()


def test_a_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"Port {port} is already in use" in refusal("--port", port, "--data", tmp_path)


@pytest.mark.long
def test_a_part_that_cannot_be_set_up_stops_the_stack_with_its_own_message(tmp_path):
    (tmp_path / "tokenizer.json").write_text("not a tokenizer")
    env = {"STILLROOM_TOKENIZER": str(tmp_path / "tokenizer.json")}
    said = refusal("--port", 0, "--data", tmp_path / "data", "--scale", NO_WORKERS, env=env)
    assert "gateway cannot start" in said
    assert "cannot be read as a tokenizer" in said
    assert not [
        each for each in psutil.process_iter(["cmdline"]) if str(tmp_path) in " ".join(each.info["cmdline"] or [])
    ]


@dataclass
class SecondRun:
    stack: Stack
    api: httpx.Client
    first_info: dict
    first_family: list
    outside: socket.socket
    """Stands for the network: it is the run's proxy, its conda channel and its model hub."""


@pytest.fixture(scope="module")
def second_run(tmp_path_factory):
    """A first run with no workers takes two messages and is killed. This is the next, with two replicas of each."""
    data = tmp_path_factory.mktemp("up") / "a folder with spaces" / ("long" * 40)
    with start_stack(scale=NO_WORKERS, data=data) as first, first.client() as api:
        info = first.info
        with redis.Redis.from_url(info["redis"]) as bus:
            fields = {"user_id": "early", "session_id": "s1", "role": "user", "content": "I prefer Svelte for forms."}
            bus.xadd("stillroom:messages", fields)
        body = {"user_id": "early", "session_id": "s1", "messages": [{"role": "user", "content": "I keep two goats."}]}
        assert api.post("/v1/messages", json=body).status_code == 202
        family = psutil.Process(first.process.pid).children(recursive=True)
        first.process.kill()
        eventually(lambda: not any(is_alive(process.pid) for process in family))
    with socket.create_server(("127.0.0.1", 0)) as outside:
        ways_out = ("http_proxy", "https_proxy", "HF_ENDPOINT", "STILLROOM_CONDA_CHANNEL")
        env = dict.fromkeys(ways_out, f"http://127.0.0.1:{outside.getsockname()[1]}") | {"no_proxy": "", "NO_PROXY": ""}
        with start_stack(env, scale="extraction=2,embedding=2", data=data) as stack, stack.client() as api:
            yield SecondRun(stack, api, info, family, outside)


def test_a_killed_up_leaves_no_process_and_the_next_takes_the_same_ports(second_run):
    assert {pid for pids in second_run.first_info["pids"].values() for pid in pids} < {
        process.pid for process in second_run.first_family
    }
    assert not any(is_alive(process.pid) for process in second_run.first_family if process.is_running())
    for store in ("redis", "cache", "mongo", "qdrant"):
        assert second_run.stack.info[store] == second_run.first_info[store]


def test_messages_sent_before_any_worker_existed_reach_the_context_of_another_session(second_run):
    api = second_run.api
    eventually(lambda: not any(stream["backlog"] for stream in api.get("/v1/status").json()["streams"]))
    assert api.post("/v1/sessions/open", json={"user_id": "early", "session_id": "s2"}).json()["warmed"] > 0
    body = {"user_id": "early", "session_id": "s2", "query": "What do I prefer for forms?"}
    context = api.post("/v1/context", json=body).json()
    assert context["route"] == "warm"
    assert "Svelte" in context["prompt"]
    assert "goats" in found(api, "early", "Which animals do I keep?")


def handled(address):
    text = httpx.get(address, trust_env=False).text
    return sum(map(float, re.findall(r'^stillroom_entries_total\{.*outcome="done".*\} (\S+)$', text, re.MULTILINE)))


def test_both_replicas_work_and_nothing_is_stored_twice(second_run, user):
    api, metrics = second_run.api, second_run.stack.info["metrics"]
    before = {address: handled(address) for address in metrics["extraction"] + metrics["embedding"]}
    assert len(before) == 4
    sent = []

    def every_replica_has_worked():
        texts = [f"The ferry to pier {len(sent) + number} leaves from the north quay." for number in range(20)]
        publish(api, user, texts)
        sent.extend(texts)
        return all(handled(address) > count for address, count in before.items())

    eventually(every_replica_has_worked)
    listing = {"user_id": user, "session_id": "s1", "limit": 1000}
    assert [message["content"] for message in api.get("/v1/messages", params=listing).json()["messages"]] == sent
    episodes = api.get("/v1/memories", params=listing | {"kind": "episode"}).json()["memories"]
    assert sorted(episode["text"] for episode in episodes) == sorted(sent)


def test_killed_parts_come_back_on_their_ports_with_their_data(second_run, user):
    stack, api = second_run.stack, second_run.api
    publish(api, user, ["I restore barometers."])
    before = stack.info
    for part in ["cache"] * 20 + ["redis", "mongo", "qdrant", "warmup"]:
        stack.kill(part)
    assert stack.info | {"pids": None} == before | {"pids": None}
    assert "restarting it in" not in stack.output.read_text()
    eventually(lambda: answers_http(httpx.URL(before["qdrant"]).port, "/collections") and stack.is_ready())
    publish(api, user, ["I collect tin robots."])
    eventually(lambda: "barometers" in found(api, user, "What do I restore?"))


def test_a_later_run_needs_no_network(second_run, user):
    publish(second_run.api, user, ["I restore barometers."])
    assert "barometers" in found(second_run.api, user, "What do I restore?")
    assert select.select([second_run.outside], [], [], 0)[0] == []


def test_only_its_owner_can_read_the_data_folder(stack):
    assert [path.stat().st_mode & 0o077 for path in (stack.data, stack.data / "stack.json")] == [0, 0]


def test_ctrl_c_stops_every_part(second_run):
    stack = second_run.stack
    family = psutil.Process(stack.process.pid).children(recursive=True)
    stack.process.send_signal(signal.SIGINT)
    assert stack.process.wait(60) == 0
    assert not any(is_alive(process.pid) for process in family)
    assert not accepts(httpx.URL(stack.url).port)
    assert not (stack.data / "stack.json").exists()
