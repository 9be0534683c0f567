"""`stillroom eval`: measure recall, cost and latency on labelled conversations."""

from pathlib import Path
from typing import Annotated

import typer

from stillroom.errors import StillroomError
from stillroom_cli.common import Key, Url, note, show, wants_json
from stillroom_cli.shared_options import Commands

app = Commands()

SAMPLE = Path(__file__).parent.parent / "evaluation" / "sample.jsonl"


@app.command("eval")
def evaluate_file(
    file: Annotated[
        Path | None, typer.Argument(help="Labelled conversations as JSON Lines, plain or gzipped. Default: a sample.")
    ] = None,
    chart: Annotated[
        Path | None, typer.Option(help="Where to write the chart. Default: stillroom-eval.svg, with text output.")
    ] = None,
    top_k: Annotated[int, typer.Option(min=1, max=200, help="How many memories naive_retrieval takes.")] = 10,
    max_tokens: Annotated[int, typer.Option(min=0, max=2_000_000, help="The budget of hybrid_warmup.")] = 1500,
    url: Url = None,
    key: Key = None,
) -> None:
    """Compare full_context, naive_retrieval and hybrid_warmup on the running system.

    Each conversation is published as a new user, who is erased afterwards.
    """
    from stillroom.model.labelled import read_conversations
    from stillroom_cli.evaluation.chart import as_svg
    from stillroom_cli.evaluation.report import as_text
    from stillroom_cli.evaluation.run import evaluate
    from stillroom_cli.evaluation.strategies import EvaluationClient

    if chart and (chart.suffix.lower() != ".svg" or not chart.parent.is_dir()):
        raise StillroomError(f"The chart cannot be written to {chart}. Name an .svg file in a folder that exists.")
    conversations = read_conversations((file or SAMPLE).read_bytes(), str(file or SAMPLE))
    with EvaluationClient(url, key) as gateway:
        report = evaluate(gateway, file.name if file else "The built-in sample", conversations, top_k, max_tokens)
    show(report, as_text(report))
    if chart or not wants_json():
        chart = chart or Path("stillroom-eval.svg")
        chart.write_text(as_svg(report), encoding="utf-8")
        note(f"\nThe chart is in {chart}.")
