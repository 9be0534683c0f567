"""`stillroom heads`: fit the heads that read sentences and requests."""

from pathlib import Path
from typing import Annotated

import typer

from stillroom.errors import StillroomError
from stillroom_cli.common import show, table
from stillroom_cli.shared_options import Commands

app = Commands()


@app.command("heads")
def fit_heads(
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Where to write the fitted heads.")] = None,
) -> None:
    """Fit the heads to the training sentences, and report on the fifth of them that is kept aside.

    It needs no running system, and uses the embedder that the settings name.
    """
    import asyncio

    from stillroom.heads.fitting import Report
    from stillroom.heads.model import Heads
    from stillroom.providers.classifier import fit_to
    from stillroom.providers.embedders import load_embedder

    if out and (out.is_dir() or not out.parent.is_dir()):
        raise StillroomError(f"The heads cannot be written to {out}. Name a file in a folder that exists.")

    async def fitted() -> tuple[Heads, Report]:
        embedder = await load_embedder()
        try:
            return await fit_to(embedder)
        finally:
            await embedder.close()

    heads, report = asyncio.run(fitted())
    if out:
        out.write_bytes(heads.dumps())
    rows = [[name, f"{value:.3f}"] for name, value in report.items()]
    show({"embedder": heads.embedder, "aside": report}, table(["MEASURE", "KEPT ASIDE"], rows))
