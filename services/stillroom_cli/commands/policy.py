import json
from typing import Annotated

import typer

from stillroom.errors import StillroomError
from stillroom_cli.common import print_json, remark
from stillroom_cli.shared_options import Client, Commands

app = Commands(help="Show or change the tenant's policy. It takes an admin key.", no_args_is_help=True)

Named = list[str] | None


@app.command("show")
def show_policy(memory: Client) -> None:
    """Print the policy as JSON."""
    print_json(memory.policy())


@app.command("set")
def set_policy(
    memory: Client,
    file: Annotated[
        typer.FileBinaryRead | None, typer.Option("--file", "-f", help="Start from this JSON, not the present policy.")
    ] = None,
    never: Annotated[Named, typer.Option(help="A topic that is never remembered, such as health.")] = None,
    guidance: Annotated[str | None, typer.Option(help="What the LLM extractor should look for.")] = None,
    types: Annotated[Named, typer.Option("--type", help="NAME=DESCRIPTION of a type for the LLM extractor.")] = None,
    fields: Annotated[Named, typer.Option("--field", help="NAME=DESCRIPTION of a profile field.")] = None,
) -> None:
    """Replace the parts of the policy that are given. Options may be repeated, and an empty value clears a list."""
    try:
        policy = dict(json.loads(file.read()) if file else memory.policy())
    except (ValueError, TypeError, RecursionError) as error:
        raise StillroomError(f"--file is not a JSON object: {error}. `stillroom policy show` prints one.") from None
    given = {"never_remember": never and list(filter(None, never)), "guidance": guidance}
    lists = {"types": types and _described(types), "profile_fields": fields and _described(fields)}
    changes = {name: value for name, value in {**given, **lists}.items() if value is not None}
    print_json(memory.set_policy(policy | changes))
    remark("It holds from now on. `stillroom reprocess --all` applies it to the stored messages too.")


def _described(given: list[str]) -> list[dict[str, str]]:
    return [dict(zip(("name", "description"), one.split("=", 1), strict=False)) for one in given if one]
