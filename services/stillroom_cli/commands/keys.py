from typing import Annotated, Literal

import typer

from stillroom_cli.common import Format, Key, Url, connect, note, show, show_list, table
from stillroom_cli.options import listing_group

app = listing_group("Create, list and revoke API keys. It takes an admin key, once there is one.")


@app.command()
def create(
    scope: Annotated[Literal["read", "write", "admin"], typer.Option(help="What it may do.")] = "write",
    tenant: Annotated[str | None, typer.Option(help="Its tenant. Default: that of your own key.")] = None,
    user: Annotated[str | None, typer.Option("--user", "-u", help="Let it reach this user only.")] = None,
    name: Annotated[str | None, typer.Option(help="A label, to know it by in the list.")] = None,
    url: Url = None,
    key: Key = None,
    format: Format = "text",
) -> None:
    """Make a key, and print it this once. The first key locks the gateway, so it must be an admin key."""
    with connect(url, key) as memory:
        made = memory.create_key(scope, tenant=tenant, user_id=user, name=name)
    show(format, made, made.key)  # alone on standard output, for KEY=$(stillroom keys create)
    if format == "text":
        reach = f"the tenant {made.tenant}" + (f" and the user {made.user_id}" if made.user_id else "")
        note(f"This is the {made.scope} key {made.id}, for {reach}. It is not shown again.")
        note("Clients take it from STILLROOM_API_KEY.")


@app.command("list")
def list_keys(url: Url = None, key: Key = None, format: Format = "text") -> None:
    """List the keys, without their secrets."""
    with connect(url, key) as memory:
        keys = list(memory.keys())
    rows = [[k.id, k.tenant, k.scope, k.user_id, k.name, k.created_at, k.revoked_at] for k in keys]
    text = table(["ID", "TENANT", "SCOPE", "USER", "NAME", "CREATED", "REVOKED"], rows)
    show_list(format, "keys", keys, text, "No keys are stored. `stillroom keys create --scope admin` makes the first.")


@app.command()
def revoke(
    key_id: Annotated[str, typer.Argument(help="An id from `stillroom keys list`.")],
    url: Url = None,
    key: Key = None,
    format: Format = "text",
) -> None:
    """Stop a key from working, for good."""
    with connect(url, key) as memory:
        revoked = memory.revoke_key(key_id)
    show(format, revoked, f"Revoked the key {revoked.id}.")
