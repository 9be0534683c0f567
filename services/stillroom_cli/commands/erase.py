from typing import TYPE_CHECKING, Annotated

import typer

from stillroom_cli.common import Format, Key, Url, User, Yes, confirm, connect, connect_as, count, note, one_line, show

if TYPE_CHECKING:
    from stillroom.model.api import Erased

app = typer.Typer(help="Erase something with all that derives from it. It cannot be undone.", no_args_is_help=True)


@app.command("user")
def erase_user(
    user_id: Annotated[str, typer.Argument(help="The user.")],
    yes: Yes = False,
    url: Url = None,
    key: Key = None,
    format: Format = "text",
) -> None:
    """Erase a user's sessions, messages and memories."""
    with connect(url, key) as memory:
        confirm(f"Erase everything of the user {user_id}?", yes)
        _report(format, memory.erase_user(user_id))


@app.command("session")
def erase_session(
    session_id: Annotated[str, typer.Argument(help="The session.")],
    user: User = None,
    yes: Yes = False,
    url: Url = None,
    key: Key = None,
    format: Format = "text",
) -> None:
    """Erase a session, its messages and their memories."""
    with connect_as(user, url, key) as memory:
        confirm(f"Erase the session {session_id} of {memory.user_id}?", yes)
        _report(format, memory.erase_session(session_id))


@app.command("message")
def erase_message(
    message_id: Annotated[str, typer.Argument(help="An id from `stillroom sessions SESSION`.")],
    session: Annotated[str, typer.Option("--session", "-s", help="Its session.")],
    user: User = None,
    yes: Yes = False,
    url: Url = None,
    key: Key = None,
    format: Format = "text",
) -> None:
    """Erase a message and its memories."""
    with connect_as(user, url, key) as memory:
        confirm(f"Erase the message {message_id} from the session {session} of {memory.user_id}?", yes)
        _report(format, memory.erase_message(message_id, session_id=session))


@app.command("memory")
def erase_memory(
    memory_id: Annotated[str, typer.Argument(help="An id from `stillroom memories`.")],
    episodes: Annotated[bool, typer.Option(help="Also take what a fact says out of episodes.")] = True,
    user: User = None,
    yes: Yes = False,
    url: Url = None,
    key: Key = None,
    format: Format = "text",
) -> None:
    """Erase a memory. The message that it came from stays in its session."""
    from stillroom.model.api import Erased

    with connect_as(user, url, key) as memory:
        if not yes:
            confirm(f'Erase "{one_line(memory.get(memory_id).text, 120)}"?', yes)
        gone = memory.forget(memory_id, episodes=episodes)
    text = f"Erased the memory {memory_id}." if gone else f"The memory {memory_id} was gone already."
    show(format, Erased(memories=1 if gone else 0), text)


@app.command("tenant")
def erase_tenant(
    tenant: Annotated[str, typer.Argument(help="The tenant.")],
    yes: Yes = False,
    url: Url = None,
    key: Key = None,
    format: Format = "text",
) -> None:
    """Erase every user of a tenant."""
    with connect(url, key) as memory:
        confirm(f"Erase everything of every user in the tenant {tenant}?", yes)
        _report(format, memory.erase_tenant(tenant))


def _report(format: str, erased: "Erased") -> None:
    text = f"Erased {count(erased.messages, 'message')} and {count(erased.memories, 'memory', 'memories')}."
    show(format, erased, text)
    if format == "text" and not (erased.messages or erased.memories):
        note("If you expected more, check the ids, and that the key belongs to their tenant.")
