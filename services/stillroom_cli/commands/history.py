from typing import Annotated

import typer

from stillroom_cli.common import show_list, table
from stillroom_cli.harvesting import outcome
from stillroom_cli.shared_options import Client, Commands

app = Commands()


@app.command()
def history(
    memory: Client,
    user: Annotated[str | None, typer.Option("--user", "-u", help="Only this user's. Default: everyone's.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=1000, help="The most to show.")] = 20,
) -> None:
    """List past harvests, newest first."""
    from stillroom.model.harvest import RunList

    answer = memory.request("GET", "/v1/harvest/runs", params={"user_id": user, "limit": limit})
    runs = RunList.model_validate(answer).runs
    rows = []
    for run in runs:
        numbers = run.files, run.sessions, run.messages, run.remembered.facts, run.remembered.episodes
        rows.append([run.started_at, run.user_id, *(f"{number:,}" for number in numbers), outcome(run)])
    text = table(["STARTED", "USER", "FILES", "SESSIONS", "MESSAGES", "FACTS", "EPISODES", "OUTCOME"], rows)
    show_list("runs", runs, text, "There has been no harvest yet. Start with `stillroom scan`.")
