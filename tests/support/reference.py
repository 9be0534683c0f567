"""Writes docs/commands.md and docs/settings.md from the code: `python -m tests.support.reference`."""

import inspect
import re
import typing
from pathlib import Path

from stillroom_cli.checks.environment import PREFIX, settings_classes
from stillroom_cli.main import GROUPS, load

DOCS = Path(__file__).parents[2] / "docs"
COMMAND = "python -m tests.support.reference"
_NOTICE = f"<!-- Generated from the code by `{COMMAND}`. Do not edit. -->"
_SHARED = ("--url", "--key", "--format")

_COMMANDS_HEAD = f"""# Commands

{_NOTICE}

Commands that talk to a gateway share these options, which the tables below leave out.

| Option | Meaning |
|---|---|
| `--url` | The gateway. Default: `STILLROOM_URL`, else `http://127.0.0.1:8420`. |
| `--key` | The API key. Default: `STILLROOM_API_KEY`, which unlike an option does not show in the list of processes. |
| `--format` | `text` (the default) or `json`. |

Results go to standard output and remarks to standard error. A failure is one line on standard error, with the exit
status 1, or 2 for wrong usage or settings."""

_SETTINGS_HEAD = f"""# Settings

{_NOTICE}

Settings are environment variables, or lines of a `.env` file in the working folder; a variable wins over the file.
An empty value counts as unset. A switch takes `on` or `off`.
`stillroom doctor` finds wrong values and misspelt names."""


def commands_page():
    blocks = [_COMMANDS_HEAD]
    for title, group in GROUPS.items():
        blocks.append(f"## {title}")
        for name in group:
            blocks += _command(f"stillroom {name}", load(name))
    return "\n\n".join(blocks) + "\n"


def settings_page():
    blocks, listed = [_SETTINGS_HEAD], set()
    for group in settings_classes():
        fields = {name: field for name, field in group.model_fields.items() if name not in listed}
        listed |= set(fields)
        title, _, rest = inspect.cleandoc(group.__doc__ or group.__name__).partition("\n")
        rows = [[f"`{PREFIX}{name.upper()}`", _default(field), _meaning(field)] for name, field in fields.items()]
        if rows:
            blocks += [f"## {title.rstrip('.')}", rest.strip(), _table(["Variable", "Default", "Meaning"], rows)]
    return "\n\n".join(filter(None, blocks)) + "\n"


PAGES = {"commands.md": commands_page, "settings.md": settings_page}


def _command(path, command):
    params = [param for param in command.params if not param.hidden]
    arguments = [param for param in params if param.param_type_name == "argument"]
    usage = " ".join([path, *(_argument(param) for param in arguments)])
    rows = [[f"`{_argument(param)}`", param.help or ""] for param in arguments]
    rows += [_option(param) for param in params if param not in arguments and param.opts[0] not in _SHARED]
    blocks = [f"### `{usage}`", inspect.cleandoc(command.help or "").replace("\b\n", "")]
    blocks += [_table(["Option", "Meaning"], rows)] if rows else []
    for name, inner in getattr(command, "commands", {}).items():
        blocks += [] if inner.hidden else _command(f"{path} {name}", inner)
    return [block for block in blocks if block]


def _argument(param):
    name = param.name.upper() + ("..." if param.nargs == -1 else "")
    return name if param.required else f"[{name}]"


def _option(param):
    names = ", ".join(f"`{name}`" for name in (*param.opts, *param.secondary_opts))
    choices = [f"`{choice}`" for choice in _choices(param.type_descriptor.annotation)]
    meaning = (param.help or "") + (f" One of {', '.join(choices)}." if choices else "")
    if param.required:
        meaning += " Required."
    elif param.default is True:
        meaning += " Default: on."
    elif isinstance(param.default, str | int | float) and param.default is not False and param.default != "":
        meaning += f" Default: `{param.default}`."
    return [names, meaning]


def _choices(annotation):
    if typing.get_origin(annotation) is typing.Literal:
        return list(typing.get_args(annotation))
    return [choice for inner in typing.get_args(annotation) for choice in _choices(inner)]


def _default(field):
    value = None if field.default_factory else field.default  # a factory's value would be this machine's
    if isinstance(value, bool):
        value = "on" if value else "off"
    if isinstance(value, list | tuple):
        value = ",".join(map(str, value))
    return "" if value in (None, "") else f"`{value}`"


def _meaning(field):
    choices = [f"`{choice}`" for choice in _choices(field.annotation)]
    unnamed = any(choice not in (field.description or "") for choice in choices)
    return (field.description or "") + (f" One of {', '.join(choices)}." if unnamed else "")


def _table(headings, rows):
    def line(cells):
        return "| " + " | ".join(re.sub(r"\s+", " ", cell).strip().replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(headings), "|" + "---|" * len(headings), *map(line, rows)])


if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write())
