import json
import sys
from typing import Annotated

import typer

from stillroom.errors import StillroomError
from stillroom_cli.common import Key, Url, User, connect_as, count, note, show, wants_json
from stillroom_cli.options import (
    After,
    Agent,
    AsOf,
    Before,
    Filter,
    Metadata,
    Project,
    Spaces,
    Types,
    metadata_of,
    project_named,
    text_or_stdin,
)
from stillroom_cli.shared_options import Commands
from stillroom_cli.views import warn_if_incomplete

app = Commands()

_HOOK_SECONDS = 5.0
_HOOK_QUERY_CHARACTERS = 4000


@app.command()
def context(
    query: Annotated[list[str] | None, typer.Argument(help="Default: the session's last user message.")] = None,
    user: User = None,
    session: Annotated[str | None, typer.Option("--session", "-s", help="Include this session's turns.")] = None,
    max_tokens: Annotated[int, typer.Option(min=0, help="The budget.")] = 1500,
    project: Project = None,
    agent: Agent = None,
    as_of: AsOf = None,
    spaces: Spaces = None,
    types: Types = None,
    metadata: Metadata = None,
    filter: Filter = None,
    after: After = None,
    before: Before = None,
    hook: Annotated[
        bool,
        typer.Option(
            "--hook", help="As a coding agent's hook: take the query from the JSON on standard input, and never fail."
        ),
    ] = False,
    url: Url = None,
    key: Key = None,
) -> None:
    """Print the block that a model would be given. The route and the token count go to standard error."""
    asked = text_or_stdin(" ".join(query)) if query else _hook_prompt() if hook else None
    try:
        with connect_as(user, url, key) as memory:
            if hook:
                memory.timeout, memory.retries = _HOOK_SECONDS, 0
            found = memory.context(
                asked,
                session_id=session,
                max_tokens=max_tokens,
                project=project_named(project),
                agent_id=agent,
                as_of=as_of,
                spaces=spaces,
                types=types,
                metadata=metadata_of(metadata),
                filter=metadata_of(filter, "--filter"),
                after=after,
                before=before,
            )
    except StillroomError as error:
        if not hook:
            raise
        note(f"stillroom: {error}")  # a hook that fails can block the agent's prompt
        return
    show(found, found.prompt)
    warn_if_incomplete(found)
    if not wants_json() and not hook:
        used = count(len(found.memories), "memory", "memories")
        note(f"{used}, {count(found.tokens, 'token')}; route {found.route}: {found.reason}")


def _hook_prompt() -> str | None:
    try:
        event = None if sys.stdin.isatty() else json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
    except ValueError:
        return None
    prompt = event.get("prompt") if isinstance(event, dict) else None
    if not (isinstance(prompt, str) and prompt.strip()):
        return None
    return prompt[:_HOOK_QUERY_CHARACTERS].encode(errors="replace").decode()  # an agent may cut an emoji in half
