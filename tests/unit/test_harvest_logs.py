"""The logs of pi, Claude Code and Codex."""

import subprocess

import pytest

from stillroom_harvest.conversation import moment
from stillroom_harvest.projects import project_of
from tests.support import transcripts as t
from tests.support.programs import system_program
from tests.support.transcripts import claude_entry, codex_item, codex_line, codex_turn, pi_entry, pi_line, read, text


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.jsonl"


def test_pi_keeps_only_what_was_typed_and_answered(log):
    others = ("toolResult", "bashExecution", "custom", "hookMessage", "branchSummary", "compactionSummary")
    entries = ("model_change", "thinking_level_change", "compaction", "branch_summary", "custom", "custom_message")
    typed = '<skill name="a" location="b">Steps</skill>\n<file name="c.py">code</file>\nFix the kiln timer.'
    blocks = [{"type": "thinking", "thinking": "hm"}, text("Fixed."), {"type": "toolCall"}, {"type": "image"}]
    got = read(
        log,
        [
            t.pi_header(),
            pi_entry(1, "user", typed),
            *(pi_entry(n, role, [text("noise")]) for n, role in enumerate(others, 2)),
            *(pi_line(n, kind, summary="noise", content="noise") for n, kind in enumerate(entries, 8)),
            pi_entry(14, "assistant", [], stopReason="aborted"),
            pi_entry(15, "assistant", [text("I was about")], stopReason="error"),
            pi_entry(16, "assistant", blocks),
            pi_line(17, "session_info", name="Kiln timer"),
        ],
    )
    [session] = got.conversations
    assert got.said == ["u: Fix the kiln timer.", "a: Fixed."]
    assert (session.id, session.title, session.project) == ("pi-1", "Kiln timer", "kiln")
    assert [moment(turn.time) for turn in got.turns] == [t.at(1), t.at(16)]


def test_pi_version_1_has_no_ids_and_may_predate_its_header(log):
    header = {"type": "session", "id": "old", "timestamp": t.iso(60), "cwd": t.CWD}
    got = read(
        log, [header, *({"type": "message", "message": pi_entry(n, "user", "again")["message"]} for n in (1, 2))]
    )
    assert len({turn.id for turn in got.turns}) == 2
    assert [moment(turn.time) for turn in got.turns] == [t.at(1), t.at(2)]


def test_pi_follows_the_branch_of_its_last_entry_through_other_entries(log):
    entries = [pi_entry(1, "user", "one"), pi_line(2, "model_change"), pi_entry(3, "assistant", "dropped")]
    entries += [pi_line(4, "branch_summary", parent=2), pi_entry(5, "assistant", "two"), pi_line(6, "label")]
    assert read(log, [t.pi_header(), *entries]).said == ["u: one", "a: two"]


@pytest.mark.parametrize("parent", [2, 3, 99], ids=["itself", "a later entry", "missing"])
def test_pi_loses_nothing_to_a_bad_parent(log, parent):
    entries = [pi_entry(1, "user", "one"), pi_entry(2, "assistant", "two", parent), pi_entry(3, "user", "three")]
    assert read(log, [t.pi_header(), *entries]).said == ["u: one", "a: two", "u: three"]


def test_pi_reads_from_the_start_when_added_entries_branch_off(log):
    first = read(log, [t.pi_header(), pi_entry(1, "user", "one"), pi_entry(2, "assistant", "two")])
    t.append(log, pi_entry(3, "user", "dropped"), pi_entry(4, "assistant", "other", parent=1))
    assert read(log, since=first.reading.bookmark).said == ["u: one", "a: other"]


@pytest.mark.parametrize(
    "injected",
    [
        "<system-reminder>Be brief.</system-reminder>",
        "<command-name>/model</command-name>\n <command-message>x</command-message>\n<command-args></command-args>",
        "<local-command-stdout>Set model to \x1b[1mbig\x1b[22m</local-command-stdout>",
        "<local-command-caveat>Caveat: do not respond.</local-command-caveat>",
        "<task-notification><task-id>7</task-id></task-notification>",
        "<task-notification>\n7\n</task-notification>\nRead the output file to retrieve the result: x",
        "<bash-input>ls</bash-input>",
        "<ide_opened_file>The user opened a.py</ide_opened_file>",
        "[Request interrupted by user for tool use]",
        "This session is being continued from a previous conversation that ran out of context. Summary: ...",
        "Stop hook feedback:\n- tests failed",
    ],
)
def test_claude_code_leaves_out_injected_text(log, injected):
    mixed = claude_entry(2, "user", [text(injected), text("Use SQLite.")])
    assert read(log, [claude_entry(1, "user", injected), mixed]).said == ["u: Use SQLite."]


def test_claude_code_keeps_a_prompt_that_talks_about_a_tag(log):
    prompt = "Why does `<system-reminder>` show up before `</system-reminder>`?"
    assert read(log, [claude_entry(1, "user", prompt)]).said == [f"u: {prompt}"]


def test_claude_code_leaves_out_flagged_lines_and_tool_traffic(log):
    flags = ("isSidechain", "isMeta", "isCompactSummary")
    got = read(
        log,
        [
            {"type": "summary", "summary": "Glaze maths"},
            *({"type": kind, "content": "noise"} for kind in ("system", "progress", "queue-operation", "brand-new")),
            *(claude_entry(n, "user", "noise", **{flag: True}) for n, flag in enumerate(flags)),
            claude_entry(4, "assistant", [text("API Error")], isApiErrorMessage=True),
            claude_entry(5, "user", [{"type": "tool_result", "content": [text("noise")]}], toolUseResult="noise"),
            claude_entry(6, "user", [{"type": "image"}, {"type": "document", "text": "noise"}, text("Look.")]),
            claude_entry(7, "attachment", None, attachment={"type": "file", "prompt": "noise"}),
            claude_entry(8, "attachment", None, attachment={"type": "queued_command", "prompt": "And hurry."}),
        ],
    )
    assert got.said == ["u: Look.", "u: And hurry."]
    assert got.conversations[0].title == "Glaze maths"
    assert got.reading.findings.skipped["tool traffic"] == 1


def test_claude_code_merges_the_lines_of_one_reply(log):
    blocks = [{"type": "thinking", "thinking": "hm"}, text("First."), {"type": "tool_use"}, text("Second.")]
    entries = [claude_entry(n, "assistant", [block], reply="same") for n, block in enumerate(blocks)]
    entries.insert(3, claude_entry(9, "user", [{"type": "tool_result"}]))
    assert read(log, entries).said == ["a: First.\n\nSecond."]


def test_claude_code_goes_by_file_order_and_drops_replays(log):
    first, second = claude_entry(5, "user", "go on"), claude_entry(2, "assistant", "Done.")
    boundary = {"type": "system", "subtype": "compact_boundary", "parentUuid": None, "logicalParentUuid": "x"}
    entries = [first, second, boundary, first, second | {"uuid": "new"}, claude_entry(9, "user", "go on")]
    assert read(log, entries).said == ["u: go on", "a: Done.", "u: go on"]


def test_a_log_with_no_turns_warns_unless_it_is_a_subagents(log):
    assert "no messages" in str(read(log, [{"type": "file-history-snapshot"}]).reading.warnings)
    got = read(log, t.claude_log(["Explore the repo", "Done."], isSidechain=True))
    assert (got.said, got.reading.warnings, got.problems) == ([], [], [])


INJECTED_BY_CODEX = [
    "# AGENTS.md instructions for /code\n\n<INSTRUCTIONS>Be kind.</INSTRUCTIONS>",
    *(
        f"<{tag}>\nnoise\n</{tag}>"
        for tag in (
            *("environment_context", "skill", "user_shell_command", "turn_aborted", "subagent_notification"),
            *("recommended_plugins", "some_future_context"),
        )
    ),
]


@pytest.mark.parametrize("layers", ["legacy", "paginated", "items only"])
def test_codex_reads_each_turn_once_from_whichever_layer_there_is(log, layers):
    def turn(n, role, words):
        return codex_turn(n, role, words, layers == "paginated")[: 1 if layers == "items only" else 2]

    got = read(
        log,
        [
            t.codex_header(),
            codex_item(1, "developer", "noise"),
            codex_item(1, "user", *INJECTED_BY_CODEX),
            *turn(2, "user", "yes"),
            *(
                codex_line(3, "response_item", type=kind, content=[text("noise")])
                for kind in ("reasoning", "agent_message")
            ),
            *reversed(turn(4, "assistant", "Done.")),
            codex_line(5, "compacted", replacement_history=[codex_item(2, "user", "noise")["payload"]]),
            *(codex_line(6, kind) for kind in ("turn_context", "world_state")),
            codex_line(6, "event_msg", type="token_count"),
            codex_item(7, "user", "<turn_aborted>noise</turn_aborted>"),
            *turn(8, "user", "yes"),
        ],
    )
    assert got.said == ["u: yes", "a: Done.", "u: yes"]
    assert [moment(turn.time) for turn in got.turns] == [t.at(2), t.at(4), t.at(8)]
    assert (got.conversations[0].id, got.conversations[0].project) == ("codex-1", "kiln")


def test_codex_reads_its_oldest_logs_which_have_no_envelope(log):
    items = [codex_item(0, "user", INJECTED_BY_CODEX[1]), codex_item(0, "user", "hi"), codex_item(0, "assistant", "ho")]
    header = {"id": "old", "timestamp": t.iso(0), "instructions": None}
    got = read(log, [header, {"record_type": "state"}, *(item["payload"] for item in items)])
    assert (got.conversations[0].id, got.said) == ("old", ["u: hi", "a: ho"])


def test_codex_leaves_out_a_subagents_copy_of_the_prompt(log):
    child = t.codex_header(id="child", session_id="codex-1", source={"subagent": {"thread_spawn": {}}})
    assert read(log, [child, t.codex_header(), *codex_turn(1, "user", "Do it.")]).said == []


def test_codex_honours_a_rollback(log):
    turns = [*codex_turn(1, "user", "one"), *codex_turn(2, "user", "wrong"), *codex_turn(3, "assistant", "dropped")]
    rollback = codex_line(4, "event_msg", type="thread_rolled_back", num_turns=1)
    assert read(log, [t.codex_header(), *turns, rollback, *codex_turn(5, "user", "two")]).said == ["u: one", "u: two"]


LOGS = {
    "pi": [t.pi_header(), *(pi_entry(n, "user", f"turn {n}") for n in (1, 2, 3))],
    "claude-code": t.claude_log(["one", "two", "three"]),
    "codex": [
        t.codex_header(),
        *codex_turn(1, "user", "a"),
        *codex_turn(2, "assistant", "b"),
        *codex_turn(3, "user", "a"),
    ],
    "openai": t.openai("", ["one", "two", "three"])["messages"],
}


@pytest.mark.parametrize("name", LOGS)
def test_a_log_cut_anywhere_and_taken_up_again_gives_the_same_turns(log, name):
    def identities(got):
        return [(one.id, one.project, turn.id, turn.text) for one in got.conversations for turn in one.turns]

    data = t.lines(*LOGS[name]).encode()
    whole = identities(read(log, data))
    ends = [index for index, byte in enumerate(data) if byte == 10]
    resumed = 0
    for cut in (end + step for end in ends[:-1] for step in (0, 1, 20)):
        first = read(log, data[:cut])
        rest = read(log, data, since=first.reading.bookmark)
        assert first.problems == rest.problems == []
        assert identities(first) * rest.reading.resumed + identities(rest) == whole
        resumed += rest.reading.resumed
    assert resumed >= len(ends)


def test_a_rewritten_log_is_read_from_its_start(log):
    bookmark = read(log, t.claude_log(["one"])).reading.bookmark
    assert read(log, t.claude_log(["uno", "two"]), since=bookmark).said == ["u: uno", "a: two"]


def test_a_log_too_long_to_hold_comes_whole_and_in_order(log):
    texts = [f"{n} " + "x" * 2000 for n in range(1, 1500)]
    got = read(log, [t.pi_header(), *(pi_entry(n, "user", words) for n, words in enumerate(texts, 1))])
    assert [turn.text for turn in got.turns] == texts
    assert len(got.conversations) > 1


def test_every_worktree_and_subfolder_has_its_repositorys_project(tmp_path):
    main, other = tmp_path / "kiln", tmp_path / "elsewhere" / "fix-timer"
    (main / "src").mkdir(parents=True)
    git = [system_program("git"), "-C", main]
    git += ["-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["commit", "--allow-empty", "-m", "a"], ["worktree", "add", other]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    assert {project_of(str(folder)) for folder in (main, main / "src", other)} == {"kiln"}


@pytest.mark.parametrize(
    ("cwd", "remote", "project"),
    [
        ("/nowhere/kiln/.claude/worktrees/fix", None, "kiln"),
        ("/nowhere/.codex/worktrees/a1b2/kiln", None, "kiln"),
        ("/nowhere/fix-timer", "git@example.org:ana/kiln.git", "kiln"),
        ("C:\\Users\\ana\\kiln", None, "kiln"),
        ("/Users/ana", None, None),
    ],
)
def test_a_folder_that_is_gone_is_named_from_its_path_or_remote(cwd, remote, project):
    assert project_of(cwd, remote) == project


@pytest.mark.parametrize("layers", ["q", "a", "qa", "aq"])
def test_claude_code_reads_a_prompt_typed_mid_turn_once(log, layers):
    about = {"sessionId": "claude-1", "timestamp": t.iso(2)}
    queued = {"type": "queue-operation", "content": "Use tabs."} | about
    rows = {
        "q": queued | {"operation": "remove", "reason": "absorbed_mid_turn"},
        "a": {"type": "attachment", "uuid": "u", "attachment": {"type": "queued_command", "prompt": "Use tabs."}}
        | about,
    }
    cancelled = queued | {"operation": "remove", "content": "Never mind."}
    middle = [queued | {"operation": "enqueue"}, cancelled, *(rows[layer] for layer in layers)]
    got = read(log, [claude_entry(1, "user", "Fix it."), *middle, claude_entry(3, "assistant", "Done.")])
    assert got.said == ["u: Fix it.", "u: Use tabs.", "a: Done."]


def test_codex_desktop_keeps_only_the_request(log):
    browser = (
        '<in-app-browser-context source="ambient">\n# In app browser:\n- URL: /cart\n</in-app-browser-context>\n\n'
    )
    typed = [browser + "## My request:\nFix the cart.", "# Files pasted:\n\n## a.png\n\n## My request:\nAnd this."]
    turns = [line for n, words in enumerate(typed, 1) for line in codex_turn(n, "user", words)]
    assert read(log, [t.codex_header(), *turns]).said == ["u: Fix the cart.", "u: And this."]
