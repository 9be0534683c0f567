from typing import Annotated

import typer

from stillroom_cli.common import Key, Url, User, user_or_login
from stillroom_cli.options import Agent, Project, project_named

app = typer.Typer()


@app.command()
def mcp(
    user: User = None,
    project: Project = None,
    agent: Agent = None,
    spaces: Annotated[list[str] | None, typer.Option("--spaces", help="Also read this space. May be repeated.")] = None,
    space: Annotated[str | None, typer.Option(help="Have `remember` write to this space.")] = None,
    url: Url = None,
    key: Key = None,
) -> None:
    """Serve one user's memory to an MCP client over standard input and output."""
    import asyncio

    from stillroom import AsyncStillroom
    from stillroom.mcp_tools import Seat, build_server

    async def serve() -> None:
        async with AsyncStillroom(url, key, user_id=user_or_login(user)) as memory:
            seat = Seat(memory, project_named(project), agent, spaces or (), space)
            await build_server(lambda: seat).run_stdio_async()

    asyncio.run(serve())
