from typing import Annotated

import typer

from stillroom_cli.common import Format, Key, Url, connect, show_list, table
from stillroom_cli.harvesting import outcome

app = typer.Typer()


@app.command()
def history(
    user: Annotated[str | None, typer.Option("--user", "-u", help="Only this user's. Default: everyone's.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=1000, help="The most to show.")] = 20,
    url: Url = None,
    key: Key = None,
    format: Format = "text",
) -> None:
    """List past harvests, newest first."""
    from stillroom.model.harvest import RunList

    with connect(url, key) as memory:
        answer = memory.request("GET", "/v1/harvest/runs", params={"user_id": user, "limit": limit})
    runs = RunList.model_validate(answer).runs
    rows = []
    for run in runs:
        numbers = run.files, run.sessions, run.messages, run.remembered.facts, run.remembered.episodes
        rows.append([run.started_at, run.user_id, *(f"{number:,}" for number in numbers), outcome(run)])
    text = table(["STARTED", "USER", "FILES", "SESSIONS", "MESSAGES", "FACTS", "EPISODES", "OUTCOME"], rows)
    show_list(format, "runs", runs, text, "There has been no harvest yet. Start with `stillroom scan`.")
