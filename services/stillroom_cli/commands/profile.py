from typing import Annotated

import typer

from stillroom_cli.common import note, remark, show, whose
from stillroom_cli.options import Agent, Project, project_named
from stillroom_cli.shared_options import Commands, OwnerClient

app = Commands()


@app.command()
def profile(
    memory: OwnerClient,
    max_tokens: Annotated[int, typer.Option(min=0, help="The budget.")] = 1500,
    project: Project = None,
    agent: Agent = None,
) -> None:
    """Print what is known of a user or a space at present, as a block for a prompt."""
    found = memory.profile(max_tokens=max_tokens, project=project_named(project), agent_id=agent)
    show(found, found.prompt)
    if found.degraded:
        note(f"This may be incomplete: {', '.join(found.degraded)} could not be reached.")
    elif not found.topics:
        remark(f"No facts are known of {whose(memory)}.")
