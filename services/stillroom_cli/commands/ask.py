from typing import Annotated

import typer

from stillroom_cli.common import show
from stillroom_cli.options import Agent, AsOf, Project, Spaces, project_named, text_or_stdin
from stillroom_cli.shared_options import Commands, UserClient
from stillroom_cli.views import memory_table

app = Commands()


@app.command()
def ask(
    memory: UserClient,
    question: Annotated[list[str], typer.Argument(help="The question, or `-` for standard input.")],
    spaces: Spaces = None,
    project: Project = None,
    agent: Agent = None,
    as_of: AsOf = None,
) -> None:
    """Have the gateway's LLM answer a question from memory, and show the memories that it cites."""
    asked = text_or_stdin(" ".join(question))
    found = memory.ask(asked, spaces=spaces, project=project_named(project), agent_id=agent, as_of=as_of)
    show(found, f"{found.answer}\n\n{memory_table(found.citations)}".strip())
