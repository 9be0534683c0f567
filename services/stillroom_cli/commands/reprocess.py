"""`stillroom reprocess`."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from stillroom.errors import StillroomError
from stillroom_cli.common import count, note, show
from stillroom_cli.shared_options import Client, Commands

if TYPE_CHECKING:
    from stillroom.model.reprocessing import Reprocessed

app = Commands()

_LINE_SECONDS = 2


@app.command()
def reprocess(
    memory: Client,
    user: Annotated[str | None, typer.Option("--user", "-u", help="Only this user.")] = None,
    all: Annotated[
        bool, typer.Option("--all", help="Every user. An admin of the default tenant gets every tenant.")
    ] = False,
    tenant: Annotated[str | None, typer.Option(help="This tenant, for an admin of the default tenant.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count what would change, and change nothing.")] = False,
    drop_llm_facts: Annotated[
        bool, typer.Option("--drop-llm-facts", help="With no LLM set, replace the facts that an LLM made too.")
    ] = False,
    restart: Annotated[
        bool, typer.Option("--restart", help="Begin again, and do not go on with a stopped run.")
    ] = False,
) -> None:
    """Read stored messages again with the current extractor, and index every memory again.

    Edits, deletes, reviews and forgettings are kept. The running stack does the work, with its own settings. If this
    is stopped, run it again and it goes on.
    """
    if bool(user) == all or user == "":
        raise StillroomError("Give --user NAME or --all, but not both.")
    told = 0.0
    while True:
        done = memory.reprocess(
            user_id=user,
            everyone=all,
            tenant=tenant,
            dry_run=dry_run,
            drop_llm_facts=drop_llm_facts,
            restart=restart,
        )
        if done.finished:
            break
        restart = False
        if time.monotonic() > told + _LINE_SECONDS:
            note(f"{done.messages:,} of {max(done.total, done.messages):,} messages")
            told = time.monotonic()
    show(done, _report(done, dry_run))
    if done.failed:
        raise StillroomError(
            f"The LLM could not read {count(done.failed, 'message')}, whose facts stay. Run this again."
        )


def _report(done: "Reprocessed", dry_run: bool) -> str:
    lines = [
        f"Read {count(done.messages, 'message')} of {count(done.users, 'user')}."
        + (" This was a dry run, so nothing below was done." if dry_run else ""),
        f"Facts: {done.facts_added:,} added, {done.facts_removed:,} removed, {done.facts_reworded:,} reworded; "
        f"{done.facts_kept:,} kept as edited, reviewed or an LLM's.",
        f"Episodes: {done.episodes_added:,} added, {done.episodes_removed:,} removed.",
        f"Requests to forget: {done.forgettings:,} carried out.",
    ]
    return "\n".join(lines)
