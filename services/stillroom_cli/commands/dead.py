from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from stillroom.errors import StillroomError
from stillroom_cli.common import Yes, confirm, count, first, one_line, show, show_list, table
from stillroom_cli.options import Limit, listing_group
from stillroom_cli.shared_options import Client

app = listing_group("List, read, retry and discard the entries that the workers gave up on.")

Ids = Annotated[list[str] | None, typer.Argument(help="Ids from `stillroom dead list`.")]
All = Annotated[bool, typer.Option("--all", help="Every dead letter.")]
Tenant = Annotated[
    str | None, typer.Option(help="Only this tenant's. An admin of the default tenant otherwise gets all.")
]


@app.command("list")
def list_letters(memory: Client, limit: Limit = 100, tenant: Tenant = None) -> None:
    """List dead letters, and why each failed."""
    letters = first(memory.dead_letters(tenant=tenant), limit)
    rows = [[d.id, d.failed_at, d.stream, d.tenant, d.user_id, d.attempts, d.reason] for d in letters]
    text = table(["ID", "FAILED", "STREAM", "TENANT", "USER", "ATTEMPTS", "REASON"], rows)
    show_list("dead_letters", letters, text, "There are no dead letters.")


@app.command("show")
def show_letter(
    memory: Client,
    letter_id: Annotated[str, typer.Argument(help="An id from `stillroom dead list`.")],
    tenant: Tenant = None,
) -> None:
    """Show one dead letter with the entry's fields."""
    letter = memory.dead_letter(letter_id, tenant=tenant)
    lines = [f"{name}: {one_line(value)}" for name, value in letter if name != "fields" and value is not None]
    fields = [f"  {one_line(name)}: {one_line(value, 2000)}" for name, value in (letter.fields or {}).items()]
    show(letter, "\n".join([*lines, "fields:", *fields]))


@app.command()
def retry(memory: Client, ids: Ids = None, all: All = False, tenant: Tenant = None) -> None:
    """Put dead letters back on their streams. Repair the cause first."""
    done = _each(partial(memory.retry_dead_letter, tenant=tenant), _chosen(memory, ids, all, tenant), all)
    show({"retried": done}, f"Retried {count(len(done), 'dead letter')}.")


@app.command()
def discard(memory: Client, ids: Ids = None, all: All = False, yes: Yes = False, tenant: Tenant = None) -> None:
    """Drop dead letters for good. With --all it asks first."""
    chosen = _chosen(memory, ids, all, tenant)
    if all and chosen:
        confirm(f"Discard {count(len(chosen), 'dead letter')} for good?", yes)
    done = _each(partial(memory.discard_dead_letter, tenant=tenant), chosen, all)
    show({"discarded": done}, f"Discarded {count(len(done), 'dead letter')}.")


def _chosen(memory: Client, ids: list[str] | None, everything: bool, tenant: str | None) -> list[str]:
    if bool(ids) == everything:
        raise StillroomError("Give the ids of dead letters, or --all, but not both.")
    # Listed before any is retried: one that fails again must not be retried in a circle.
    return ids or [letter.id for letter in memory.dead_letters(tenant=tenant)]


def _each(act: Callable[[str], object], ids: list[str], may_be_gone: bool) -> list[str]:
    from stillroom import NotFound

    done = []
    for letter_id in ids:
        try:
            act(letter_id)
            done.append(letter_id)
        except NotFound:
            if not may_be_gone:
                before = f" The {count(len(done), 'id')} before it went through." if done else ""
                raise StillroomError(
                    f"There is no dead letter {letter_id}.{before} See `stillroom dead list`."
                ) from None
    return done
