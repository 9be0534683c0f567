"""`stillroom learn`."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from stillroom.errors import StillroomError
from stillroom_cli.common import Format, Key, Url, connect, count, show, table

if TYPE_CHECKING:
    from stillroom import Stillroom
    from stillroom.model.learning import Report

app = typer.Typer(help="Learn from feedback and trajectories, and manage the versions.", no_args_is_help=True)

_LOOK_EVERY_SECONDS = 2


@app.command()
def run(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Train, replay and report, but promote nothing.")] = False,
    min_new: Annotated[
        int | None, typer.Option("--min-new", min=0, metavar="N", help="The new examples that a promotion needs.")
    ] = None,
    url: Url = None,
    key: Key = None,
    format: Format = "text",
) -> None:
    """Run a learning cycle, and return once a promoted version is serving. Declining to promote also exits 0."""
    with connect(url, key) as memory:
        _tell(memory, memory.learn(dry_run=dry_run, min_new=min_new), format)


@app.command()
def status(url: Url = None, key: Key = None, format: Format = "text") -> None:
    """Show the active versions, the new evidence and the last report."""
    with connect(url, key) as memory:
        found = memory.learning_status()
    rows = [[model, version, found.new_examples[model]] for model, version in found.active.items()]
    lines = [table(["MODEL", "ACTIVE", "NEW EXAMPLES"], rows), ""]
    lines.append(f"A promotion needs {count(found.min_new, 'new example')}. Learning workers: {found.workers}.")
    if last := found.last_report:
        lines.append(f"Last report ({last.id}): {last.summary}")
    show(format, found, "\n".join(lines))


@app.command()
def versions(url: Url = None, key: Key = None, format: Format = "text") -> None:
    """List every version. With --format json each has its weights."""
    with connect(url, key) as memory:
        found = list(memory.versions())
    rows = [
        [each.version, "yes" if each.active else "", each.parent, each.created_at, each.examples, each.report_id]
        for each in found
    ]
    show(format, {"versions": found}, table(["VERSION", "ACTIVE", "FROM", "MADE", "EXAMPLES", "REPORT"], rows))


@app.command()
def rollback(
    version: Annotated[str, typer.Argument(help="A version from `stillroom learn versions`, such as ranker-0.")],
    url: Url = None,
    key: Key = None,
    format: Format = "text",
) -> None:
    """Serve another version, earlier or later."""
    with connect(url, key) as memory:
        serving = memory.rollback(version)
    show(format, serving, f"{serving.version} is serving.")


@app.command()
def replay(
    version: Annotated[
        str | None, typer.Argument(help="Default: compare the active versions with ranker-0 and router-0.")
    ] = None,
    url: Url = None,
    key: Key = None,
    format: Format = "text",
) -> None:
    """Compare a version with the active one, on the stored evidence and the fixed benchmark. Changes nothing."""
    with connect(url, key) as memory:
        _tell(memory, memory.replay(version), format)


@app.command("report")
def show_report(
    report_id: Annotated[str, typer.Argument(help="An id from `stillroom learn versions` or `status`.")],
    url: Url = None,
    key: Key = None,
    format: Format = "text",
) -> None:
    """Show a kept report."""
    from stillroom_cli.learning.reports import report_text

    with connect(url, key) as memory:
        report = memory.learning_report(report_id)
    show(format, report, report_text(report))


@app.command()
def reindex(url: Url = None, key: Key = None, format: Format = "text") -> None:
    """Rebuild the router's case index from the trajectories, as is needed after a change of embedder."""
    with connect(url, key) as memory:
        done = memory.reindex_cases()
    show(format, done, f"Indexed {count(done.trajectories, 'trajectory', 'trajectories')}.")


@app.command()
def demo(format: Format = "text") -> None:
    """Teach the router on a temporary stack: route, record, learn, measure on new wordings, and roll back.

    It uses none of your stores or keys, and exits with status 1 unless the router gains 10 points.
    """
    from stillroom_cli.learning.demo import run_demo

    run_demo(format)


def _tell(memory: "Stillroom", report: "Report", format: str) -> None:
    from stillroom_cli.learning.reports import report_text

    while report.finished_at is None:
        if not memory.learning_status().workers:
            raise StillroomError(f"The learning worker stopped. Start one, and it will finish report {report.id}.")
        report = memory.learning_report(report.id)
        time.sleep(_LOOK_EVERY_SECONDS)  # after the look, which gives every gateway time to serve a promotion
    if report.status == "failed":
        raise StillroomError(report.summary)
    show(format, report, report_text(report))
