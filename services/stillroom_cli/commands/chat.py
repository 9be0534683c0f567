from typing import Annotated, Literal

import typer

from stillroom_cli.common import Format, Key, Url, User, connect_as
from stillroom_cli.options import Agent, Project, project_named

app = typer.Typer()


@app.command()
def chat(
    provider: Annotated[
        Literal["offline", "openai", "anthropic", "ollama"],
        typer.Option(help="Who answers. `offline` needs no model: it quotes memories."),
    ] = "offline",
    model: Annotated[str | None, typer.Option(help="The provider's model.")] = None,
    user: User = None,
    session: Annotated[str | None, typer.Option("--session", "-s", help="Go on with this session.")] = None,
    max_tokens: Annotated[int, typer.Option(min=0, help="The budget of each context.")] = 1500,
    project: Project = None,
    agent: Agent = None,
    url: Url = None,
    key: Key = None,
    format: Format = "text",
) -> None:
    """Talk to a model that remembers, and see the route, the memories and the tokens of each turn.

    Type /new for a fresh session, and /quit or Ctrl-D to leave. With --format json each turn is one line of JSON.
    """
    from stillroom_cli.conversation import Conversation, talk

    with connect_as(user, url, key) as memory:
        talk(Conversation(memory, session, max_tokens, project_named(project), agent), provider, model, format)
