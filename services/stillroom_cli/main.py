"""The `stillroom` command. Only the subcommand that is asked for is imported, which keeps `--help` quick."""

import os
import sys
from importlib import import_module
from typing import Any, NoReturn

import stillroom
from stillroom.errors import SetupError, StillroomError
from stillroom_cli.terminal import one_line

GROUPS = {
    "Run": {
        "up": "Run the whole stack on this machine.",
        "serve": "Run one service.",
        "demo": "See it work, on a stack of its own.",
    },
    "Use": {
        "add": "Publish a message, write a memory, or put in a document.",
        "search": "Find memories.",
        "context": "Print the block that a model would be given.",
        "profile": "Print what is known of a user or a space.",
        "ask": "Have an LLM answer a question from memory.",
        "memories": "List, show and edit memories.",
        "sessions": "List sessions, or show one.",
        "spaces": "List the spaces that users share.",
        "changes": "List what was added, revised, ended and removed.",
        "chat": "Talk to a model that remembers.",
        "mcp": "Serve one user's memory to an MCP client.",
        "review": "Approve or reject staged facts.",
        "forgettings": "List and undo what users asked to have forgotten.",
    },
    "Harvest": {
        "scan": "Look for past conversations on this machine.",
        "harvest": "Bring past conversations in.",
        "history": "Show what earlier harvests did.",
    },
    "Operate": {
        "status": "Show each part's health and the backlog.",
        "doctor": "Check settings and connections, and name the remedy.",
        "dead": "List, retry or discard entries that failed.",
        "keys": "Create, list and revoke API keys.",
        "policy": "Show or change what the tenant remembers.",
        "export": "Write all of a user's or a space's data as JSON Lines.",
        "import": "Load an export.",
        "erase": "Erase a user, space, session, message, memory, document or tenant.",
        "erasures": "Keep erased data from coming back with a restored backup.",
        "reindex": "Rebuild the vector index from MongoDB.",
        "reprocess": "Read stored messages again with the current extractor.",
    },
    "Tune": {
        "eval": "Measure recall on labelled conversations.",
        "fit": "Fit ranking weights.",
        "heads": "Refit the heads that read sentences, and score them.",
        "selector": "Refit the model that chooses a context's memories.",
        "learn": "Learn from feedback, and manage the versions.",
    },
}
COMMANDS = {name: summary for group in GROUPS.values() for name, summary in group.items()}


def overview() -> str:
    lines = ["Usage: stillroom COMMAND [OPTIONS]", "", "  Memory for LLM applications. Start with `stillroom up`."]
    for title, group in GROUPS.items():
        lines += ["", f"{title}:", *(f"  {name:<13}{summary}" for name, summary in group.items())]
    return "\n".join([*lines, "", "`stillroom COMMAND --help` tells more. `stillroom --version` gives the version."])


def load(name: str) -> Any:
    """The command, with plain help. Its type is private to typer."""
    from typer.main import get_command

    app = import_module(f"stillroom_cli.commands.{name}").app
    app.rich_markup_mode = None  # importing rich would take longer than all the rest of --help
    command = get_command(app)
    command.params = [param for param in command.params if not str(param.name).endswith("_completion")]
    return command


def run(arguments: list[str]) -> int:
    name, *rest = arguments or ["--help"]
    if name == "help" and rest:
        name, rest = rest[0], [*rest[1:], "--help"]
    if name in ("--help", "-h", "help"):
        print(overview())
        return 0
    if name == "--version":
        print(f"stillroom {stillroom.__version__}")
        return 0
    if name not in COMMANDS:
        _fail(_unknown(name), 2)

    import typer

    try:
        status = load(name).main(rest, f"stillroom {name}", standalone_mode=False, help_option_names=["--help", "-h"])
    except typer.Abort:
        _fail("Stopped.", 1)
    except typer.TyperException as error:
        message, context = error.format_message(), getattr(error, "ctx", None)
        if message.startswith("Usage:"):  # a group that was given no subcommand shows its help
            print(message, file=sys.stderr)
            return error.exit_code
        _fail(f"{message.rstrip('.')}. See `{context.command_path} --help`." if context else message, error.exit_code)
    return status if isinstance(status, int) else 0


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a memory in any script must not crash a terminal that is not UTF-8
            stream.reconfigure(errors="backslashreplace")
    try:
        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:  # the process's edge
        if os.environ.get("STILLROOM_LOG_LEVEL") == "debug":
            raise
        _fail(_explain(error), 2 if isinstance(error, SetupError) else 1)


def _explain(error: Exception) -> str:
    if isinstance(error, StillroomError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    from stillroom.logs import describe

    return f"Unexpected {describe(error)}. Run it again with STILLROOM_LOG_LEVEL=debug for the traceback."


def _unknown(name: str) -> str:
    from difflib import get_close_matches

    if name.startswith("-"):
        return f"Options such as {name.partition('=')[0]} go after the command. See `stillroom --help`."
    guess = "".join(f" Did you mean `{match}`?" for match in get_close_matches(name, COMMANDS, n=1))
    return f"There is no command `{name}`.{guess} See `stillroom --help`."


def _fail(message: str, status: int) -> NoReturn:
    print(f"stillroom: {one_line(message)}", file=sys.stderr)
    sys.exit(status)
