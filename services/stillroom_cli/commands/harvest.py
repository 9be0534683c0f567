import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillroom.errors import SetupError
from stillroom_cli import harvesting
from stillroom_cli.common import (
    Key,
    Url,
    User,
    connect,
    count,
    print_json,
    say,
    show,
    user_or_login,
    wants_json,
)
from stillroom_cli.harvesting import Paths
from stillroom_cli.shared_options import Commands

if TYPE_CHECKING:
    from stillroom_harvest.ledger import Ledger
    from stillroom_harvest.report import HarvestReport, Options
    from stillroom_harvest.settings import HarvestSettings

app = Commands()

_TIMER_WAIT_SECONDS = 300
_FOLDER_VARIABLES = ("PI_CODING_AGENT_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME")


@app.command()
def harvest(
    paths: Paths = None,
    file: Annotated[list[Path] | None, typer.Option("--file", "-f", help="A file to read. May be repeated.")] = None,
    user: User = None,
    space: Annotated[str | None, typer.Option(help="Put the conversations in this space, under --user.")] = None,
    user_per_record: Annotated[
        bool,
        typer.Option(
            "--user-per-record", help="Give each OpenAI-style or ShareGPT record a user of its own; --user is a prefix."
        ),
    ] = False,
    notes: Annotated[
        list[Path] | None,
        typer.Option("--notes", help="A text file on your projects and people, for the LLM. May be repeated."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report what would be sent, and send nothing.")] = False,
    limit: Annotated[int | None, typer.Option("--limit", "-n", min=1, help="Stop after this many sessions.")] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep running, and harvest what is added.")] = False,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Also bring back what was harvested before and has been erased since.")
    ] = False,
    install_timer: Annotated[
        bool, typer.Option("--install-timer", help="Write a timer that runs this harvest twice a day, and stop.")
    ] = False,
    wait_for_stack: Annotated[
        int, typer.Option("--wait-for-stack", min=0, help="Seconds to wait for a stack that is still starting.")
    ] = 0,
    url: Url = None,
    key: Key = None,
) -> None:
    """Publish what is new in agent logs and chat exports, and wait until it is searchable.

    It reads pi, Claude Code, Codex, ChatGPT, Claude.ai, OpenAI-style and ShareGPT files, told apart by content.
    Exits 1 if a file is unknown or broken; the others are still harvested.
    """
    from stillroom.model.fields import MAX_ID_CHARACTERS
    from stillroom_harvest.conversation import as_id
    from stillroom_harvest.ledger import Ledger
    from stillroom_harvest.notes import read_notes
    from stillroom_harvest.report import Options
    from stillroom_harvest.settings import HarvestSettings

    _refuse_mixtures(install_timer=install_timer, watch=watch, afresh=afresh, dry_run=dry_run, limit=bool(limit))
    settings, paths, name = HarvestSettings.load(), [*(paths or []), *(file or [])], user_or_login(user)
    if as_id(name) != name:
        raise SetupError(f"--user is not an id. Give 1 to {MAX_ID_CHARACTERS} characters of valid Unicode.")
    notes = notes or [Path(path) for path in settings.harvest_notes]
    unpack_limit = settings.harvest_max_unpacked_mb << 20
    options = Options(name, user is not None, user_per_record, dry_run, afresh, limit, read_notes(notes), unpack_limit)
    with connect(url, key) as memory:
        if install_timer:
            _install(_command(paths, notes, options, memory.url) + (["--space", space] if space else []), key, settings)
            return
        ledger = Ledger(memory, settings.harvest_patience_seconds, wait_for_stack, space)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if watch:
            with suppress(KeyboardInterrupt):
                _watch(ledger, paths, options, settings.harvest_watch_seconds)
            return
        report = harvesting.run_once(ledger, paths, options)
    show(harvesting.as_json(report) | {"dry_run": dry_run}, _text(report, dry_run))
    raise typer.Exit(harvesting.tell_problems(report))


def _refuse_mixtures(**given: bool) -> None:
    """Something that repeats must not undo erases, and gains nothing from a dry run."""
    for repeating, others in ("install_timer", "watch afresh dry_run"), ("watch", "afresh dry_run limit"):
        for other in others.split():
            if given[repeating] and given[other]:
                names = f"--{repeating} and --{other}".replace("_", "-")
                raise SetupError(f"{names} do not go together. Leave one out.")


def _watch(ledger: "Ledger", paths: list[Path], options: "Options", pause: float) -> None:
    from stillroom_harvest.run import Harvest
    from stillroom_harvest.watch import watch

    for number, report in enumerate(watch(paths, lambda: Harvest(ledger, options), pause)):
        harvesting.tell_problems(report)
        if number and not report.run.messages:
            continue
        if wants_json():
            print_json(harvesting.as_json(report), indent=None)
        else:
            time = report.run.started_at.astimezone()
            say(f"{time:%H:%M:%S} {harvesting.added(report.run)}: {harvesting.remembered(report.run)}.")


def _text(report: "HarvestReport", dry_run: bool) -> str:
    run = report.run
    unchanged = f"; {run.unchanged_files:,} had not changed" if run.unchanged_files else ""
    lines = [
        f"Read {count(run.files, 'file')}{unchanged}.",
        f"{'Would add' if dry_run else 'Added'} {harvesting.added(run)}.",
    ]
    if run.skipped:
        lines.append(f"Skipped: {', '.join(f'{reason} {number:,}' for reason, number in run.skipped.items())}.")
    if run.messages and run.complete and not dry_run:
        lines.append(f"Remembered {harvesting.remembered(run)}.")
    if report.limited:
        lines.append("It stopped at --limit. Run it again for more.")
    if "erased by its owner" in run.skipped:
        lines.append("To bring erased sessions back, run it once with --afresh.")
    return "\n\n".join(filter(None, [harvesting.transcripts_table(report) if dry_run else "", "\n".join(lines)]))


def _command(paths: list[Path], notes: list[Path], options: "Options", url: str) -> list[str]:
    """This harvest, written so that it runs from any folder with no PATH."""
    program = Path(sys.executable).with_name("stillroom")
    command = [str(program)] if program.is_file() else [sys.executable, "-m", "stillroom_cli"]
    command += ["harvest", *(str(path.expanduser().absolute()) for path in paths)]
    command += ["--user", options.user] if options.user_is_named else []
    command += ["--user-per-record"] if options.user_per_record else []
    command += ["--limit", str(options.limit)] if options.limit else []
    for path in notes:
        command += ["--notes", str(path.expanduser().absolute())]
    return [*command, "--url", url, "--wait-for-stack", str(_TIMER_WAIT_SECONDS)]


def _install(command: list[str], key: str | None, settings: "HarvestSettings") -> None:
    from stillroom.client.settings import ClientSettings
    from stillroom_harvest.schedule import install

    environment = {name: os.environ[name] for name in _FOLDER_VARIABLES if name in os.environ}
    for name, value in settings.model_dump(exclude_defaults=True, exclude={"harvest_notes"}).items():
        environment[f"STILLROOM_{name.upper()}"] = str(value)
    if key := key or ClientSettings.load().api_key:
        environment["STILLROOM_API_KEY"] = key
    done = install(command, environment)
    lines = [f"Wrote {path}" for path in done.files] + ["systemd-analyze found no fault."] * done.verified
    show(vars(done), "\n".join([*lines, "", "Switch it on with:", f"  {done.enable}"]))
