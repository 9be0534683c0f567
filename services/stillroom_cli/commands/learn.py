"""`stillroom learn`."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from stillroom.errors import StillroomError
from stillroom_cli.common import count, show, table
from stillroom_cli.shared_options import Client, Commands

if TYPE_CHECKING:
    from stillroom.model.learning import Report

app = Commands(help="Learn from feedback and trajectories, and manage the versions.", no_args_is_help=True)

_LOOK_EVERY_SECONDS = 2


@app.command()
def run(
    memory: Client,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Train, replay and report, but promote nothing.")] = False,
    min_new: Annotated[
        int | None, typer.Option("--min-new", min=0, metavar="N", help="The new examples that a promotion needs.")
    ] = None,
) -> None:
    """Run a learning cycle, and return once a promoted version is serving. Declining to promote also exits 0."""
    _tell(memory, memory.learn(dry_run=dry_run, min_new=min_new))


@app.command()
def status(memory: Client) -> None:
    """Show the active versions, the new evidence and the last report."""
    found = memory.learning_status()
    rows = [[model, version, found.new_examples[model]] for model, version in found.active.items()]
    lines = [table(["MODEL", "ACTIVE", "NEW EXAMPLES"], rows), ""]
    lines.append(f"A promotion needs {count(found.min_new, 'new example')}. Learning workers: {found.workers}.")
    if last := found.last_report:
        lines.append(f"Last report ({last.id}): {last.summary}")
    show(found, "\n".join(lines))


@app.command()
def versions(memory: Client) -> None:
    """List every version. With --format json each has its weights."""
    found = list(memory.versions())
    rows = [
        [each.version, "yes" if each.active else "", each.parent, each.created_at, each.examples, each.report_id]
        for each in found
    ]
    show({"versions": found}, table(["VERSION", "ACTIVE", "FROM", "MADE", "EXAMPLES", "REPORT"], rows))


@app.command()
def rollback(
    memory: Client,
    version: Annotated[str, typer.Argument(help="A version from `stillroom learn versions`, such as ranker-0.")],
) -> None:
    """Serve another version, earlier or later."""
    serving = memory.rollback(version)
    show(serving, f"{serving.version} is serving.")


@app.command()
def replay(
    memory: Client,
    version: Annotated[
        str | None, typer.Argument(help="Default: compare the active versions with ranker-0 and router-0.")
    ] = None,
) -> None:
    """Compare a version with the active one, on the stored evidence and the fixed benchmark. Changes nothing."""
    _tell(memory, memory.replay(version))


@app.command("report")
def show_report(
    memory: Client, report_id: Annotated[str, typer.Argument(help="An id from `stillroom learn versions` or `status`.")]
) -> None:
    """Show a kept report."""
    from stillroom_cli.learning.reports import report_text

    report = memory.learning_report(report_id)
    show(report, report_text(report))


@app.command()
def reindex(memory: Client) -> None:
    """Rebuild the router's case index from the trajectories, as is needed after a change of embedder."""
    done = memory.reindex_cases()
    show(done, f"Indexed {count(done.trajectories, 'trajectory', 'trajectories')}.")


@app.command()
def demo() -> None:
    """Teach the router on a temporary stack: route, record, learn, measure on new wordings, and roll back.

    It uses none of your stores or keys, and exits with status 1 unless the router gains 10 points.
    """
    from stillroom_cli.learning.demo import run_demo

    run_demo()


def _tell(memory: Client, report: "Report") -> None:
    from stillroom_cli.learning.reports import report_text

    while report.finished_at is None:
        if not memory.learning_status().workers:
            raise StillroomError(f"The learning worker stopped. Start one, and it will finish report {report.id}.")
        report = memory.learning_report(report.id)
        time.sleep(_LOOK_EVERY_SECONDS)  # after the look, which gives every gateway time to serve a promotion
    if report.status == "failed":
        raise StillroomError(report.summary)
    show(report, report_text(report))
