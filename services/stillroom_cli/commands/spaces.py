from typing import Annotated

import typer

from stillroom_cli.common import first, show_list, table
from stillroom_cli.options import Limit
from stillroom_cli.shared_options import Client, Commands

app = Commands()


@app.command()
def spaces(
    memory: Client,
    user: Annotated[str | None, typer.Option("--user", "-u", help="Only those in which this user spoke.")] = None,
    limit: Limit = 100,
) -> None:
    """List the spaces. `stillroom memories --space NAME` shows what is in one."""
    found = first(memory.spaces(user_id=user), limit)
    text = table(["SPACE", "UPDATED"], ([one.space, one.updated_at] for one in found))
    show_list("spaces", found, text, "There are no spaces. One comes to be when something is put in it.")
