import typer

from stillroom_cli.common import User, remark, show, user_or_login
from stillroom_cli.harvesting import Paths, added, as_json, run_once, tell_problems, transcripts_table
from stillroom_cli.shared_options import Client, Commands

app = Commands()


@app.command()
def scan(memory: Client, paths: Paths = None, user: User = None) -> None:
    """List the transcripts that are new or have grown. It sends no text and changes nothing.

    With no stack running, all of them count as new. Exits 1 if a file is unknown or broken.
    """
    from stillroom_harvest.ledger import Ledger
    from stillroom_harvest.report import Options
    from stillroom_harvest.settings import HarvestSettings

    settings = HarvestSettings.load()
    options = Options(user_or_login(user), True, dry_run=True, unpack_limit=settings.harvest_max_unpacked_mb << 20)
    report = run_once(Ledger(memory, settings.harvest_patience_seconds), paths or [], options)
    show(as_json(report), transcripts_table(report))
    remark(f"{added(report.run)}; `stillroom harvest` brings them in." if report.run.messages else "Nothing is new.")
    raise typer.Exit(tell_problems(report))
