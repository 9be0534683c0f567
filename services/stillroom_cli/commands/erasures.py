"""`stillroom erasures`."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillroom.errors import SetupError
from stillroom_cli.common import Yes, confirm, count, show
from stillroom_cli.options import Data
from stillroom_cli.shared_options import Commands

if TYPE_CHECKING:
    from stillroom.settings import Settings

app = Commands(help="Keep what was erased from coming back with a restored backup.", no_args_is_help=True)


@app.command()
def save(
    file: Annotated[Path, typer.Argument(help="Made or added to. It holds hashes and times, and no names or text.")],
    data: Data = None,
) -> None:
    """Note every erase of a tenant, space, user, session or message in a file, to keep apart from the backups."""
    import asyncio

    from stillroom.erasure import backups

    total = asyncio.run(backups.save(_settings(data, "redis"), file))
    show({"tombstones": total}, f"{file} holds {count(total, 'tombstone')}.")


@app.command()
def replay(
    file: Annotated[Path, typer.Argument(help="The newest file that `save` wrote.")],
    since: Annotated[str, typer.Option(metavar="TIME", help="When the backup began, as in 2026-03-01T02:00:00Z.")],
    yes: Yes = False,
    data: Data = None,
) -> None:
    """Repeat the erases that were made after a backup. Run it on the restored stack, before applications use it."""
    import asyncio

    from stillroom.erasure import backups

    moment, stones, settings = _moment(since), backups.read(file), _settings(data, "redis", "mongo", "qdrant")
    confirm(f"Repeat every erase that was made since {since}?", yes)
    erased = asyncio.run(backups.replay(settings, stones, moment))
    text = f"Erased {count(erased.messages, 'message')} and {count(erased.memories, 'memory', 'memories')} again."
    show(erased, text)


def _moment(text: str) -> datetime:
    with suppress(ValueError):
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment
    raise SetupError("--since needs a time with its zone, as in 2026-03-01T02:00:00Z.")


def _settings(data: Path | None, *needed: str) -> "Settings":
    from stillroom.settings import Settings
    from stillroom_cli.local_stack import addresses, data_folder

    found = addresses(data)
    if missing := [f"STILLROOM_{store.upper()}_URL" for store in needed if store not in found]:
        raise SetupError(f"No stack runs on {data_folder(data)}. Start it, use --data, or set {', '.join(missing)}.")
    return Settings.load().model_copy(update={f"{name}_url": url for name, url in found.items() if name != "gateway"})
