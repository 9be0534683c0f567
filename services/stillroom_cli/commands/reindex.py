"""`stillroom reindex`."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillroom_cli.common import count, note, show
from stillroom_cli.shared_options import Commands

if TYPE_CHECKING:
    from stillroom.settings import Settings
    from stillroom_embedding.reindex import ReindexResult

app = Commands()

_LINE_SECONDS = 5


@app.command()
def reindex(
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The data folder. Default: ~/.local/share/stillroom.")
    ] = None,
) -> None:
    """Rebuild Qdrant from MongoDB, with the embedder that the settings name now.

    The old index serves until the new one is whole. If it is stopped, run it again and it goes on. It uses the stores
    that STILLROOM_*_URL name, else those of the stack that runs on the data folder, else starts that folder's stores.
    """
    import asyncio

    from stillroom_cli.local_stack import data_folder
    from stillroom_local.stores_only import durable_stores

    with durable_stores(data_folder(data)) as settings:
        done = asyncio.run(_run(settings))
    text = (
        f"The index now holds {count(done.memories, 'memory', 'memories')}, "
        f"by {done.embedder} with {done.dimension} dimensions.\n"
        "Start Stillroom with these settings. A service that still runs another embedder must be restarted."
    )
    show(asdict(done), text)


async def _run(settings: "Settings") -> "ReindexResult":
    from stillroom.providers.embedders import load_embedder
    from stillroom_embedding import reindex

    embedder = await load_embedder()
    try:
        with _bars() if sys.stderr.isatty() else _lines() as progress:
            return await reindex.reindex(settings, embedder, progress)
    finally:
        await embedder.close()


@contextmanager
def _bars() -> Iterator[Callable[[str, int, int], None]]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as bars:
        task = bars.add_task("Starting", total=None)

        def tell(stage: str, done: int, total: int) -> None:
            if done == 0:
                bars.reset(task, total=total, description=stage)
            bars.update(task, completed=done, total=total)

        yield tell


@contextmanager
def _lines() -> Iterator[Callable[[str, int, int], None]]:
    last = ("", 0.0)

    def tell(stage: str, done: int, total: int) -> None:
        nonlocal last
        if stage != last[0] or 0 < done == total or time.monotonic() > last[1] + _LINE_SECONDS:
            note(f"{stage}: {done:,} of {total:,}" if total else stage)
            last = (stage, time.monotonic())

    yield tell
