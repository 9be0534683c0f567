"""The files in `deploy/` and the compose file, as far as they can be checked with no Docker engine."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import httpx
import pytest

from stillroom import assets
from stillroom.settings import EnvSettings
from stillroom_cli.main import load
from stillroom_local.ports import accepts, answers_http, answers_ping, free_port
from stillroom_local.services import WORKERS
from stillroom_local.settings import LocalSettings
from stillroom_local.stores import mongo_program, redis_program
from tests.support.programs import system_program
from tests.support.stack import STILLROOM, start_process

SERVICES = ("gateway", *WORKERS)
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    """The compose file as Compose itself reads it, away from any `.env`."""
    return read_compose(tmp_path_factory.mktemp("compose"))


def read_compose(folder, *more):
    shutil.copy(ROOT / "docker-compose.yml", folder)
    command = [assets.conda_program("docker-compose", "docker-compose")]
    command += [
        *(word for file in ("docker-compose.yml", *more) for word in ("-f", file)),
        "config",
        "--format",
        "json",
    ]
    return json.loads(subprocess.check_output(command, cwd=folder))["services"]


def settings_classes():
    for path in [*ROOT.glob("shared/**/*settings.py"), *ROOT.glob("services/**/*settings.py")]:
        module = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts[1:]))
        yield from (each for each in vars(module).values() if isinstance(each, type) and issubclass(each, EnvSettings))


def test_with_several_gateways_only_the_balancer_has_their_port(tmp_path, services):
    scaled = read_compose(tmp_path, ROOT / "deploy" / "compose.gateways.yml")
    assert not scaled["gateway"].get("ports") and scaled["balancer"]["ports"] == services["gateway"]["ports"]


def test_every_service_is_pinned_and_has_a_health_check(services):
    assert set(services) == {*SERVICES, "redis", "cache", "mongo", "qdrant", "prometheus"}
    for name, service in services.items():
        assert service["healthcheck"]["test"]
        assert re.search(r"^stillroom:local$" if name in SERVICES else r":v?\d+\.\d+\.\d+", service["image"])
    for name in ("redis", "mongo", "qdrant", "prometheus"):
        assert any(volume["type"] == "volume" for volume in services[name]["volumes"])


def test_ports_are_published_on_loopback_only_and_workers_can_be_scaled(services):
    published = {
        name: [port["host_ip"] for port in each["ports"]] for name, each in services.items() if "ports" in each
    }
    assert published == {name: ["127.0.0.1"] for name in ("gateway", "redis", "prometheus")}
    assert not any("container_name" in services[name] for name in WORKERS)


@pytest.mark.parametrize("name", SERVICES)
def test_ollama_is_looked_for_on_the_host(services, name):
    host = httpx.URL(services[name]["environment"]["STILLROOM_LLM_OLLAMA_URL"]).host
    assert services[name]["extra_hosts"] == [f"{host}=host-gateway"]


def test_a_dotenv_can_name_another_ollama(tmp_path):
    (tmp_path / ".env").write_text("STILLROOM_LLM_OLLAMA_URL=http://ollama:11434\n")
    assert read_compose(tmp_path)["extraction"]["environment"]["STILLROOM_LLM_OLLAMA_URL"] == "http://ollama:11434"


@pytest.mark.parametrize("name", SERVICES)
def test_the_product_accepts_each_services_command_and_variables(services, name, monkeypatch):
    program, command, *arguments = services[name]["command"]
    assert program == "stillroom"
    assert load(command).make_context(command, arguments).params["service"] == name

    classes = set(settings_classes())
    known = {f"STILLROOM_{field.upper()}" for each in classes for field in each.model_fields}
    assert set(services[name]["environment"]) <= known
    for variable, value in services[name]["environment"].items():
        monkeypatch.setenv(variable, value)
    for each in classes:
        each.load()


def test_the_health_checks_tell_a_ready_service_from_none(services, stack):
    def passes(name, port):
        _, program, *words = services[name]["healthcheck"]["test"]
        words = [word.replace("6333", str(port)).replace("$$", "$") for word in words]
        command = [sys.executable if program == "python" else system_program(program), *words]
        return (
            subprocess.run(command, env=os.environ | {"STILLROOM_PORT": str(port)}, capture_output=True).returncode == 0
        )

    for name, (address,) in stack.info["metrics"].items():
        assert passes(name, httpx.URL(address).port)
    assert not passes("gateway", free_port())
    # Any server with a /readyz will do to try the script.
    assert passes("qdrant", httpx.URL(stack.url).port)
    assert not passes("qdrant", free_port())


@pytest.mark.long
@pytest.mark.parametrize("admin_key", ["", "a key of some length"])
def test_the_documented_way_in_is_safe(services, redis_url, mongo_url, qdrant_url, admin_key, user, tmp_path):
    port = free_port()
    env = {name: value for name, value in services["gateway"]["environment"].items() if "CACHE" not in name}
    env |= {
        "STILLROOM_REDIS_URL": f"{redis_url}/8",
        "STILLROOM_MONGO_URL": mongo_url,
        "STILLROOM_QDRANT_URL": qdrant_url,
    }
    env |= {"STILLROOM_MONGO_DATABASE": user, "STILLROOM_QDRANT_COLLECTION": user, "STILLROOM_ADMIN_KEY": admin_key}
    command = [*STILLROOM, *services["gateway"]["command"][1:], "--host", "127.0.0.1", "--port", port]
    url = f"http://127.0.0.1:{port}"

    def status(path="/v1/sessions", **headers):
        return httpx.get(url + path, params={"user_id": user}, headers=headers, trust_env=False, timeout=60).status_code

    with start_process(command, lambda: answers_http(port, "/readyz"), tmp_path / "log", env):
        # Prometheus calls a replica by its address, and has no key.
        assert status("/metrics", host="172.18.0.5:8420") == 200
        if admin_key:
            create = [*STILLROOM, "keys", "create", "--scope", "write", "--url", url, "--format", "json"]
            made = json.loads(subprocess.check_output(create, env=os.environ | {"STILLROOM_API_KEY": admin_key}))
            assert (status(), status(authorization=f"Bearer {made['key']}")) == (401, 200)
        else:
            assert (status(), status(host="pages.example"), status(origin="https://pages.example")) == (200, 403, 403)


@pytest.mark.parametrize("name", ["redis", "cache", "mongo"])
def test_the_real_servers_accept_their_options(services, name, tmp_path):
    port, options, local = free_port(), services[name]["command"][1:], LocalSettings.load()
    if name == "mongo":
        command = [mongo_program(local), *options, "--dbpath", tmp_path, "--nounixsocket", "--port", port]
    else:
        command = [redis_program(local), *options, "--dir", tmp_path, "--bind", "127.0.0.1", "--port", port]
    with start_process(
        command, lambda: (accepts if name == "mongo" else answers_ping)(port), tmp_path / "log"
    ) as server:
        assert server.poll() is None


def test_mongo_leaves_rseq_to_glibc_in_compose(services):
    assert services["mongo"]["environment"]["GLIBC_TUNABLES"] == "glibc.pthread.rseq=1"


def test_the_image_copies_files_that_exist_and_does_not_run_as_root():
    lines = (ROOT / "deploy" / "Dockerfile").read_text().splitlines()
    allowed = (ROOT / "deploy" / "Dockerfile.dockerignore").read_text().split()
    sources = [word for line in lines if re.match(r"COPY (?!--from)", line) for word in shlex.split(line)[1:-1]]
    assert "pyproject.toml" in sources
    assert all((ROOT / source).exists() and f"!{source}" in allowed for source in sources)
    assert [line for line in lines if line.startswith("USER")] == ["USER 10001"]


def test_systemd_accepts_the_user_service(tmp_path):
    analyze = system_program("systemd-analyze")
    (tmp_path / ".local" / "bin").mkdir(parents=True)
    (tmp_path / ".local" / "bin" / "stillroom").symlink_to(Path(sys.executable).with_name("stillroom"))
    env = os.environ | {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    command = [analyze, "--user", "verify", ROOT / "deploy" / "systemd" / "stillroom.service"]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "stillroom.service" not in result.stderr
