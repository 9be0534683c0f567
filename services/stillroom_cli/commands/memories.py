from typing import Annotated, Literal

import typer

from stillroom.errors import StillroomError
from stillroom_cli.common import first, show, show_list, whose
from stillroom_cli.options import (
    After,
    Agent,
    Before,
    Filter,
    KindOption,
    Limit,
    Metadata,
    Project,
    metadata_of,
    project_named,
)
from stillroom_cli.shared_options import Commands, OwnerClient
from stillroom_cli.views import memory_sheet, memory_table

app = Commands()


@app.command()
def memories(
    memory: OwnerClient,
    memory_id: Annotated[str | None, typer.Argument(help="Show this one, with its quotes and history.")] = None,
    kind: KindOption = None,
    type: Annotated[str | None, typer.Option(help="Only this type.")] = None,
    status: Annotated[
        Literal["active", "staged", "superseded", "rejected", "all"], typer.Option(help="Only in this state.")
    ] = "active",
    session: Annotated[str | None, typer.Option("--session", "-s", help="Only from this session.")] = None,
    project: Project = None,
    agent: Agent = None,
    metadata: Metadata = None,
    filter: Filter = None,
    after: After = None,
    before: Before = None,
    limit: Limit = 100,
    edit: Annotated[str | None, typer.Option(metavar="TEXT", help="Give the memory this text.")] = None,
    share: Annotated[str | None, typer.Option(metavar="SPACE", help="Copy the memory into this space.")] = None,
) -> None:
    """List a user's memories, newest first, or show or edit one. `stillroom erase memory` deletes one."""
    if edit is not None and memory_id is None:
        raise StillroomError("--edit needs a memory. Write `stillroom memories ID --edit TEXT`.")
    if share is not None:
        if memory_id is None or edit is not None:
            raise StillroomError("--share takes a memory and no --edit. Write `stillroom memories ID --share SPACE`.")
        copy = memory.share(memory_id, share)
        show(copy, memory_sheet(copy))
        return
    if memory_id is not None:
        one = memory.get(memory_id) if edit is None else memory.edit(memory_id, text=edit)
        show(one, memory_sheet(one))
        return
    everything = memory.memories(
        kind=kind,
        type=type,
        status=status,
        session_id=session,
        project=project_named(project),
        agent_id=agent,
        metadata=metadata_of(metadata),
        filter=metadata_of(filter, "--filter"),
        after=after,
        before=before,
        order="newest",
    )
    found = first(everything, limit)
    show_list("memories", found, memory_table(found), f"No memories of {whose(memory)} to show.")
