"""`stillroom up`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from stillroom_cli.common import note, print_json, say, wants_json
from stillroom_cli.shared_options import Commands

app = Commands()


@app.command()
def up(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="The gateway's port; 0 for any. Default: 8420.")
    ] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The data folder. Default: ~/.local/share/stillroom.")
    ] = None,
    scale: Annotated[str, typer.Option(help="Replicas of services, such as extraction=2,gateway=2.")] = "",
) -> None:
    """Run the whole stack on this machine, in the foreground, until Ctrl-C.

    The first run downloads Redis, MongoDB and the models. Set STILLROOM_REDIS_URL, STILLROOM_MONGO_URL or
    STILLROOM_QDRANT_URL to use a server of your own.
    """
    from stillroom_local import supervisor
    from stillroom_local.services import parse_scale
    from stillroom_local.settings import LocalSettings

    folder = (data or LocalSettings.load().data_dir).expanduser().absolute()

    def tell(text: str) -> None:
        with suppress(OSError):  # Nobody reading the output any more is no reason to stop the stack.
            note(text)

    def on_ready(stack: dict[str, Any]) -> None:
        with suppress(OSError):
            if wants_json():
                print_json(stack, indent=None)
            else:
                say(_welcome(stack, folder))

    replicas = parse_scale(scale)
    tell("Starting Stillroom...")
    supervisor.up(folder, port, replicas, tell, on_ready)
    tell("Stopped.")


def _welcome(stack: dict[str, Any], folder: Path) -> str:
    rows = {
        "Dashboard": f"{stack['gateway']}/",
        "API docs": f"{stack['gateway']}/docs",
        "Bus": stack["redis"],
        "Data, logs": folder,
    }
    lines = [f"  {name:<12}{value}" for name, value in rows.items()]
    return "\n".join([f"Stillroom is ready at {stack['gateway']}", *lines, "Ctrl-C stops it."])
