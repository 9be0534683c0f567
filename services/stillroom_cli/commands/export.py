import os
import sys
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from stillroom.errors import StillroomError
from stillroom_cli.common import count, show, whose
from stillroom_cli.shared_options import Commands, OwnerClient
from stillroom_cli.terminal import safe_json

app = Commands()


@app.command()
def export(
    memory: OwnerClient,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="The file. Default: standard output.")
    ] = None,
) -> None:
    """Write all of a user's or a space's sessions, messages and memories as JSON Lines."""
    records = memory.export_space(memory.space) if memory.space else memory.export_user()
    if (head := next(records, None)) is None:  # a mistyped name must not replace a good export with nothing
        raise StillroomError(f"Nothing was written, since {whose(memory)} has no data. Check --user and --space.")
    lines = (safe_json(line).encode() for line in chain([head], records))
    if output is None or str(output) == "-":
        sys.stdout.buffer.writelines(lines)
        sys.stdout.buffer.flush()
        return
    if output.exists() and not output.is_file():  # a pipe or a device, which a rename would replace
        with output.open("wb") as file:
            file.writelines(lines)
        return
    # Private, and whole or absent: half an export must not pass for a backup, or replace one.
    partial, written = output.with_name(f"{output.name}.{os.getpid()}.partial"), 0
    try:
        with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            for line in lines:
                file.write(line)
                written += 1
            file.flush()
            os.fsync(file.fileno())
        partial.replace(output)
    except OSError as error:
        raise StillroomError(f"Cannot write {output}: {error.strerror}. Choose another with --output.") from None
    finally:
        with suppress(OSError):
            partial.unlink()
    show({"file": output, "lines": written}, f"Wrote {count(written, 'line')} to {output}.")
