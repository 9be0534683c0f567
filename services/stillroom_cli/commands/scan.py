import typer

from stillroom_cli.common import Format, Key, Url, User, connect, note, show, user_or_login
from stillroom_cli.harvesting import Paths, added, as_json, run_once, tell_problems, transcripts_table

app = typer.Typer()


@app.command()
def scan(paths: Paths = None, user: User = None, url: Url = None, key: Key = None, format: Format = "text") -> None:
    """List the transcripts that are new or have grown. It sends no text and changes nothing.

    With no stack running, all of them count as new. Exits 1 if a file is unknown or broken.
    """
    from stillroom_harvest.ledger import Ledger
    from stillroom_harvest.report import Options
    from stillroom_harvest.settings import HarvestSettings

    settings = HarvestSettings.load()
    options = Options(user_or_login(user), True, dry_run=True, unpack_limit=settings.harvest_max_unpacked_mb << 20)
    with connect(url, key) as memory:
        report = run_once(Ledger(memory, settings.harvest_patience_seconds), paths or [], options)
    show(format, as_json(report), transcripts_table(report))
    if format == "text":
        note(f"{added(report.run)}; `stillroom harvest` brings them in." if report.run.messages else "Nothing is new.")
    raise typer.Exit(tell_problems(report))
