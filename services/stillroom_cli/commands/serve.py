"""`stillroom serve`."""

from typing import Annotated, Literal

import typer

app = typer.Typer()


@app.command()
def serve(
    service: Annotated[
        Literal["gateway", "extraction", "embedding", "warmup", "learning"],
        typer.Argument(help="One of gateway, extraction, embedding, warmup and learning."),
    ],
    host: Annotated[str | None, typer.Option(help="The address to listen on. Default: STILLROOM_HOST.")] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="The port. Default: STILLROOM_PORT.")] = None,
) -> None:
    """Run one service against the stores that STILLROOM_REDIS_URL, _CACHE_URL, _MONGO_URL and _QDRANT_URL name."""
    from stillroom_local import services

    given = {"STILLROOM_HOST": host, "STILLROOM_PORT": port}
    services.serve(service, {name: str(value) for name, value in given.items() if value is not None})
