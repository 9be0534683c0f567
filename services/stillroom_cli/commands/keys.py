from typing import Annotated, Literal

import typer

from stillroom_cli.common import note, show, show_list, table, wants_json
from stillroom_cli.options import listing_group
from stillroom_cli.shared_options import Client

app = listing_group("Create, list and revoke API keys. It takes an admin key, once there is one.")


@app.command()
def create(
    memory: Client,
    scope: Annotated[Literal["read", "write", "admin"], typer.Option(help="What it may do.")] = "write",
    tenant: Annotated[str | None, typer.Option(help="Its tenant. Default: that of your own key.")] = None,
    user: Annotated[str | None, typer.Option("--user", "-u", help="Let it reach this user only.")] = None,
    name: Annotated[str | None, typer.Option(help="A label, to know it by in the list.")] = None,
    read_space: Annotated[list[str] | None, typer.Option(help="With --user, a space to read. May be repeated.")] = None,
    write_space: Annotated[list[str] | None, typer.Option(help="The same for a space to write to.")] = None,
) -> None:
    """Make a key, and print it this once. The first key locks the gateway, so it must be an admin key."""
    made = memory.create_key(
        scope, tenant=tenant, user_id=user, name=name, read_spaces=read_space, write_spaces=write_space
    )
    show(made, made.key)  # alone on standard output, for KEY=$(stillroom keys create)
    if not wants_json():
        reach = f"the tenant {made.tenant}" + (f" and the user {made.user_id}" if made.user_id else "")
        note(f"This is the {made.scope} key {made.id}, for {reach}. It is not shown again.")
        note("Clients take it from STILLROOM_API_KEY.")


@app.command("list")
def list_keys(memory: Client) -> None:
    """List the keys, without their secrets."""
    keys = list(memory.keys())
    rows = [[k.id, k.tenant, k.scope, k.user_id, k.name, k.created_at, k.revoked_at] for k in keys]
    text = table(["ID", "TENANT", "SCOPE", "USER", "NAME", "CREATED", "REVOKED"], rows)
    show_list("keys", keys, text, "No keys are stored. `stillroom keys create --scope admin` makes the first.")


@app.command()
def revoke(memory: Client, key_id: Annotated[str, typer.Argument(help="An id from `stillroom keys list`.")]) -> None:
    """Stop a key from working, for good."""
    revoked = memory.revoke_key(key_id)
    show(revoked, f"Revoked the key {revoked.id}.")
