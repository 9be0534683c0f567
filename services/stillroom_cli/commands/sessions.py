import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from stillroom_cli.common import first, one_line, safe, show_list, table, whose
from stillroom_cli.options import Limit
from stillroom_cli.shared_options import Commands, OwnerClient

if TYPE_CHECKING:
    from stillroom import Turn

app = Commands()


@app.command()
def sessions(
    memory: OwnerClient,
    session_id: Annotated[str | None, typer.Argument(help="Show this one's messages, oldest first.")] = None,
    limit: Limit = 100,
) -> None:
    """List a user's sessions, or show the messages of one."""
    if session_id is not None:
        turns = first(memory.messages(session_id), limit)
        show_list("messages", turns, "\n".join(map(_turn, turns)), "That session has no messages.")
        return
    found = first(memory.sessions(), limit)
    rows = [[session.session_id, session.updated_at, session.title] for session in found]
    text = table(["SESSION", "UPDATED", "TITLE"], rows)
    show_list("sessions", found, text, f"{whose(memory)} has no sessions.")


def _turn(turn: "Turn") -> str:
    from stillroom.model.messages import text_of

    when = "(undated)" if turn.undated else f"at {turn.created_at:%Y-%m-%d %H:%M}"
    heading = one_line(f"{turn.name or turn.role} {when} [{turn.id}]")
    return f"{heading}\n{textwrap.indent(safe(text_of(turn.content)) or '(no text)', '  ')}"
