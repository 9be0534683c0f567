"""Files as people save, pack and break them, and the folders that they lie in."""

import bz2
import copy
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from pathlib import Path

import pytest
import zstandard

from stillroom.errors import SetupError
from stillroom.model.api import PublishRequest
from stillroom_harvest.discovery import discover
from stillroom_harvest.notes import read_notes
from stillroom_harvest.outgoing import requests
from stillroom_harvest.reading import FileReader
from stillroom_harvest.report import Options
from stillroom_harvest.run import Harvest
from stillroom_harvest.sifter import Portion
from tests.bench.harvest import MOST_MEGABYTES, measure
from tests.support import transcripts as t
from tests.support.transcripts import read

TEXTS = ["Grüße\u2028aus 東京 🙂", 'She said "no".\nThen } {']
SAID = [f"u: {TEXTS[0]}", f"a: {TEXTS[1]}"]
RECORDS = {
    "pi": [t.pi_header(), t.pi_entry(1, "user", TEXTS[0]), t.pi_entry(2, "assistant", [t.text(TEXTS[1])])],
    "claude-code": t.claude_log(TEXTS),
    "codex": [t.codex_header(), *t.codex_turn(1, "user", TEXTS[0]), *t.codex_turn(2, "assistant", TEXTS[1], True)],
    "chatgpt": [t.chatgpt("c", TEXTS)],
    "claude-ai": [t.claude_ai("c", TEXTS)],
    "openai": [t.openai("c", TEXTS)],
    "sharegpt": [t.sharegpt("c", TEXTS)],
}


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(content):
    buffer, member = io.BytesIO(), tarfile.TarInfo("log.jsonl")
    member.size = len(content)
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def layouts(records):
    lines = t.lines(*records)
    yield lines
    yield lines.rstrip()
    yield "\n \n" + lines.replace("\n", "\n\n")
    yield lines + lines[:40]
    yield "\n".join(json.dumps(record, indent=2) for record in records)
    yield "\n".join(json.dumps(record, indent=2) for record in records) + "\n" + lines[:40]
    yield json.dumps(records)
    yield json.dumps(records, indent="\t", sort_keys=True, ensure_ascii=False)
    yield json.dumps({"version": 1, "conversations": records})


SAVINGS = {
    "plain": str.encode,
    "mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode("utf-8-sig")),
    "zstd": lambda text: zstandard.compress(text.encode()),
    "zip": lambda text: zipped({"export/chats.txt": text.encode("utf-16")}),
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "chats.doc"


@pytest.mark.parametrize("name", RECORDS)
def test_however_a_file_is_saved_it_gives_the_same_turns(file, name):
    def summary(got):
        ids = [(one.id, turn.id, turn.time) for one in got.conversations for turn in one.turns]
        return got.reading.format, got.said, got.problems, ids

    clean = summary(read(file, RECORDS[name]))
    assert clean[:3] == (name, SAID, [])
    for number, layout in enumerate(layouts(RECORDS[name])):
        for saving, save in SAVINGS.items():
            assert summary(read(file, save(layout))) == clean, (number, saving)


def test_a_file_saved_as_windows_1252_is_read_with_a_warning(file):
    got = read(file, t.lines(*t.claude_log(["Grüße – café"])).encode("cp1252"))
    assert got.said == ["u: Grüße – café"]
    assert "Windows-1252" in str(got.reading.warnings)


@pytest.mark.parametrize("padding", [0, 100_000], ids=["early", "late"])
def test_a_broken_line_is_named_and_the_rest_is_read(file, padding):
    first, last = t.claude_log(["one", "two"], padding="x" * padding)
    got = read(file, t.lines(first) + '{"type": "user", oops\n' + t.lines(last))
    assert got.said == ["u: one", "a: two"]
    [problem] = got.problems
    assert problem.startswith(f"{file}: line 2, column 18: not valid JSON")


@pytest.mark.parametrize("padding", [0, 100_000], ids=["early", "late"])
def test_a_last_line_may_be_torn_anywhere_but_one_that_is_whole_and_wrong_is_named(file, padding):
    start, last = (
        t.lines(*t.claude_log(["one"], padding="x" * padding) * 2),
        '{"a": [true, -1.5e3, "é\\u00e9}"], "b": {}}',
    )
    for cut in range(1, len(last.encode())):
        for end in (b"", b"\r\n"):
            got = read(file, start.encode() + last.encode()[:cut] + end)
            assert (got.said, got.problems) == (["u: one"], []), (cut, end)
    for wrong in ('{"type": "user",}\n', "oops\n"):
        assert "line 3" in str(read(file, start + wrong).problems)


def test_a_line_that_breaks_off_anywhere_is_the_one_that_is_named(file):
    first, last = t.claude_log(["one", "two"])
    torn = '{"a": [true, -1.5e3, "b"], "c": {"d": "e"}}'
    for cut in range(1, len(torn)):
        got = read(file, t.lines(first) + torn[:cut] + "\n" + t.lines(last, last))
        assert got.said == ["u: one", "a: two"], cut
        [problem] = got.problems
        assert problem.startswith(f"{file}: line 2, "), cut


def test_an_export_that_is_cut_short_gives_its_whole_conversations_and_says_so(file):
    got = read(file, json.dumps([t.chatgpt("a", ["one"]), t.chatgpt("b", ["two"])])[:-50])
    assert got.said == ["u: one"]
    assert "cut short" in got.problems[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Dear diary", "line 1: not JSON"),
        (b"\x89PNG\r\n\x1a\n\x00\x01", "not JSON"),
        ('{"name": "kiln", "version": 1}', "no known transcript format"),
        ("[1, 2, 3]", "no known transcript format"),
        ("[" * 100_000, "nested too deeply"),
        (gzip.compress(t.lines(*RECORDS["pi"]).encode())[:-30], "damaged or cut short"),
        (zipped({"conversations.json": "[]"})[:-30], "zip is damaged"),
        (tarred(t.lines(*RECORDS["pi"]).encode()), "is a tar archive; unpack it first"),
        (lzma.compress(b"[]"), "packed with xz"),
        (bz2.compress(b"[]"), "packed with bzip2"),
        (zipped({"conversations.zip": zipped({"a.json": "[]"})}), "a zip inside another archive"),
        (zipped({"notes.txt": "Dear diary"}), "holds no transcript"),
        (zipped({"conversations.json": "<html>"}), "chats.doc!conversations.json: line 1"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_what_cannot_be_read_is_named_with_its_cause(file, content, cause):
    [problem] = read(file, content).problems
    assert str(file) in problem
    assert cause in problem


def test_the_privacy_portals_export_is_read_inside_its_zip(file):
    export = zipped({"conversations-000.json": json.dumps(RECORDS["chatgpt"]), "chat.html": "<html>"})
    portal = {"User Online Activity/Conversations__user-1-part-0001.zip": export, "Financial/Payments.csv": "a,b"}
    got = read(file, zipped(portal | {"User Online Activity/Files__user-1.zip": zipped({"a.json": "{"})}))
    assert (got.said, got.problems) == (SAID, [])
    assert "more than" in read(file, zipped(portal), limit=300).problems[0]


def test_a_zip_gives_every_numbered_part_and_passes_over_the_rest(file):
    members = {f"conversations-00{n}.json": json.dumps([t.chatgpt(f"c{n}", [f"part {n}"])]) for n in (1, 0)}
    uploads = {"upload.jsonl": t.lines(*RECORDS["openai"]), "data.json": "{oops"}
    for rest in {"chat.html": "<html>", "user.json": '{"id": 1}'} | uploads, {"script.py": "x = \n{1: 2}"}:
        got = read(file, zipped(members | rest))
        assert (got.said, got.problems) == (["u: part 0", "u: part 1"], [])


@pytest.mark.parametrize("pack", ["zip", "gzip", "zstd"])
def test_what_unpacks_beyond_the_limit_is_refused(file, pack):
    got = read(file, SAVINGS[pack](" " * (3 << 20) + t.lines(*RECORDS["pi"])), limit=2 << 20)
    assert got.said == []
    assert "limit of 2 MiB" in got.problems[0]


@pytest.mark.parametrize("wrap", ["{}", '{{"conversations": {}, "more": 1}}'])
def test_an_export_larger_than_the_buffer_loses_nothing_at_its_seams(file, wrap):
    texts = [f"{n} " + "é🙂\\" * (n * 37 % 4000) for n in range(1, 400)]
    chats = [t.chatgpt(f"c{n}", [words]) for n, words in enumerate(texts)]
    got = read(file, wrap.format(json.dumps(chats, ensure_ascii=False)))
    assert [turn.text for turn in got.turns] == [words.strip() for words in texts]


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def published(file):
    return [
        PublishRequest.model_validate_json(json.dumps(body, ensure_ascii=False).encode())
        for reader, conversation in FileReader(file, 1 << 30)
        for body, _ in requests(Portion("ana", str(file), reader, conversation, conversation.turns))
    ]


@pytest.mark.long
@pytest.mark.parametrize("name", RECORDS)
def test_no_odd_value_crashes_a_reader_or_makes_a_request_that_the_gateway_refuses(file, name):
    odd = [None, 7, 1e300, True, "", "\ud83d", "x" * 2000, [], [None, 3], {}, {"type": []}]
    for index in range(len(list(_places(RECORDS[name])))):
        for value in odd:
            records = copy.deepcopy(RECORDS[name])
            holder, key = list(_places(records))[index]
            holder[key] = value
            file.write_text("".join(json.dumps(record) + "\n" for record in records))
            report = Harvest(None, Options("ana", True, dry_run=True)).run(discover([file], []))
            assert sum(len(request.messages) for request in published(file)) >= report.run.messages


def test_a_turn_over_the_size_limit_is_split_and_nothing_is_lost(file):
    words = "東" * 400_000 + " end"
    file.write_text(t.lines(*t.claude_log([words])))
    messages = [message for request in published(file) for message in request.messages]
    assert len({message.id for message in messages}) == 2
    assert "".join(message.content for message in messages) == words


def test_a_turn_with_no_time_keeps_its_place_and_a_file_with_none_is_undated(file):
    nodes = [t.chatgpt_node(n, "user", f"turn {n}", **({"create_time": None} if n != 1 else {})) for n in range(3)]
    file.write_text(t.lines(t.chatgpt_tree("c", nodes)))
    assert [message.created_at for message in published(file)[0].messages] == [t.at(0), t.at(1), t.at(1)]
    file.write_text(t.lines(*RECORDS["openai"]))
    assert {(message.created_at, message.undated) for message in published(file)[0].messages} == {(None, True)}


def test_by_default_only_the_logs_in_the_tools_folders_are_found(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("PI_CODING_AGENT_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    logs = [".pi/agent/sessions/--a--/1.jsonl", ".claude/projects/-a/1.jsonl", ".codex/sessions/2026/01/02/r.jsonl"]
    logs += [".codex/archived_sessions/r.jsonl.zst"]
    for name in (*logs, ".claude/projects/-a/memory/MEMORY.md", ".claude/projects/-a/1/tool-results/x.jsonl"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert [found.path for found in discover([], [])] == [tmp_path / name for name in logs]


def test_a_file_is_found_once_and_a_missing_one_is_named(tmp_path):
    for name in ("chats.txt", "photo.png", ".DS_Store"):
        (tmp_path / name).touch()
    (tmp_path / "link").symlink_to("chats.txt")
    (tmp_path / "loop").symlink_to(".")
    problems = []
    found = discover([tmp_path, tmp_path / "chats.txt", tmp_path / "gone"], problems)
    assert [one.path.name for one in found] == ["chats.txt"]
    assert [Path(problem.file).name for problem in problems] == ["gone"]


def test_notes_are_joined_and_held_to_their_limit(tmp_path):
    people, work = tmp_path / "people.md", tmp_path / "work.md"
    people.write_text("Zoë runs the kiln.\r\n", "utf-16")
    work.write_text("Now: glazes.")
    assert read_notes([people, work]) == "Zoë runs the kiln.\n\nNow: glazes."
    work.write_text("x" * 8000)
    with pytest.raises(SetupError, match="8,000"):
        read_notes([people, work])


@pytest.mark.long
@pytest.mark.parametrize("case", ["codex", "chatgpt"])
def test_a_file_larger_than_the_memory_allowed_is_read_whole(tmp_path, case):
    assert measure(case, 250, tmp_path).megabytes < MOST_MEGABYTES
