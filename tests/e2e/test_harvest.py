"""`stillroom scan`, `harvest` and `history` against a real stack."""

import json
import os
import shutil
import signal
import socket
import subprocess
from dataclasses import dataclass

import pymongo
import pytest

from stillroom import Forbidden
from stillroom.model.owner import Owner
from stillroom.settings import Settings
from stillroom.stores.harvest import Notes
from stillroom.stores.mongo import Mongo
from stillroom_cli.main import run
from stillroom_harvest.ledger import Ledger
from tests.support import transcripts as t
from tests.support.stack import STILLROOM, eventually, start_stack

pytestmark = pytest.mark.slow

DECISION = "We decided to use SQLite for the kiln log because it needs no server."


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def added(self):
        assert self.status == 0, self.err
        return self.json["sessions"], self.json["messages"]


@pytest.fixture
def stillroom(stack, capsys):
    def command(*words, url=stack.url):
        return Result(run([*map(str, words), "--url", url]), *capsys.readouterr())

    handler = signal.getsignal(signal.SIGTERM)
    yield command
    signal.signal(signal.SIGTERM, handler)


@pytest.fixture
def harvest(stillroom, user, tmp_path):
    return lambda *words, **more: stillroom("harvest", tmp_path, "--user", user, "--format", "json", *words, **more)


@pytest.fixture
def said(api, user):
    def texts(session):
        page = api.get("/v1/messages", params={"user_id": user, "session_id": session, "limit": 1000})
        return [message["content"] for message in page.json().get("messages", [])]

    return texts


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "log.jsonl"
    t.append(path, *t.claude_log([DECISION, "Good choice."]))
    return path


def test_a_decision_is_found_with_its_quote_date_and_file(harvest, stillroom, api, user, log):
    t.append(log, {"type": "custom-title", "customTitle": "Kiln log"})
    done = harvest()
    assert done.added == (1, 2)
    found = api.post("/v1/search", json={"user_id": user, "query": "Which database did we choose?"}).json()["memories"]
    best = found[0]
    assert "SQLite" in best["sources"][0]["quote"]
    assert (best["sources"][0]["session_id"], best["sources"][0]["message_id"]) == ("claude-1", "0" * 36)
    assert (best["valid_from"][:19], best["project"]) == ("2026-02-03T09:00:00", "kiln")
    assert best["metadata"] == {"file": str(log), "format": "claude-code", "record": 1}
    assert api.get("/v1/sessions", params={"user_id": user}).json()["sessions"][0]["title"] == "Kiln log"
    held = api.get("/v1/memories", params={"user_id": user}).json()["memories"]
    assert sum(done.json["remembered"].values()) == len(held)

    [past] = stillroom("history", "--user", user, "--format", "json").json["runs"]
    assert (past["user_id"], past["messages"], past["complete"]) == (user, 2, True)
    assert "2 new messages in 1 session; ok" in stillroom("status").out


def test_a_second_run_a_copy_and_a_resumed_session_add_only_what_is_new(harvest, said, log):
    harvest()
    again = harvest()
    assert (again.added, again.json["files"]) == ((0, 0), 0)
    shutil.copy(log, log.with_name("copy.txt"))
    assert harvest().added == (0, 0)
    t.append(log.with_name("resumed"), *t.claude_log([DECISION, "Good choice.", "Add an index."], sessionId="claude-2"))
    assert harvest().added == (1, 1)
    assert said("claude-2") == ["Add an index."]


def test_forks_add_only_their_own_turns(harvest, said, tmp_path):
    entries = [t.pi_entry(1, "user", "one"), t.pi_entry(2, "assistant", "two")]
    t.append(tmp_path / "a", t.pi_header(), entries[0])
    t.append(tmp_path / "b", t.codex_header(), *t.codex_turn(1, "user", "one"))
    assert harvest().added == (2, 2)
    t.append(tmp_path / "c", t.pi_header(id="pi-2", parentSession="a"), *entries)
    fork = t.codex_header(id="codex-2", forked_from_id="codex-1")
    t.append(tmp_path / "d", fork, t.codex_header(), *t.codex_turn(8, "user", "one"), *t.codex_turn(9, "user", "two"))
    assert harvest().added == (2, 2)
    assert said("pi-2") == said("codex-2") == ["two"]


def test_a_growing_log_is_read_from_where_it_ended_even_inside_a_reply(harvest, stillroom, said, user, log):
    rest = t.lines(t.claude_entry(2, "assistant", [t.text("It is small.")], reply="msg_1"))
    log.write_text(log.read_text() + rest[:50])
    assert harvest().added == (1, 2)
    log.write_text(log.read_text() + rest[50:])
    [listed] = stillroom("scan", log, "--user", user, "--format", "json").json["transcripts"]
    assert (listed["state"], listed["messages"]) == ("grown", 1)
    grown = harvest()
    assert (grown.added, grown.json["skipped"]) == ((1, 1), {})
    shutil.copy(log, log.with_name("copy"))
    assert harvest().added == (0, 0)
    assert said("claude-1") == [DECISION, "Good choice.", "It is small."]


@pytest.mark.parametrize("shape", [t.chatgpt, t.claude_ai, t.openai, t.sharegpt])
def test_a_newer_export_adds_only_what_the_older_one_lacked(harvest, tmp_path, shape):
    (tmp_path / "old.json").write_text(json.dumps([shape("a", ["one", "two"]), shape("b", ["three", "four"])]))
    assert harvest().added == (2, 4)
    newer = [shape("c", ["five"]), shape("b", ["three", "four"]), shape("a", ["one", "two", "more"])]
    (tmp_path / "new.json").write_text(json.dumps(newer, indent=1))
    assert harvest("--dry-run").added == harvest().added == (2, 2)


def test_a_limited_run_leaves_the_rest_for_the_next(harvest, tmp_path):
    (tmp_path / "export").write_text(json.dumps([t.chatgpt(name, ["one", "two"]) for name in "abc"]))
    assert [harvest("--limit", 2).added for _ in range(3)] == [(2, 4), (1, 2), (0, 0)]


def test_a_run_that_dies_between_publishing_and_noting_it_doubles_nothing(harvest, said, log, monkeypatch):
    def die(*_):
        raise SystemExit

    t.append(log, t.claude_entry(2, "assistant", [t.text("It is small.")], reply="msg_1"))
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Ledger, "mark", die)
        harvest()
    eventually(lambda: len(said("claude-1")) == 2)
    assert harvest().added == (0, 0)
    shutil.copy(log, log.with_name("copy"))
    assert harvest().added == (0, 0)
    assert said("claude-1") == [DECISION, "Good choice.\n\nIt is small."]


def test_scan_and_a_dry_run_send_nothing_and_need_no_stack(harvest, stillroom, said, user, log):
    assert str(log) in stillroom("scan", log, "--user", user).out
    assert harvest("--dry-run").added == (1, 2)
    assert said("claude-1") == stillroom("history", "--user", user, "--format", "json").json["runs"] == []
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        alone = harvest("--dry-run", url=f"http://127.0.0.1:{held.getsockname()[1]}")
    assert (alone.added, "everything counts as new" in alone.err) == ((1, 2), True)
    assert harvest().added == (1, 2)
    assert stillroom("scan", log, "--user", user).out == ""


def test_a_bad_file_is_named_the_others_go_on_and_the_status_tells(harvest, said, log):
    log.with_name("a-diary.txt").write_text("Dear diary")
    done = harvest("--file", log.with_name("gone.jsonl"))
    assert (done.status, done.json["messages"], len(said("claude-1"))) == (1, 2, 2)
    assert "a-diary.txt: line 1: not JSON" in done.err
    assert "gone.jsonl: no such file" in done.err


def test_many_peoples_chats_are_not_poured_into_one_memory(stillroom, api, user, tmp_path):
    t.append(tmp_path / "chats", *(t.sharegpt(name, [f"I am {name}.", "Hello."]) for name in ("Ana", "Bo")))
    refused = stillroom("harvest", tmp_path, "--format", "json")
    assert (refused.status, refused.json["messages"], "--user-per-record" in refused.err) == (1, 0, True)
    command = "harvest", tmp_path, "--user-per-record", "--user", user, "--format", "json"
    assert [stillroom(*command).added for _ in range(2)] == [(2, 4), (0, 0)]
    users = [one["user_id"] for one in api.get("/v1/users", params={"limit": 1000}).json()["users"]]
    assert (sum(name.startswith(f"{user}-") for name in users), user in users) == (2, False)


def test_an_erased_session_or_message_stays_erased_however_its_log_grows(harvest, api, said, user, log):
    other = log.with_name("other")
    t.append(other, *t.claude_log(["one", "two"], first=10, sessionId="other"))
    harvest()
    api.delete("/v1/sessions", params={"user_id": user, "session_id": "claude-1"}).raise_for_status()
    message = {"user_id": user, "session_id": "other", "message_id": f"{10:036d}"}
    api.delete("/v1/messages", params=message).raise_for_status()
    t.append(log, t.claude_entry(2, "user", "And more."))
    shutil.copy(other, log.with_name("copy"))
    again = harvest()
    assert (again.added, again.json["skipped"]["erased by its owner"]) == ((0, 0), 3)
    assert (said("claude-1"), said("other")) == ([], ["two"])


def test_an_erased_user_gets_new_conversations_only_until_they_ask_afresh(harvest, stack, api, said, user, log):
    notes = log.with_name(".notes")
    notes.write_text("Quillon runs the kiln.")
    harvest("--notes", notes)
    api.delete(f"/v1/users/{user}").raise_for_status()
    assert harvest("--notes", notes).added == (0, 0)
    with pymongo.MongoClient(stack.info["mongo"]) as client:
        database = client["stillroom"]
        kept = [document for name in database.list_collection_names() for document in database[name].find()]
    theirs = str([document for document in kept if document.get("owner") == Owner("default", user).key])
    assert user not in str(kept)
    assert [word for word in ("Quillon", "kiln", "claude-1", log.parent.name) if word in theirs] == []

    t.append(log.with_name("new"), *t.claude_log([DECISION, "Good choice.", "Start over."], sessionId="new"))
    assert (harvest().added, said("new")) == ((1, 1), ["Start over."])
    assert [harvest("--afresh").added for _ in range(2)] == [(1, 2), (0, 0)]
    t.append(log, t.claude_entry(7, "user", "And more."))
    assert harvest().added == (1, 1)


async def test_notes_are_kept_for_the_extractor_by_flag_or_setting(harvest, stack, user, log, monkeypatch):
    by_flag, by_setting = log.with_name(".people"), log.with_name(".work")
    by_flag.write_text("Zoë runs the kiln.")
    by_setting.write_text("Now: glazes.")
    monkeypatch.setenv("STILLROOM_HARVEST_NOTES", str(by_setting))
    mongo = Mongo(Settings(mongo_url=stack.info["mongo"]))
    for options, expected in (["--notes", by_flag], "Zoë runs the kiln."), ([], "Now: glazes."):
        harvest(*options)
        assert await Notes(mongo).text(Owner("default", user)) == expected
    assert await Notes(mongo).text(Owner("another", user)) == ""
    mongo.close()


def test_watching_takes_up_what_is_added(stack, said, user, log):
    command = [*STILLROOM, "harvest", log.parent, "--watch", "--user", user, "--url", stack.url]
    with subprocess.Popen(command, env=os.environ | {"STILLROOM_HARVEST_WATCH_SECONDS": "0.1"}) as process:
        try:
            eventually(lambda: len(said("claude-1")) == 2)
            t.append(log, t.claude_entry(2, "user", "And more."))
            eventually(lambda: said("claude-1")[2:] == ["And more."])
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.mark.long
def test_a_new_stack_gets_everything_through_a_full_backlog_a_kill_and_a_restart(harvest, user, tmp_path):
    chats = [t.chatgpt(f"c{n}", [f"I fired {n} jugs in kiln {turn}." for turn in range(10)]) for n in range(30)]
    (tmp_path / "export").write_text(json.dumps(chats))
    assert harvest().added == (30, 300)
    with start_stack(env={"STILLROOM_MAX_BACKLOG": "20"}) as new, new.client() as api:

        def sessions():
            return api.get("/v1/sessions", params={"user_id": user, "limit": 100}).json()["sessions"]

        command = [*STILLROOM, "harvest", tmp_path, "--user", user, "--url", new.url]
        with subprocess.Popen(command) as first:
            eventually(sessions)
            first.kill()
        before = len(sessions())
        with subprocess.Popen(command) as second:
            eventually(lambda: len(sessions()) > before + 3)
            new.kill("gateway")
        assert second.returncode == 0
        pages = [api.get("/v1/messages", params={"user_id": user, "session_id": f"c{n}"}) for n in range(30)]
        assert [len(page.json()["messages"]) for page in pages] == [10] * 30


@pytest.mark.long
def test_what_one_tenant_or_user_harvested_is_hidden_from_another(harvest, stillroom, user, log):
    admin = "sr-admin-" + "0123456789" * 4
    with start_stack(env={"STILLROOM_ADMIN_KEY": admin}) as keyed:
        with keyed.client(headers={"authorization": f"Bearer {admin}"}) as api:
            wishes = {"user_id": user}, {"user_id": "other"}, {"tenant": "second"}
            own, others, tenants = (api.post("/v1/keys", json=wish).json()["key"] for wish in wishes)
        assert harvest("--key", own, url=keyed.url).added == (1, 2)
        for key, runs in (own, 1), (others, 0), (tenants, 0):
            assert len(stillroom("history", "--key", key, "--format", "json", url=keyed.url).json["runs"]) == runs
        with pytest.raises(Forbidden):
            harvest("--key", others, "--dry-run", url=keyed.url)
        assert harvest("--key", tenants, url=keyed.url).added == (1, 2)


def test_a_harvest_fills_a_space_apart_from_the_users_own(harvest, api, user, tmp_path):
    (tmp_path / "log.jsonl").write_text(t.lines(*t.claude_log([DECISION, "Good choice."])))
    assert [harvest("--space", user).added for _ in range(2)] == [(1, 2), (0, 0)]
    own, shared = (api.get("/v1/memories", params={name: user}).json()["memories"] for name in ("user_id", "space"))
    assert not own and {memory["user_id"] for memory in shared} == {user}
    assert harvest().added == (1, 2)
