from typing import Annotated

import typer

from stillroom_cli.common import Format, Key, Url, User, connect_as, count, show

app = typer.Typer()


@app.command()
def load(
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="An export, or `-` for standard input.")],
    user: User = None,
    url: Url = None,
    key: Key = None,
    format: Format = "text",
) -> None:
    """Load the file that `stillroom export` wrote into the memory of --user. Loading it twice doubles nothing."""
    with connect_as(user, url, key) as memory:
        done = memory.import_user(file)
    counts = f"{count(done.sessions, 'session')}, {count(done.messages, 'message')}"
    show(format, done, f"Imported {counts} and {count(done.memories, 'memory', 'memories')} for {memory.user_id}.")
