"""What `scan`, `harvest`, `history` and `status` show of a harvest."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stillroom_cli.common import count, note, one_line, table

if TYPE_CHECKING:
    from stillroom.model.harvest import Run
    from stillroom_harvest.ledger import Ledger
    from stillroom_harvest.report import HarvestReport, Options, Progress

Paths = Annotated[
    list[Path] | None,
    typer.Argument(help="Files, folders or zips. Default: the usual folders of pi, Claude Code and Codex."),
]


def run_once(ledger: "Ledger", paths: Sequence[Path], options: "Options") -> "HarvestReport":
    from stillroom import ConnectionFailed
    from stillroom_harvest.discovery import discover, usual_folders
    from stillroom_harvest.findings import FileProblem
    from stillroom_harvest.run import Harvest

    problems: list[FileProblem] = []
    files = discover(paths, problems)
    if not files and not problems:
        note(f"There are no transcripts in {', '.join(map(str, paths or usual_folders()))}.")
    try:
        with _progress_bar() as watcher:
            return Harvest(ledger, options, watcher).run(files, problems)
    except ConnectionFailed as error:
        if not options.dry_run:
            raise
        note(f"{error} Until then, everything counts as new.")
    with _progress_bar() as watcher:
        return Harvest(None, options, watcher).run(files, problems)


def tell_problems(report: "HarvestReport") -> int:
    """Prints them, and gives the exit status."""
    for warning in report.warnings:
        note(f"warning: {one_line(warning)}")
    for problem in (*report.problems, *filter(None, [report.stopped_by])):
        note(f"stillroom: {one_line(problem)}")
    return 1 if report.problems or report.stopped_by else 0


def as_json(report: "HarvestReport") -> dict[str, Any]:
    details = asdict(report)
    del details["run"]
    return report.run.model_dump(mode="json") | details


def transcripts_table(report: "HarvestReport") -> str:
    rows = [
        [one.state, one.format, _size(one.size), f"{one.sessions:,}", f"{one.messages:,}", one.path]
        for one in report.transcripts
    ]
    return table(["STATE", "FORMAT", "SIZE", "SESSIONS", "MESSAGES", "FILE"], rows)


def added(run: "Run") -> str:
    return f"{count(run.messages, 'new message')} in {count(run.sessions, 'session')}"


def remembered(run: "Run") -> str:
    return f"{count(run.remembered.facts, 'fact')} and {count(run.remembered.episodes, 'episode')}"


def outcome(run: "Run") -> str:
    faults = [f"{count(run.failures, 'file')} failed"] if run.failures else []
    return ", ".join([*faults, *([] if run.complete else ["stopped early"])]) or "ok"


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"


@contextmanager
def _progress_bar() -> Iterator[Callable[["Progress"], None] | None]:
    """Only on a terminal, so that a timer's journal stays short."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress as Bars

    with Bars(console=Console(stderr=True), transient=True) as bars:
        reading, waiting = bars.add_task("Reading", total=None), bars.add_task("", visible=False)

        def watcher(now: "Progress") -> None:
            bars.update(reading, completed=now.bytes_read, total=now.bytes_in_all)
            label = f"Searchable: {now.searchable:,} of {now.sent:,}"
            bars.update(waiting, completed=now.searchable, total=now.sent, description=label, visible=now.sent > 0)

        yield watcher
