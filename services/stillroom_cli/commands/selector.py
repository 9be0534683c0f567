"""`stillroom selector`: fit the model that chooses a context's memories."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillroom.errors import StillroomError
from stillroom_cli.common import Format, note, show, table

if TYPE_CHECKING:
    from stillroom.context.selector import Selector

app = typer.Typer()


@app.command("selector")
def fit_selector(
    files: Annotated[list[Path], typer.Argument(help="Labelled conversations as JSON Lines, plain or gzipped.")],
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Where to write the fitted selector.")] = None,
    skip: Annotated[list[str] | None, typer.Option(help="A category of questions to leave out. Repeatable.")] = None,
    cache: Annotated[Path | None, typer.Option(help="A file that keeps embeddings for the next run.")] = None,
    format: Format = "text",
) -> None:
    """Fit the selector to these files and the training scenes, and score its contexts on conversations left out.

    It needs no running system.
    """
    import asyncio

    from stillroom.model.labelled import read_conversations
    from stillroom.providers.tokens import TokenCounter
    from stillroom_cli.evaluation.judging import means_of
    from stillroom_cli.fitting import selecting
    from stillroom_cli.fitting.remembering import remembering

    if out and (out.is_dir() or not out.parent.is_dir()):
        raise StillroomError(f"The selector cannot be written to {out}. Name a file in a folder that exists.")
    labelled = [(file.name, read_conversations(file.read_bytes(), str(file))) for file in files]

    async def fit() -> tuple["Selector", dict[str, dict[str, float | None]]]:
        async with remembering(cache) as memory:
            cases = await selecting.cases_by_source(labelled, set(skip or ()), memory, note)
        note("Fitting")
        heads, counter = memory.classifier.heads, TokenCounter.load()
        sources = {name: found for name in cases if (found := selecting.lessons_of(cases[name], heads))}
        by_fold = [selecting.fitted(sources, left_out=fold) for fold in range(selecting.FOLDS)]
        scores = {name: means_of(selecting.verdicts(sources[name], by_fold, heads, counter)) for name in sources}
        return selecting.fitted(sources), scores

    selector, scores = asyncio.run(fit())
    if out:
        out.write_bytes(selector.dumps())
    rows = [[name, *means.values()] for name, means in scores.items()]
    show(format, {"left_out": scores}, table(["LEFT OUT OF THE FIT", "FOUND", "MISLEADING", "TOKENS"], rows))
