"""`stillroom selector`: fit the model that chooses a context's memories."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillroom.errors import StillroomError
from stillroom_cli.common import note, show, table
from stillroom_cli.shared_options import Commands

if TYPE_CHECKING:
    from stillroom.context.selector import Selector

app = Commands()


@app.command("selector")
def fit_selector(
    files: Annotated[list[Path], typer.Argument(help="Labelled conversations as JSON Lines, plain or gzipped.")],
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Where to write the fitted selector.")] = None,
    skip: Annotated[list[str] | None, typer.Option(help="A category of questions to leave out. Repeatable.")] = None,
    prompts: Annotated[
        Path | None, typer.Option(help="Labelled conversations whose questions need no memory. Only those are read.")
    ] = None,
    cache: Annotated[Path | None, typer.Option(help="A file that keeps embeddings for the next run.")] = None,
) -> None:
    """Fit the selector to these files and its own training data, and score it on conversations left out.

    It needs no running system.
    """
    import asyncio

    from stillroom.learning.training import selector as selecting
    from stillroom.learning.training.remembering import remembering
    from stillroom.model.labelled import read_conversations
    from stillroom.providers.tokens import TokenCounter
    from stillroom_extraction.choose import load_reader

    if out and (out.is_dir() or not out.parent.is_dir()):
        raise StillroomError(f"The selector cannot be written to {out}. Name a file in a folder that exists.")
    labelled = [(file.name, read_conversations(file.read_bytes(), str(file))) for file in files]
    unrelated = read_conversations(prompts.read_bytes(), str(prompts)) if prompts else []
    tasks = [question.question for conversation in unrelated for question in conversation.questions]

    async def fit() -> tuple["Selector", dict[str, dict[str, float | None]]]:
        async with remembering(cache, load_reader) as memory:
            material = await selecting.material_of(labelled, tasks, set(skip or ()), memory, note)
        note("Fitting")
        return selecting.fit(material, memory.classifier.heads, TokenCounter.load())

    selector, scores = asyncio.run(fit())
    if out:
        out.write_bytes(selector.dumps())
    rows = [[name, *means.values()] for name, means in scores.items() if name != selecting.LIVES]
    links = ", ".join(f"{name} {share}" for name, share in scores[selecting.LIVES].items())
    contexts = table(["LEFT OUT OF THE FIT", "FOUND", "MISLEADING", "TOKENS"], rows)
    show({"left_out": scores}, f"{contexts}\nOn lives left out: {links}")
