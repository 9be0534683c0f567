"""Options and input that the commands about memories share."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperGroup

from stillroom.errors import StillroomError
from stillroom_cli.shared_options import Commands

Agent = Annotated[str | None, typer.Option("--agent", help="The agent that reads or writes.")]
AsOf = Annotated[str | None, typer.Option("--as-of", help="Answer as things stood at this ISO 8601 time.")]
Data = Annotated[
    Path | None, typer.Option("--data", metavar="DIR", help="The local stack's folder, if `up` was given one.")
]
After = Annotated[str | None, typer.Option("--after", help="Only what was said at this ISO 8601 time or later.")]
Before = Annotated[str | None, typer.Option("--before", help="Only what was said before this time.")]
Filter = Annotated[str | None, typer.Option("--filter", help='Conditions on metadata, as in {"rank": {"gte": 3}}.')]
Spaces = Annotated[list[str] | None, typer.Option("--spaces", "--space", help="Also read this space. May be repeated.")]
Types = Annotated[list[str] | None, typer.Option("--type", help="Only this type. May be repeated.")]
KindOption = Annotated[Literal["fact", "episode"] | None, typer.Option("--kind", help="Only this kind.")]
Limit = Annotated[int, typer.Option("--limit", "-n", min=0, help="The most to show; 0 for all.")]
Metadata = Annotated[str | None, typer.Option("--metadata", help="A JSON object.")]
Project = Annotated[
    str | None,
    typer.Option("--project", "-p", help="A project's name, or a path such as `.` for its repository's project."),
]


class _ListsByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        bare = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        return super().parse_args(ctx, ["list", *args] if bare else args)


def listing_group(help: str) -> Commands:
    """A group of subcommands in which `list` may be left out."""
    return Commands(cls=_ListsByDefault, help=f"{help} With no subcommand: list.")


def project_named(project: str | None) -> str | None:
    """A path stands for the project that a harvest gives the repository around it."""
    if project is None or not (project in (".", "..", "~") or project.startswith(("/", "./", "../", "~/"))):
        return project
    from stillroom_harvest.projects import project_of

    folder = Path(project).expanduser().resolve()
    if not folder.is_dir():
        raise StillroomError(f"--project {project} is not a folder. Give a repository's folder, or a project's name.")
    return project_of(str(folder))


def metadata_of(text: str | None, option: str = "--metadata") -> dict[str, Any] | None:
    if text is None:
        return None
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise StillroomError(f"""{option} is not a JSON object. Write it like '{{"topic": "travel"}}'.""")
    return value


def text_or_stdin(text: str) -> str:
    if text == "-":
        try:
            text = sys.stdin.buffer.read().decode("utf-8-sig").strip()
        except UnicodeDecodeError:
            raise StillroomError("Standard input is not UTF-8 text. Convert it first.") from None
    if not text.strip():
        raise StillroomError("The text is empty. Give some words, or `-` to read standard input.")
    return text
