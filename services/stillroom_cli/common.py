"""What commands share: options, the client, and printing that is safe for stored text.

To fail, raise a `StillroomError`: its text becomes one line on standard error.
"""

import getpass
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from datetime import date, datetime
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer

from stillroom.errors import StillroomError
from stillroom_cli.terminal import one_line as one_line
from stillroom_cli.terminal import safe as safe
from stillroom_cli.terminal import safe_json

if TYPE_CHECKING:
    from stillroom import Stillroom

T = TypeVar("T")

Url = Annotated[
    str | None, typer.Option("--url", help="The gateway. Default: STILLROOM_URL, else http://127.0.0.1:8420.")
]
Key = Annotated[str | None, typer.Option("--key", help="The API key. Default: STILLROOM_API_KEY.")]
Format = Annotated[Literal["text", "json"], typer.Option("--format", help="Text for people, JSON for programs.")]
User = Annotated[str | None, typer.Option("--user", "-u", help="Whose memory. Default: your login name.")]
Space = Annotated[str | None, typer.Option("--space", help="Work on this space, and not on a user's own memory.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]

output_format: ContextVar[str] = ContextVar("output_format", default="text")


def user_or_login(user: str | None) -> str:
    if user == "":  # an unset shell variable must not turn into somebody else's memory
        raise StillroomError("--user is empty. Name a user, or leave the option out.")
    try:
        return user or getpass.getuser()
    except (KeyError, OSError):
        raise StillroomError("This account has no login name. Pass --user.") from None


def connect(url: str | None = None, key: str | None = None) -> "Stillroom":
    from stillroom import Stillroom

    return Stillroom(url, key)


def connect_as(user: str | None, url: str | None, key: str | None) -> "Stillroom":
    """A client whose calls are about `--user`."""
    from stillroom import Stillroom

    return Stillroom(url, key, user_id=user_or_login(user))


def connect_in(user: str | None, space: str | None, url: str | None, key: str | None) -> "Stillroom":
    """A client whose calls are about `--space`, or with none about `--user`."""
    if space == "":
        raise StillroomError("--space is empty. Name a space, or leave the option out.")
    memory = connect_as(user, url, key)
    memory.space = space
    return memory


def whose(memory: "Stillroom") -> str:
    return f"the space {memory.space}" if memory.space else str(memory.user_id)


def say(text: object = "", end: str = "\n") -> None:
    """Print with no escapes, control characters or markup taking effect."""
    print(safe(text), end=end, flush=True)


def note(text: object) -> None:
    """A remark on standard error, which keeps it out of pipes."""
    print(safe(text), file=sys.stderr, flush=True)


def remark(text: object) -> None:
    """A note that only a person needs."""
    if not wants_json():
        note(text)


def wants_json() -> bool:
    return output_format.get() == "json"


def print_json(value: object, indent: int | None = 2) -> None:
    """Print plain values or pydantic models."""
    unicode = (sys.stdout.encoding or "").lower().startswith("utf")
    print(safe_json(json.dumps(value, indent=indent, ensure_ascii=not unicode, default=_plain)), flush=True)


def show(value: object, text: str) -> None:
    """Print the value as JSON, or the text."""
    if wants_json():
        print_json(value)
    elif text:
        say(text)


def show_list(name: str, items: Sequence[object], text: str, when_empty: str) -> None:
    show({name: items}, text)
    if not items:
        remark(when_empty)


def first(items: Iterator[T], limit: int) -> list[T]:
    """Up to `--limit` items, with a remark if there are more."""
    taken = list(islice(items, limit or None))
    if next(items, None) is not None:
        note(f"Only the first {limit:,} are shown. Pass --limit 0 for all.")
    return taken


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns, one line a row. With no rows it is empty."""
    from rich.cells import cell_len

    cells = [[_cell(value) for value in row] for row in rows]
    if not cells:
        return ""
    cells.insert(0, list(headings))
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    padded = ([cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)] for row in cells)
    return "\n".join("  ".join(row).rstrip() for row in padded)


def count(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def confirm(question: str, yes: bool) -> None:
    """Go on only with `--yes` or a typed yes."""
    if yes:
        return
    print(f"{one_line(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not answer.endswith("\n") or not sys.stdin.isatty():
        note("")
    if answer.strip().lower() not in ("y", "yes"):
        raise StillroomError("Nothing was changed. Answer yes, or pass --yes.")


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return value.astimezone().strftime("%Y-%m-%d %H:%M")
    return "-" if value is None else one_line(value)


def _plain(value: Any) -> object:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    return value.isoformat() if isinstance(value, date) else str(value)
