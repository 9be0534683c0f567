"""`stillroom demo`."""

from typing import Annotated

import typer

from stillroom_cli.common import wants_json
from stillroom_cli.shared_options import Commands

app = Commands()


@app.command()
def demo(
    keep: Annotated[bool, typer.Option("--keep", help="Leave it running, with its dashboard, until Ctrl-C.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The gateway's port; 0 for any.")] = 0,
) -> None:
    """Publish a short chat to a temporary stack, restart it, and show what a new session recalls.

    It uses none of your stores or keys, and exits with status 1 if the recall fails.
    """
    from stillroom_local.demo.run import run
    from stillroom_local.demo.screen import Screen

    run(Screen(as_json=wants_json()), port, keep)
