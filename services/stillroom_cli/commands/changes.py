from typing import Annotated

import typer

from stillroom_cli.common import remark, show, table
from stillroom_cli.shared_options import Commands, OwnerClient

app = Commands()


@app.command()
def changes(
    memory: OwnerClient,
    cursor: Annotated[str | None, typer.Option(help="Go on from here, or from `now`. Default: the start.")] = None,
    everyone: Annotated[bool, typer.Option("--everyone", help="The whole tenant, not only --user.")] = False,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=1000, help="The most to show.")] = 100,
) -> None:
    """List the memories that were added, revised, ended and removed, oldest first."""
    page = memory.changes(cursor, everyone=everyone, limit=limit)
    rows = ([one.at, one.type, one.memory_id, one.user_id, one.space] for one in page.changes)
    show(page, table(["TIME", "CHANGE", "MEMORY", "USER", "SPACE"], rows))
    remark(f"{'There are more' if page.has_more else 'That is all for now'}. Go on with --cursor {page.next_cursor}")
