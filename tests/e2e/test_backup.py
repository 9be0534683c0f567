"""Backup and restore, by the commands in docs/backup.md."""

import os
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pymongo
import pytest
import redis

from tests.support.manual import ROOT, blocks
from tests.support.stack import STILLROOM, eventually, start_stack

pytestmark = pytest.mark.slow

PAGE = ROOT / "docs" / "backup.md"


def as_documented(words, home):
    """Run the page's first example that holds these words, for a user with this home folder."""
    language, code = next(block for block in blocks(PAGE, "sh", "python") if words in block[1])
    command = [sys.executable, "-c", code] if language == "python" else ["sh", "-ec", code]
    env = os.environ | {
        "HOME": str(home),
        "XDG_DATA_HOME": "",
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),
    }
    result = subprocess.run(command, cwd=home, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def say(api, user, session, text, message_id="m1"):
    messages = [{"id": message_id, "role": "user", "content": text}]
    body = {"user_id": user, "session_id": session, "messages": messages, "wait": "ready"}
    assert api.post("/v1/messages", json=body).json()["status"] == "ready"


def recalled(api, user):
    reply = api.post("/v1/search", json={"user_id": user, "query": "What do I keep?", "route": "recall"}).json()
    return set(re.findall(r"keeps? (\w+)", " ".join(memory["text"] for memory in reply["memories"]), re.IGNORECASE))


def drained(api):
    return not any(stream["backlog"] for stream in api.get("/v1/status").json()["streams"])


def on_the_stream(stack, **fields):
    with redis.Redis.from_url(stack.info["redis"]) as bus:
        bus.xadd("stillroom:messages", {"session_id": "s1", "role": "user"} | fields)


def everything_in_mongo(stack):
    with pymongo.MongoClient(stack.info["mongo"]) as mongo:
        return str([list(mongo.stillroom[name].find()) for name in mongo.stillroom.list_collection_names()])


@pytest.mark.long
@pytest.mark.timeout(600)
@pytest.mark.parametrize("with_index", [True, False])
def test_a_restore_brings_back_everything_but_what_was_erased_since(tmp_path, with_index):
    data = tmp_path / ".local" / "share" / "stillroom"
    with start_stack(data=data) as stack, stack.client() as api:
        say(api, "ana", "s1", "I keep bees.")
        say(api, "ana", "s1", "I keep axolotls.", "m2")
        say(api, "ana", "s2", "I keep ferrets.")
        say(api, "ben", "s1", "I keep quokkas.")
        say(api, "cleo", "s1", "I keep newts.")
        api.delete("/v1/users/cleo").raise_for_status()
        say(api, "cleo", "s1", "I keep goats.")
        on_the_stream(stack, tenant="other", user_id="ana", content="I keep tapirs.")
        on_the_stream(stack, user_id="dead", role="nobody", content="I keep dodos.")
        eventually(lambda: drained(api))
    with start_stack(data=data, scale="extraction=0,embedding=0,warmup=0,learning=0") as stack:
        on_the_stream(stack, user_id="waiting", content="I keep hens.")
    as_documented("tar -czf", tmp_path)

    with start_stack(data=data) as stack, stack.client() as api:
        say(api, "ana", "s1", "I keep moths.", "after the backup")
        for path in ("users/ben", "users/dead", "tenants/other"):
            api.delete(f"/v1/{path}").raise_for_status()
        api.delete("/v1/sessions", params={"user_id": "ana", "session_id": "s2"}).raise_for_status()
        api.delete("/v1/messages", params={"user_id": "ana", "session_id": "s1", "message_id": "m2"}).raise_for_status()
        saved = as_documented("erasures save", tmp_path)
        assert not re.search(r'"(ben|ana|cleo|other)"', (tmp_path / "erasures.json").read_text())

        def in_the_bus_log():
            return subprocess.run(["grep", "-rqs", "quokkas", data / "redis"]).returncode == 0

        assert in_the_bus_log()
        as_documented("bgrewriteaof", tmp_path)
        eventually(lambda: not in_the_bus_log())

    as_documented("tar -xzf", tmp_path)
    if not with_index:
        shutil.rmtree(data / "qdrant")
        subprocess.run([*STILLROOM, "reindex", "--data", data], check=True)
    with start_stack(data=data) as stack, stack.client() as api:
        eventually(lambda: drained(api))
        assert recalled(api, "ben") == {"quokkas"}
        assert as_documented("erasures save", tmp_path) == saved

        assert "Erased 4 messages" in as_documented("erasures replay", tmp_path)
        kept = {user: recalled(api, user) for user in ("ana", "ben", "cleo", "waiting")}
        assert kept == {"ana": {"bees"}, "ben": set(), "cleo": {"goats"}, "waiting": {"hens"}}
        assert not re.search("axolotls|ferrets|quokkas|tapirs", everything_in_mongo(stack))
        assert api.get("/v1/dead").json()["dead_letters"] == []
        say(api, "ben", "s1", "I keep snails.")
        assert recalled(api, "ben") == {"snails"}


def erasures(*arguments, env=None):
    command = [*STILLROOM, "erasures", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True)


def test_a_replay_erases_what_is_back_under_a_saved_erase(stack, api, user, tmp_path):
    say(api, user, "s1", "I keep bees.")
    say(api, user, "s2", "I keep ferrets.")
    since = datetime.now(UTC).isoformat()
    api.delete("/v1/sessions", params={"user_id": user, "session_id": "s2"}).raise_for_status()
    api.delete("/v1/sessions", params={"user_id": user, "session_id": "notes"}).raise_for_status()
    file = tmp_path / "erasures.json"
    assert erasures("save", file, "--data", stack.data).returncode == 0

    say(api, user, "s2", "I keep ferrets.")
    api.post("/v1/memories", json={"user_id": user, "session_id": "notes", "text": "Keeps ferrets."}).raise_for_status()
    assert "Erased 1 message " in erasures("replay", file, "--since", since, "--yes", env=stack.env).stdout
    assert recalled(api, user) == {"bees"}


def test_a_file_of_another_kind_is_not_overwritten_and_a_time_needs_its_zone(redis_url, tmp_path):
    (file := tmp_path / "notes.json").write_text("[1, 2]")
    assert "was not written by" in erasures("save", file, env={"STILLROOM_REDIS_URL": redis_url}).stderr
    assert file.read_text() == "[1, 2]"
    assert "with its zone" in erasures("replay", file, "--since", "2026-03-01T02:00:00").stderr
