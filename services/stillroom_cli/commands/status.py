from typing import TYPE_CHECKING, Any

import typer

from stillroom_cli.common import count, one_line, show, table
from stillroom_cli.harvesting import added, outcome
from stillroom_cli.shared_options import Client, Commands

if TYPE_CHECKING:
    from stillroom.model.admin import StackStatus

app = Commands()


@app.command()
def status(memory: Client) -> None:
    """Show each part's health, each stream's backlog and oldest entry, and the last harvest. Exits 1 if unhealthy."""
    stack = memory.status()
    harvest = _last_harvest(memory)
    show(stack.model_dump(mode="json") | {"last_harvest": harvest}, _text(stack, harvest))
    raise typer.Exit(0 if stack.healthy else 1)


def _last_harvest(memory: Client) -> dict[str, Any] | None:
    from stillroom import APIError

    memory.retries = 0
    try:
        runs = memory.request("GET", "/v1/harvest/runs", params={"limit": 1})["runs"]
    except APIError as error:  # with MongoDB down, the rest is what the operator needs most
        return {"unknown": str(error)}
    return runs[0] if runs else None


def _text(stack: "StackStatus", harvest: dict[str, Any] | None) -> str:
    parts = [[part.name, "ok" if part.healthy else "DOWN", part.replicas, part.detail or ""] for part in stack.parts]
    streams = [[stream.stream, f"{stream.backlog:,}", _age(stream.oldest_seconds)] for stream in stack.streams]
    dead = f"{count(stack.dead_letters, 'dead letter')}" + ("; see `stillroom dead`." if stack.dead_letters else ".")
    blocks = [
        f"Stillroom {stack.version} is " + ("healthy." if stack.healthy else "NOT healthy; see `stillroom doctor`."),
        table(["PART", "HEALTH", "REPLICAS", ""], parts),
        table(["STREAM", "BACKLOG", "OLDEST"], streams),
        f"{dead}\nLast harvest: {one_line(_harvest(harvest))}",
    ]
    return "\n\n".join(filter(None, blocks))


def _harvest(run: dict[str, Any] | None) -> str:
    if run is None:
        return "none yet."
    if "unknown" in run:
        return f"unknown. {run['unknown']}"
    from stillroom.model.harvest import Run

    last = Run.model_validate(run)
    return f"{last.started_at.astimezone():%Y-%m-%d %H:%M}, {added(last)}; {outcome(last)}."


def _age(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
