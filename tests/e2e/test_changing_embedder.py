"""The embedding model changes under the index."""

import asyncio
import json
import os
import subprocess
from pathlib import Path

import pytest

from stillroom.settings import Settings
from stillroom.stores.vectors import VectorStore
from stillroom_local.ports import free_port
from tests.support.stack import STILLROOM, eventually, start_stack

pytestmark = pytest.mark.slow

FIRST, WIDER, OTHER = (f"tests.support.vectors:embed_{name}" for name in ("48", "96", "48_otherwise"))


def using(embedder):
    return {"STILLROOM_EMBEDDER": embedder, "PYTHONPATH": str(Path(__file__).parents[2])}


def run(*words, env):
    command = [*STILLROOM, *map(str, words)]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True, timeout=120, check=False)


def assert_refused(result, embedder):
    assert result.returncode == 2
    said = " ".join((result.stdout + result.stderr).split())
    for words in (f"{FIRST} with 48 dimensions", f"{embedder} with", "stillroom reindex"):
        assert words in said
    assert "Traceback" not in said


def say(stack, text):
    body = {"user_id": "ana", "session_id": "s1", "messages": [{"role": "user", "content": text}], "wait": "ready"}
    with stack.client() as api:
        assert api.post("/v1/messages", json=body).json()["status"] == "ready"


def assert_found(stack, word):
    with stack.client() as api:
        api.post("/v1/sessions/open", json={"user_id": "ana", "session_id": "s2", "wait": True}).raise_for_status()
        for route, taken in (("auto", "warm"), ("recall", "recall")):
            found = api.post("/v1/search", json={"user_id": "ana", "query": word, "route": route}).json()
            assert found["route"] == taken
            assert word in found["memories"][0]["text"]


@pytest.mark.parametrize(
    ("service", "embedder"), [("embedding", OTHER), pytest.param("gateway", WIDER, marks=pytest.mark.long)]
)
def test_a_service_with_another_embedder_is_refused_at_start(redis_url, mongo_url, qdrant_url, user, service, embedder):
    async def build():
        vectors = VectorStore(Settings(qdrant_url=qdrant_url, qdrant_collection=user))
        await vectors.prepare(FIRST, 48)
        await vectors.close()

    asyncio.run(build())
    env = {"STILLROOM_REDIS_URL": redis_url, "STILLROOM_MONGO_URL": mongo_url, "STILLROOM_QDRANT_URL": qdrant_url}
    env |= {"STILLROOM_QDRANT_COLLECTION": user, "STILLROOM_MONGO_DATABASE": user}
    assert_refused(run("serve", service, "--port", free_port(), env=env | using(embedder)), embedder)


def test_reindex_names_a_folder_that_holds_no_data(tmp_path):
    result = run("reindex", "--data", tmp_path, env={})
    assert result.returncode != 0
    assert "holds no Stillroom data" in " ".join(result.stderr.split())


@pytest.mark.long
@pytest.mark.timeout(600)
def test_a_stack_starts_with_another_embedder_only_after_a_reindex(tmp_path):
    data = tmp_path / "data"
    with start_stack(using(FIRST), data=data) as stack:
        say(stack, "I fire stoneware on Sundays.")
        assert run("reindex", "--data", data, env=using(FIRST)).returncode == 0
        say(stack, "My canoe is green.")
        assert_found(stack, "stoneware")

    for embedder in (WIDER, OTHER):
        assert_refused(run("up", "--data", data, "--port", free_port(), env=using(embedder)), embedder)

    result = run("reindex", "--data", data, "--format", "json", env=using(WIDER))
    done = json.loads(result.stdout)
    assert (done["embedder"], done["dimension"]) == (WIDER, 96)
    assert f"Building: {done['memories']} of {done['memories']}" in result.stderr

    with start_stack(using(WIDER), data=data) as stack:
        assert_found(stack, "canoe")
        assert run("reindex", "--data", data, env=using(OTHER)).returncode == 0
        eventually(lambda: not stack.is_ready())
        with stack.client() as api:
            reply = api.post("/v1/search", json={"user_id": "ana", "query": "canoe"}).json()
        assert "qdrant" in reply["degraded"]
        assert "canoe" in reply["memories"][0]["text"]
