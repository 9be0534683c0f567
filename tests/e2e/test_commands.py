"""The commands that talk to a gateway, as text and as JSON."""

import json
import re

import pytest
import redis

from stillroom import Stillroom
from stillroom.mcp_tools import Recalled
from tests.e2e.conftest import ADMIN_KEY
from tests.support.person import texts
from tests.support.scripted_llm import Reply, ScriptedLLM
from tests.support.stack import eventually
from tests.support.terminal import Terminal

pytestmark = pytest.mark.slow

ESCAPES = "\x1b[2J\x1b]52;c;aGk=\x07\x9b31m\r\x08\u202e"


@pytest.fixture
def run(capsys, monkeypatch, stack, user, tmp_path):
    monkeypatch.setenv("STILLROOM_URL", stack.url)
    monkeypatch.setenv("STILLROOM_DATA_DIR", str(stack.data))
    monkeypatch.setenv("LOGNAME", user)
    monkeypatch.chdir(tmp_path)
    return Terminal(capsys)


@pytest.fixture
def llm(monkeypatch):
    with ScriptedLLM() as scripted:
        for name, value in scripted.env().items():
            if name.endswith("_URL"):
                monkeypatch.setenv(name, value)
        yield scripted


def test_what_is_added_can_be_found_listed_and_edited(run):
    assert "preference: Prefers React" in run("add", "I prefer", "React for dashboards.", "-s", "monday").out
    assert run.json("add", "-", typed="thanks\n")["status"] == "ready"
    assert "React" in run("search", "dashboards", "--explain").out
    (fact,) = run.json("search", "dashboards", "--kind", "fact")["memories"]
    context = run("context", "Which framework for the dashboard?")
    assert "React" in context.out and "route" in context.err and "route" not in context.out
    assert run.json("context", "dashboards", "--max-tokens", "0")["prompt"] == ""
    assert fact["id"] in run("memories").out
    assert "--limit 0" in run("memories", "--limit", "1").err
    assert '"I prefer React for dashboards." in session monday' in run("memories", fact["id"]).out
    assert run.json("memories", fact["id"], "--edit", "Prefers Vue.")["text"] == "Prefers Vue."
    assert "monday" in run("sessions").out and len(run.json("sessions")["sessions"]) == 2
    assert "I prefer React" in run("sessions", "monday").out
    assert "No memories of" in run("search", "dashboards", "--user", "nobody at all").err


def test_a_note_replaces_the_one_of_its_name(run):
    assert "Tuesdays" in run("add", "--note-key", "deploys", "We deploy on Tuesdays.").out
    run.json("add", "--note-key", "deploys", "We deploy on Fridays.")
    assert texts(run.json("memories")["memories"]) == ["We deploy on Fridays."]


def test_an_export_brings_back_what_was_erased(run, ana, tmp_path):
    ana.say("I keep bees.")
    before = texts(ana.memories())
    assert "Wrote" in run("export", "--output", "all.jsonl").out
    assert (tmp_path / "all.jsonl").stat().st_mode & 0o777 == 0o600
    export = run("export").out
    assert run.json("export", "-o", "all.jsonl")["lines"] == len(export.splitlines())
    assert "Nothing was changed" in run("erase", "user", ana.id, status=1).err
    assert "Erased 1 message" in run("erase", "user", ana.id, typed="y\n").out
    assert not ana.memories()
    assert "1 message" in run("import", "all.jsonl").out
    run.json("import", "-", typed=export)
    assert texts(ana.memories()) == before


def test_an_export_of_nobody_replaces_no_file(run, tmp_path):
    (tmp_path / "all.jsonl").write_text("last week's export")
    assert "--user" in run("export", "-o", "all.jsonl", status=1).err
    assert (tmp_path / "all.jsonl").read_text() == "last week's export"


def test_an_export_or_import_that_fails_says_where(run, ana, tmp_path):
    ana.say("I keep bees.")
    file = tmp_path / "export.jsonl"
    assert f"Cannot write {file}/deeper:" in run("export", "--output", str(file / "deeper"), status=1).err
    file.touch()
    assert "is empty" in run("import", str(file), status=1).err
    file.write_text(ana.export().splitlines(keepends=True)[0] * 1002 + '{"record": "mess')
    error = run("import", str(file), status=1).err
    assert "began at line 1,001: Line 3 " in error and "before it were imported" in error


def test_a_memory_a_message_and_a_session_are_erased(run, ana):
    first, _ = ana.say("I keep bees.", "I live in Leeds.")["message_ids"]
    note = ana.write("The gate opens at nine.")["id"]
    assert "gate opens" in run("erase", "memory", note, typed="yes\n").err
    assert "gone already" in run("erase", "memory", note, "--yes").out
    assert run.json("erase", "message", first, "--session", "s1", "--yes")["messages"] == 1
    assert run.json("erase", "session", "s1", "--yes")["messages"] == 1
    assert not ana.memories()


def test_staged_facts_are_approved_and_rejected(run, ana):
    ana.say("I live in Leeds.", "I prefer React for dashboards.", "My dog is called Biscuit.")
    # An import brings staged facts to a stack that has review off.
    export = ana.export().replace('"accepted"', '"staged"')
    ana.erase()
    run("import", "-", typed=export)
    first, second, third = (fact["id"] for fact in run.json("review")["memories"])
    assert first in run("review", "list", "--everyone").out
    assert "Approved 1 fact" in run("review", "approve", first).out
    assert run.json("review", "reject", second)["memories"][0]["status"] == "rejected"
    assert "Decided 1 of 1" in run("review", "ask", typed="what?\na\n").out
    assert {fact["id"] for fact in ana.facts()} == {first, third}


def test_a_dead_letter_is_read_retried_and_discarded(run, stack, user):
    tenant = ("--tenant", f"tenant-{user}")
    with redis.Redis.from_url(stack.info["redis"]) as bus:
        entry = {"tenant": tenant[1], "user_id": user, "session_id": "s1", "role": "wizard", "content": f"Hi{ESCAPES}"}
        bus.xadd("stillroom:messages", entry)
    (letter,) = eventually(lambda: run.json("dead", *tenant)["dead_letters"])
    assert "role" in run("dead", "list", *tenant).out
    assert tenant[1] in run("dead", "list", "--limit", "0").out  # the operator need not guess the tenant
    assert tenant[1] not in run("dead", "list", "--tenant", "default").out
    assert tenant[1] in run("dead", "show", letter["id"]).out
    assert "no dead letter 1-1" in run("dead", "retry", "1-1", status=1).err
    assert "content: Hi\n" in run("dead", "show", letter["id"], *tenant).out
    assert run.json("dead", "retry", letter["id"], *tenant) == {"retried": [letter["id"]]}
    eventually(lambda: run.json("dead", *tenant)["dead_letters"])
    assert "Discarded 1" in run("dead", "discard", "--all", "--yes", *tenant).out
    assert "no dead letters" in run("dead", *tenant).err


def test_keys_are_created_listed_and_revoked(run, keyed_stack, monkeypatch, user):
    assert "--scope admin" in run("keys", "create", status=1).err
    monkeypatch.setenv("STILLROOM_URL", keyed_stack.url)
    monkeypatch.setenv("STILLROOM_API_KEY", ADMIN_KEY)
    tenant = f"tenant-{user}"
    secret = run("keys", "create", "--tenant", tenant, "--user", user).out.strip()
    run("add", "thanks", "--key", secret)
    (key,) = (each for each in run.json("keys")["keys"] if each["tenant"] == tenant)
    assert key["id"] in (listed := run("keys", "list").out) and secret not in listed
    assert run.json("erase", "tenant", tenant, "--yes")["messages"] == 1
    assert run.json("keys", "revoke", key["id"])["revoked_at"]
    assert secret not in run("search", "bees", "--key", secret, status=1).err


def test_status_and_doctor_find_a_stack_healthy(run, monkeypatch):
    assert re.search(r"extraction +ok +1", run("status").out)
    assert run.json("status")["healthy"]
    monkeypatch.setenv("STILLROOM_EPISODE", "off")
    assert "Did you mean STILLROOM_EPISODES?" in run("doctor").out
    passed = {finding["check"] for finding in run.json("doctor")["findings"] if finding["state"] == "ok"}
    assert passed >= {"bus", "cache", "mongo", "qdrant", "gateway"}


def test_doctor_finds_a_bus_that_would_lose_messages(run, stack, monkeypatch):
    monkeypatch.setenv("STILLROOM_REDIS_URL", stack.info["cache"])
    report = run("doctor", status=1).out
    assert "appendonly yes" in report and "noeviction" in report


@pytest.mark.parametrize(
    ("store", "url", "cause"),
    [
        ("redis", "{}/99", "no database with the number"),
        ("redis", "{}/0?bogus=1", "only options that redis-py knows"),
        ("cache", "redis://{qdrant}", "not as Redis does"),
        ("redis", "localhost:6379", "such as redis://host:port"),
        ("mongo", "mongodb://app:hunter@2@127.0.0.1", "percent-encoded"),
        ("qdrant", "{}/dashboard", "with no path"),
    ],
)
def test_doctor_names_what_is_wrong_with_a_url(run, stack, monkeypatch, store, url, cause):
    qdrant = stack.info["qdrant"].removeprefix("http://")
    monkeypatch.setenv(f"STILLROOM_{store.upper()}_URL", url.format(stack.info[store], qdrant=qdrant))
    report = run("doctor", status=1).out
    assert cause in report and "hunter" not in report


def test_escapes_in_stored_text_never_reach_the_terminal(run, ana, llm):
    text = f"I keep bees{ESCAPES} on the roof."
    ana.say({"role": "user", "content": text, "name": f"Ana{ESCAPES}"}, title=f"bees{ESCAPES}")
    note = ana.write(text, type=f"kind{ESCAPES}")["id"]
    llm.answer = lambda _: f"Your \x1b]0;a title\x07 bees{ESCAPES}"
    chats = [["chat"], ["chat", "--provider", "ollama", "--model", "scripted"]]
    lists = [["memories"], ["memories", note], ["sessions"], ["sessions", "s1"], ["export"]]
    for words in [["search", "bees"], ["context", "bees", "-s", "s1"], *lists, *chats]:
        for form in ("text", "json"):
            ran = run(*words, "--format", form, typed="Where do I keep bees?\n")
            assert "bees" in ran.out and not set(ran.out + ran.err) & set("\x1b\x07\x9b\r\x08\u202e"), words
    assert run.json("memories", note)["text"] == text


def test_what_has_no_date_is_shown_with_none(run, tmp_path, user):
    (tmp_path / "chat.json").write_text(json.dumps([{"role": "user", "content": "My dog is called Biscuit."}]))
    run("harvest", "chat.json", "--user", user)
    with Stillroom(user_id=user) as client:
        memory = next(client.memories(kind="fact"))
    assert Recalled.of(memory).date is None
    for words in (["memories"], ["memories", memory.id], ["search", "dog"], ["sessions", memory.session_id], ["chat"]):
        out = run(*words, typed="What is my dog called?\n").out
        assert "undated" in out and str(memory.valid_from.date()) not in out, words


def test_the_offline_chat_quotes_memory_and_says_so(run, ana):
    ana.say("My dog is called Biscuit.")
    out = run("chat", typed="/help\nWhat is my dog called?\n/qiut\n/quit\nNever read.\n").out
    assert out.count("(offline)") == 1 and '"My dog is called Biscuit."' in out
    assert re.search(r"route warm \(.+\); \d+ memor.*; \d+ tokens", out)
    turns = run("chat", "-s", "talk", "--format", "json", typed="thanks\n/new\nthanks\n").out.splitlines()
    assert [json.loads(turn)["route"] for turn in turns] == ["session", "session"]
    assert [message["remember"] for message in eventually(lambda: ana.messages("talk")[1:])] == [False]


@pytest.mark.parametrize("provider", ["openai", "anthropic", "ollama"])
def test_a_provider_is_given_the_memories_and_the_turns(run, ana, llm, provider):
    ana.say("My dog is called Biscuit.")
    llm.script("A fine name, that.", "Any time.", Reply("no such model", status=404))
    words = ["chat", "--provider", provider, "--model", "scripted"]
    assert "A fine name, that." in run(*words, typed="What is my dog called?\nthanks\n").out
    first, second = (json.dumps(request.body) for request in llm.requests)
    assert "Biscuit" in first and first.count("What is my dog called?") == 1 and "A fine name, that." in second
    assert "Unexpected" not in run(*words, typed="Hello\n", status=1).err


def test_what_mem0_held_is_imported_once_with_its_users_dates_and_metadata(run, stack, user):
    tea = {"id": "m1", "memory": "Likes oolong tea", "user_id": f"{user}-b", "hash": "x", "metadata": {"plan": "pro"}}
    tea |= {"created_at": "2025-03-01T09:00:00.123456-07:00", "updated_at": None, "categories": ["food"]}
    saved = json.dumps([{"results": [tea]}, {"results": [{"id": "m2", "memory": "Rows on Sundays", "run_id": "r"}]}])
    assert "Memory 2 has no user_id" in run("import", "--from", "mem0", "-", typed=saved, status=1).err
    with Stillroom(stack.url, user_id=f"{user}-b") as memory:
        assert list(memory.memories()) == []
        for _ in range(2):
            run("import", "--from", "mem0", "--user", user, "-", typed=saved)
        [kept] = memory.memories()
        assert (kept.text, kept.metadata) == (tea["memory"], {"plan": "pro", "categories": ["food"]})
        assert kept.valid_from.isoformat().startswith("2025-03-01")
        assert [one.text for one in memory.search("rowing", user_id=user)] == ["Rows on Sundays"]
    assert "is not JSON" in run("import", "--from", "mem0", "-", typed=str([tea]), status=1).err


def test_a_later_file_from_mem0_brings_its_changes_and_its_ends(run, stack, user):
    diet = {"id": "m1", "memory": "Is vegetarian", "user_id": user, "created_at": "2025-03-01T09:00:00Z"}
    changed = diet | {"memory": "Is vegan", "updated_at": "2025-06-01T09:00:00Z"}
    trial = {"id": "m2", "memory": "Is on a trial", "user_id": user, "expiration_date": "2025-08-01"}
    assert "--from mem0" in run("import", "--user", user, "-", typed=json.dumps([diet]), status=1).err
    run("import", "--from", "mem0", "-", typed=json.dumps([diet]))
    by_user = {user: {"results": [changed, diet, trial, {"id": "m3", "memory": " "}]}}
    assert "Imported 2 memories" in run("import", "--from", "mem0", "-", typed=json.dumps(by_user)).out
    again = run("import", "--from", "mem0", "-", typed=json.dumps({"results": [diet], "next": "?page=2"}))
    assert "1 had been imported before" in again.out and "other pages" in again.err
    with Stillroom(stack.url, user_id=user) as memory:
        assert [one.text for one in memory.search("vegetarian on a trial")] == ["Is vegan"]
        [ended] = memory.memories(status="superseded")
        assert ended.expires_at.isoformat().startswith("2025-08-02")


def test_documents_are_put_in_replaced_and_taken_out(run, tmp_path, user):
    (tmp_path / "docs").mkdir()
    guide, space = tmp_path / "docs/guide.md", ("--space", user)
    guide.write_text("# Kilns\nFire slowly.\n# Glazes\nStir first.\n", "utf-8-sig", newline="\r\n")
    (tmp_path / "docs/old.txt").write_text("Café", "utf-16")
    ran = run("add", "--file", "docs", *space, status=1)
    assert "docs/guide.md: 2 passages added" in ran.out and "old.txt: It is not UTF-8" in ran.err
    guide.write_text("# Kilns\nFire slowly.\n# Glazes\nSieve first.\n")
    assert (
        "1 passage added, 1 removed, 1 unchanged"
        in run("add", "--file", "./docs/guide.md", "--file", "docs/guide.md", *space).out
    )
    found = run("context", "how do I prepare a glaze?", *space).out
    assert "Sieve" in found and "Stir" not in found and user in run("spaces", "-n", 0).out
    events = [one["type"] for one in run.json("changes", *space)["changes"]]
    assert events[:2] + sorted(events[2:]) == ["added"] * 3 + ["removed"]  # those of one replacement come in any order
    run("import", "-", "--space", f"{user}2", typed=run("export", *space).out)
    assert "2 memories" in run("erase", "document", "docs/guide.md", *space, "-y").out
    assert [len(run.json("memories", "--space", name)["memories"]) for name in (user, f"{user}2")] == [0, 2]
    assert "2 memories" in run("erase", "space", f"{user}2", "-y").out


def test_a_policy_is_set_in_parts_and_a_profile_follows_it(run, keyed_stack, with_key):
    admin = ("--url", keyed_stack.url, "--key", with_key().key["key"])
    run("policy", "set", "--never", "health", *admin)
    run("policy", "set", "--field", "home=where they live", *admin)
    assert run.json("policy", "show", *admin)["never_remember"] == ["health"]
    run("add", "I live in Leeds. I have asthma.", *admin)
    profile = run("profile", *admin).out
    assert "[about home] Lives in Leeds." in profile and "asthma" not in profile
    assert run.json("policy", "set", "--never", "", *admin)["never_remember"] == []
