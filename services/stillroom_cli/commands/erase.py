from typing import TYPE_CHECKING, Annotated

import typer

from stillroom_cli.common import Yes, confirm, count, one_line, remark, show, whose
from stillroom_cli.options import Project, project_named
from stillroom_cli.shared_options import Client, Commands, OwnerClient

if TYPE_CHECKING:
    from stillroom.model.api import Erased

app = Commands(help="Erase something with all that derives from it. It cannot be undone.", no_args_is_help=True)


@app.command("user")
def erase_user(memory: Client, user_id: Annotated[str, typer.Argument(help="The user.")], yes: Yes = False) -> None:
    """Erase a user's sessions, messages and memories."""
    confirm(f"Erase everything of the user {user_id}?", yes)
    _report(memory.erase_user(user_id))


@app.command("session")
def erase_session(
    memory: OwnerClient, session_id: Annotated[str, typer.Argument(help="The session.")], yes: Yes = False
) -> None:
    """Erase a session, its messages and their memories."""
    confirm(f"Erase the session {session_id} of {memory.user_id}?", yes)
    _report(memory.erase_session(session_id))


@app.command("message")
def erase_message(
    memory: OwnerClient,
    message_id: Annotated[str, typer.Argument(help="An id from `stillroom sessions SESSION`.")],
    session: Annotated[str, typer.Option("--session", "-s", help="Its session.")],
    yes: Yes = False,
) -> None:
    """Erase a message and its memories."""
    confirm(f"Erase the message {message_id} from the session {session} of {memory.user_id}?", yes)
    _report(memory.erase_message(message_id, session_id=session))


@app.command("memory")
def erase_memory(
    memory: OwnerClient,
    memory_id: Annotated[str, typer.Argument(help="An id from `stillroom memories`.")],
    episodes: Annotated[bool, typer.Option(help="Also remove a fact's words from the episodes.")] = True,
    yes: Yes = False,
) -> None:
    """Erase a memory. The message that it came from stays in its session."""
    from stillroom.model.api import Erased

    if not yes:
        confirm(f'Erase "{one_line(memory.get(memory_id).text, 120)}"?', yes)
    gone = memory.forget(memory_id, episodes=episodes)
    text = f"Erased the memory {memory_id}." if gone else f"The memory {memory_id} was gone already."
    show(Erased(memories=1 if gone else 0), text)


@app.command("document")
def erase_document(
    memory: OwnerClient,
    name: Annotated[str, typer.Argument(help="The name that `stillroom add --file` gave it.")],
    project: Project = None,
    yes: Yes = False,
) -> None:
    """Erase every passage of a document."""
    from stillroom.model.api import Erased
    from stillroom_cli.documents import document_name

    confirm(f"Erase the document {name} of {whose(memory)}?", yes)
    removed = (memory.remove_document(one, project=project_named(project)) for one in (name, document_name(name)))
    _report(Erased(memories=next((one.removed for one in removed if one.removed), 0)))


@app.command("space")
def erase_space(memory: Client, space: Annotated[str, typer.Argument(help="The space.")], yes: Yes = False) -> None:
    """Erase all that is in a space, whoever said it."""
    confirm(f"Erase everything in the space {space}?", yes)
    _report(memory.erase_space(space))


@app.command("tenant")
def erase_tenant(memory: Client, tenant: Annotated[str, typer.Argument(help="The tenant.")], yes: Yes = False) -> None:
    """Erase every user of a tenant."""
    confirm(f"Erase everything of every user in the tenant {tenant}?", yes)
    _report(memory.erase_tenant(tenant))


def _report(erased: "Erased") -> None:
    text = f"Erased {count(erased.messages, 'message')} and {count(erased.memories, 'memory', 'memories')}."
    show(erased, text)
    if not (erased.messages or erased.memories):
        remark("If you expected more, check the ids, and that the key belongs to their tenant.")
