import os
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import typer

from stillroom.errors import StillroomError
from stillroom_cli import common
from stillroom_cli.common import show, wants_json
from stillroom_cli.documents import SUFFIXES, add_documents
from stillroom_cli.options import Agent, Metadata, Project, metadata_of, project_named, text_or_stdin
from stillroom_cli.shared_options import Commands, OwnerClient
from stillroom_cli.views import memory_table

app = Commands()


@app.command()
def add(
    memory: OwnerClient,
    words: Annotated[list[str] | None, typer.Argument(help="What was said, or `-` for standard input.")] = None,
    file: Annotated[
        list[Path] | None,
        typer.Option(
            "--file", "-f", exists=True, help="A Markdown or text document, or a folder of them. May be repeated."
        ),
    ] = None,
    session: Annotated[str, typer.Option("--session", "-s", help="The conversation that it belongs to.")] = "default",
    role: Annotated[Literal["user", "assistant"], typer.Option(help="Who said it.")] = "user",
    at: Annotated[str | None, typer.Option(help="When it was said, in ISO 8601. Default: now.")] = None,
    note: Annotated[bool, typer.Option("--note", help="Keep the text word for word as one memory.")] = False,
    note_key: Annotated[str | None, typer.Option(help="A name for the note. Using it again replaces it.")] = None,
    expires: Annotated[str | None, typer.Option(help="When the note stops being recalled, in ISO 8601.")] = None,
    project: Project = None,
    agent: Agent = None,
    metadata: Metadata = None,
    wait: Annotated[bool, typer.Option(help="Wait until its memories are searchable.")] = True,
) -> None:
    """Publish a chat message and show the facts drawn from it, write a --note, or put in a document with --file.

    A document is named by its path as you give it, and the same path again replaces it.
    """
    project, tags = project_named(project), metadata_of(metadata)
    if file:
        if words or note or note_key or at or expires:
            raise StillroomError("--file takes no words, --note, --at or --expires. Repeat --file for each file.")
        add_documents(memory, file, project, tags)
        return
    text = text_or_stdin(" ".join(words or ()))
    if words and len(words) == 1 and text.lower().endswith(SUFFIXES) and os.path.isfile(text):
        common.note(f"This stores the words {text!r}. To put that file in as a document, use --file.")
    if expires and not (note or note_key):
        raise StillroomError("Only a note can expire. Add --note.")
    if note or note_key:
        written = memory.remember(
            text, key=note_key, project=project, agent_id=agent, metadata=tags, created_at=at, expires_at=expires
        )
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
