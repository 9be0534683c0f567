from typing import Annotated

import typer

from stillroom_cli.common import remark, show
from stillroom_cli.options import (
    After,
    Agent,
    AsOf,
    Before,
    Filter,
    KindOption,
    Metadata,
    Project,
    Spaces,
    Types,
    metadata_of,
    project_named,
    text_or_stdin,
)
from stillroom_cli.shared_options import Commands, UserClient
from stillroom_cli.views import memory_table, warn_if_incomplete

app = Commands()


@app.command()
def search(
    memory: UserClient,
    query: Annotated[list[str], typer.Argument(help="What to look for, or `-` for standard input.")],
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=200, help="The most to show.")] = 10,
    kind: KindOption = None,
    types: Types = None,
    project: Project = None,
    agent: Agent = None,
    metadata: Metadata = None,
    as_of: AsOf = None,
    spaces: Spaces = None,
    filter: Filter = None,
    after: After = None,
    before: Before = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show why each ranks where it does.")] = False,
    rerank: Annotated[bool, typer.Option("--rerank", help="Reorder the best with a slower model.")] = False,
) -> None:
    """Find the memories that best match a query."""
    result = memory.search(
        text_or_stdin(" ".join(query)),
        limit=limit,
        kind=kind,
        types=types,
        metadata=metadata_of(metadata),
        agent_id=agent,
        project=project_named(project),
        as_of=as_of,
        spaces=spaces,
        filter=metadata_of(filter, "--filter"),
        after=after,
        before=before,
        explain=explain,
        rerank=rerank,
    )
    heading, *rows = memory_table(result.memories).split("\n")
    for position, found in enumerate(result.memories):
        shares = [pair for pair in (found.explanation or {}).items() if pair[0] != "bias"]  # the same for all
        if strongest := sorted(shares, key=lambda pair: -abs(pair[1]))[:5]:
            rows[position] += "\n       " + ", ".join(f"{name} {share:+.2f}" for name, share in strongest)
    show(result, "\n".join([heading, *rows]))
    warn_if_incomplete(result)
    if not result.memories and not result.degraded:
        remark(f"No memories of {memory.user_id} match.")
