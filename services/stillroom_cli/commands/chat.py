from typing import Annotated, Literal

import typer

from stillroom_cli.options import Agent, Project, project_named
from stillroom_cli.shared_options import Commands, UserClient

app = Commands()


@app.command()
def chat(
    memory: UserClient,
    provider: Annotated[
        Literal["offline", "openai", "anthropic", "ollama"],
        typer.Option(help="Who answers. `offline` needs no model: it quotes memories."),
    ] = "offline",
    model: Annotated[str | None, typer.Option(help="The provider's model.")] = None,
    session: Annotated[str | None, typer.Option("--session", "-s", help="Go on with this session.")] = None,
    max_tokens: Annotated[int, typer.Option(min=0, help="The budget of each context.")] = 1500,
    project: Project = None,
    agent: Agent = None,
) -> None:
    """Talk to a model that remembers, and see the route, the memories and the tokens of each turn.

    Type /new for a fresh session, and /quit or Ctrl-D to leave. With --format json each turn is one line of JSON.
    """
    from stillroom_cli.conversation import TerminalChat, talk

    talk(TerminalChat(memory, session, max_tokens, project_named(project), agent), provider, model)
