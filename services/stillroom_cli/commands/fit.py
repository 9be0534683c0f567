"""`stillroom fit`: fit the ranker's weights to labelled conversations."""

from pathlib import Path
from typing import Annotated

import typer

from stillroom.errors import StillroomError
from stillroom_cli.common import note, remark, show, table
from stillroom_cli.shared_options import Commands

app = Commands()


@app.command("fit")
def fit_weights(
    files: Annotated[list[Path], typer.Argument(help="Labelled conversations as JSON Lines, plain or gzipped.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="Where to write the weights.")] = Path("weights.json"),
    skip: Annotated[list[str] | None, typer.Option(help="A category of questions to leave out. Repeatable.")] = None,
    folds: Annotated[int, typer.Option(min=2, max=100, help="The folds of the cross-validation.")] = 5,
    facts: Annotated[bool, typer.Option(help="Extract facts with the reader, as well as episodes.")] = True,
    cache: Annotated[Path | None, typer.Option(help="A file that keeps embeddings for the next run.")] = None,
) -> None:
    """Fit ranking weights, and report their recall on conversations that were left out.

    It needs no running system. Each file counts equally, whatever its size. Set STILLROOM_WEIGHTS to serve the result.
    """
    import asyncio

    from stillroom.learning.training.ranker import fit_files
    from stillroom.model.labelled import read_conversations
    from stillroom.recall.settings import RankingSettings
    from stillroom_extraction.choose import load_reader

    if out.is_dir() or not out.parent.is_dir():
        raise StillroomError(f"The weights cannot be written to {out}. Name a file in a folder that exists.")
    if out.resolve() in {file.resolve() for file in files}:
        raise StillroomError(f"{out} is one of the files to fit on. Give --out another name.")
    labelled = [(file.name, read_conversations(file.read_bytes(), str(file))) for file in files]
    served = RankingSettings.load().load_weights()
    weights, results = asyncio.run(
        fit_files(
            labelled,
            served,
            skipped=set(skip or ()),
            folds=folds,
            load_reader=load_reader if facts else None,
            cache=cache,
            progress=note,
        )
    )
    out.write_text(weights.dumps(), encoding="utf-8")
    rows = [
        [result.file, result.conversations, result.questions]
        + [None if recall is None else f"{recall:.3f}" for recall in (result.served, result.fitted, result.left_out)]
        for result in results
    ]
    text = "Recall@10\n" + table(["FILE", "CONVERSATIONS", "QUESTIONS", "SERVED NOW", "FITTED", "LEFT OUT"], rows)
    show({"out": str(out), "version": weights.version, "files": results}, text)
    remark(f"\nWeights {weights.version} are in {out}. To serve them, set STILLROOM_WEIGHTS={out.resolve()}.")
