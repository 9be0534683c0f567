from typing import TYPE_CHECKING, Annotated

import typer

from stillroom_cli.common import first, show, show_list, table, whose
from stillroom_cli.options import Limit, listing_group
from stillroom_cli.shared_options import OwnerClient

if TYPE_CHECKING:
    from stillroom.model.withholdings import Forgetting

app = listing_group("See what users asked in their chats to have forgotten, and undo a forgetting.")


@app.command("list")
def list_forgettings(memory: OwnerClient, limit: Limit = 100) -> None:
    """List a user's forgettings, newest first."""
    found = first(memory.forgettings(), limit)
    rows = [
        [one.id, f"{one.created_at:%Y-%m-%d}", " ".join(s.quote for s in one.request) or "(erased)", _withheld(one)]
        for one in found
    ]
    nothing = f"{whose(memory)} has not asked to have anything forgotten."
    show_list("forgettings", found, table(["ID", "DATE", "REQUEST", "WITHHELD"], rows), nothing)


@app.command()
def undo(
    memory: OwnerClient, forgetting_id: Annotated[str, typer.Argument(help="An id from `stillroom forgettings list`.")]
) -> None:
    """Undo a request to forget, so that its memories come back."""
    undone = memory.undo_forgetting(forgetting_id)
    show(undone, "Undone. What it withheld can be recalled again.")


def _withheld(one: "Forgetting") -> str:
    if one.undone:
        return "(undone)"
    return (
        "(everything before it)" if one.everything else " … ".join(s.quote for s in one.withheld) or "(nothing found)"
    )
