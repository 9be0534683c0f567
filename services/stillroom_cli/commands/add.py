from datetime import datetime
from itertools import islice
from typing import Annotated, Literal

import typer

from stillroom.errors import StillroomError
from stillroom_cli.common import show, wants_json
from stillroom_cli.options import Agent, Metadata, Project, metadata_of, project_named, text_or_stdin
from stillroom_cli.shared_options import Commands, UserClient
from stillroom_cli.views import memory_table

app = Commands()


@app.command()
def add(
    memory: UserClient,
    words: Annotated[list[str], typer.Argument(help="What was said, or `-` for standard input.")],
    session: Annotated[str, typer.Option("--session", "-s", help="The conversation that it belongs to.")] = "default",
    role: Annotated[Literal["user", "assistant"], typer.Option(help="Who said it.")] = "user",
    at: Annotated[str | None, typer.Option(help="When it was said, in ISO 8601. Default: now.")] = None,
    note: Annotated[bool, typer.Option("--note", help="Keep the text word for word as one memory.")] = False,
    note_key: Annotated[str | None, typer.Option(help="A name for the note. Using it again replaces it.")] = None,
    project: Project = None,
    agent: Agent = None,
    metadata: Metadata = None,
    wait: Annotated[bool, typer.Option(help="Wait until its memories are searchable.")] = True,
) -> None:
    """Publish a chat message and show the facts drawn from it, or with --note write a memory yourself."""
    text, project, tags = text_or_stdin(" ".join(words)), project_named(project), metadata_of(metadata)
    if note or note_key:
        if at:
            raise StillroomError("--at dates a message, not a note. Leave out one or the other.")
        written = memory.remember(text, key=note_key, project=project, agent_id=agent, metadata=tags)
        show(written, memory_table([written]))
        return
    # With this machine's zone, so that "yesterday" is the speaker's yesterday.
    message = {"role": role, "content": text, "created_at": at or datetime.now().astimezone(), "metadata": tags}
    sent = memory.add(message, session_id=session, project=project, agent_id=agent, wait="ready" if wait else None)
    if sent.status == "failed":
        raise StillroomError(f"The message was accepted, but failed: {sent.error}. See `stillroom dead list`.")
    if wait and sent.status != "ready":
        raise StillroomError(f"The message is {sent.status}, but not yet searchable. See `stillroom status`.")
    if not wait or wants_json():
        show(sent, f"Accepted, with the receipt {sent.receipt_id}.")
        return
    newest = memory.memories(kind="fact", status="all", order="newest", session_id=session)
    facts = [f for f in islice(newest, 200) if any(source.message_id in sent.message_ids for source in f.sources)]
    show(sent, "\n".join(["Stored.", *(f"  {f.type}: {f.text}{_state(f.status)}" for f in reversed(facts))]))


def _state(status: str) -> str:
    return "" if status == "active" else f" ({status})"
