import sys
from typing import Annotated, Literal

import typer

from stillroom.errors import StillroomError
from stillroom_cli.common import count, first, note, say, show, show_list, table
from stillroom_cli.options import Limit, listing_group
from stillroom_cli.shared_options import Client, OwnerClient
from stillroom_cli.views import memory_sheet

app = listing_group("Approve or reject the facts that STILLROOM_REVIEW=on has staged.")

Everyone = Annotated[bool, typer.Option("--everyone", help="Every user of the tenant, not only --user.")]
Ids = Annotated[list[str] | None, typer.Argument(help="Ids from `stillroom review list`.")]
All = Annotated[bool, typer.Option("--all", help="Every staged fact of --user.")]

_NOTHING = "No facts wait for review. New facts are staged only with STILLROOM_REVIEW=on."


@app.command("list")
def list_staged(memory: OwnerClient, everyone: Everyone = False, limit: Limit = 100) -> None:
    """List the staged facts."""
    facts = first(memory.staged(everyone=everyone), limit)
    rows = [
        [fact.id, fact.user_id, fact.type + f" in {fact.space}" * bool(fact.space), f"{fact.importance:.1f}", fact.text]
        for fact in facts
    ]
    show_list("memories", facts, table(["ID", "USER", "TYPE", "IMPORTANCE", "TEXT"], rows), _NOTHING)


@app.command()
def approve(memory: OwnerClient, ids: Ids = None, all: All = False) -> None:
    """Let staged facts be recalled, and supersede older ones."""
    done = [memory.approve(memory_id) for memory_id in _chosen(memory, ids, all)]
    show({"memories": done}, f"Approved {count(len(done), 'fact')}.")


@app.command()
def reject(memory: OwnerClient, ids: Ids = None, all: All = False) -> None:
    """Reject staged facts. They stay rejected if their messages are sent or read again."""
    done = [memory.reject(memory_id) for memory_id in _chosen(memory, ids, all)]
    show({"memories": done}, f"Rejected {count(len(done), 'fact')}.")


@app.command(has_format=False)
def ask(memory: OwnerClient, everyone: Everyone = False) -> None:
    """Go through the staged facts one by one, each with its quote."""
    from stillroom import Conflict, NotFound

    facts, decided = list(memory.staged(everyone=everyone)), 0
    for number, fact in enumerate(facts, 1):
        say(f"\n{number} of {len(facts)}, {fact.user_id}: {memory_sheet(fact)}")
        if (answer := _answer()) == "quit":
            break
        if answer != "skip":
            try:
                (memory.approve if answer == "approve" else memory.reject)(
                    fact.id, user_id=fact.user_id, space=fact.space, if_status="staged"
                )
                decided += 1
            except (NotFound, Conflict):
                note("That fact has changed meanwhile, and was left as it is.")
    say(f"\nDecided {decided} of {count(len(facts), 'fact')}." if facts else _NOTHING)


def _chosen(memory: Client, ids: list[str] | None, everything: bool) -> list[str]:
    if bool(ids) == everything:
        raise StillroomError("Give the ids of staged facts, or --all, but not both.")
    return ids or [fact.id for fact in memory.staged()]


def _answer() -> Literal["approve", "reject", "skip", "quit"]:
    while True:
        say("[a]pprove, [r]eject, [s]kip or [q]uit? ", end="")
        line = sys.stdin.readline()
        typed = line.strip().lower() if line else "quit"
        for answer in ("approve", "reject", "skip", "quit"):
            if typed and answer.startswith(typed):
                return answer
