from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

import typer

from stillroom.errors import StillroomError
from stillroom_cli.common import Space, User, count, show, user_or_login, whose
from stillroom_cli.shared_options import Client, Commands

app = Commands()

# No more than the client puts in one request, so that a refused line can be traced to its place in the file.
_PART_LINES = 1000
_PART_BYTES = 4 << 20


@app.command()
def load(
    memory: Client,
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="An export, or `-` for standard input.")],
    user: User = None,
    space: Space = None,
    source: Annotated[
        Literal["stillroom", "mem0"],
        typer.Option("--from", help="`mem0` reads what Mem0's `get_all` returns, as JSON."),
    ] = "stillroom",
) -> None:
    """Load the file that `stillroom export` wrote into --user or --space. Loading it twice doubles nothing.

    With `--from mem0`, each memory goes to the user that it names, and to --user only if it names none.
    """
    if source == "mem0":
        if space is not None:
            raise StillroomError("--from mem0 fills users' own memories. Leave --space out.")
        return _load_mem0(memory, file.read(), user)
    memory.user_id, memory.space = user_or_login(user) if space is None else user, space
    return _load_export(memory, file)


def _load_mem0(memory: Client, data: bytes, fallback_user: str | None) -> None:
    from stillroom.model.api import Imported
    from stillroom_cli.mem0 import lines_by_user

    users = lines_by_user(data, fallback_user)
    done = Imported(memories=sum(memory.import_user(lines, user_id=name).memories for name, lines in users.items()))
    imported = f"Imported {count(done.memories, 'memory', 'memories')} for {count(len(users), 'user')}."
    known = sum(map(len, users.values())) - done.memories
    show(done, f"{imported} {known:,} had been imported before." if known else imported)


def _load_export(memory: Client, file: Iterable[bytes]) -> None:
    from stillroom.model.api import Imported

    total: Counter[str] = Counter()
    sent = 0
    for part in _parts(file):
        if not sent and (first := b"".join(part).strip().partition(b"\n")[0]) and b'"record"' not in first:
            cause = "This is not a file as `stillroom export` writes it, with a record on each line in UTF-8."
            raise StillroomError(f"{cause} Nothing was imported. For a file from Mem0, add --from mem0.")
        try:
            space, user_id = memory.space, memory.user_id
            done = memory.import_user(part) if space is None else memory.import_space(part, space, user_id=user_id)
            total.update(done.model_dump())
        except StillroomError as error:
            if not sent:
                raise
            kept = "The lines before it were imported, and loading the file again doubles nothing."
            raise StillroomError(f"In the request that began at line {sent + 1:,}: {error} {kept}") from None
        sent += len(part)
    if not sent:  # as when the export at the other end of a pipe has failed
        raise StillroomError("The export is empty, so nothing was imported. Make it again with `stillroom export`.")
    done = Imported(**total)
    counts = f"{count(done.sessions, 'session')}, {count(done.messages, 'message')}"
    show(done, f"Imported {counts} and {count(done.memories, 'memory', 'memories')} for {whose(memory)}.")


def _parts(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    part: list[bytes] = []
    size = 0
    for line in lines:
        if part and (len(part) == _PART_LINES or size + len(line) >= _PART_BYTES):
            yield part
            part, size = [], 0
        part.append(line)
        size += len(line)
    if part:
        yield part
