"""How the demo looks."""

import json
import time
from collections.abc import Sequence
from typing import Any

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from stillroom import Context, Memory, Turn
from stillroom_local.demo.script import MAX_TOKENS, USER, DemoQuestion

_WIDEST = 110


class Screen:
    """Shows each step as it happens or, for programs, one JSON document at the end."""

    def __init__(self, as_json: bool) -> None:
        self._console = Console(quiet=as_json, markup=False, highlight=False, emoji=False)
        self._console.width = min(self._console.width, _WIDEST)
        self._as_json = as_json
        self._report: dict[str, Any] = {"memories": [], "questions": []}
        self._steps = 0
        self._step_began = time.monotonic()

    def step(self, title: str) -> None:
        self._pause(0.8)
        self._steps += 1
        self._step_began = time.monotonic()
        self._console.print(Text.assemble("\n", (f"{self._steps}. ", "bold cyan"), (title, "bold")))

    def remark(self, text: str) -> None:
        self._show(Text(text, "dim"))

    def stack(self, stack: dict[str, Any]) -> None:
        seconds = time.monotonic() - self._step_began
        self._show(Text(f"Ready at {stack['gateway']} after {seconds:.1f} s"))
        self.remark(", ".join(stack["pids"]))

    def chat(self, turns: Sequence[tuple[str, str]]) -> None:
        for role, content in turns:
            line = Table.grid(padding=(0, 1))
            line.add_column(width=9, style="green" if role == "user" else "blue")
            line.add_row(USER if role == "user" else role, content)
            self._show(line)
            self._pause(0.25)

    def kept(self, turns: Sequence[Turn], memories: Sequence[Memory]) -> None:
        self._report["memories"] = [memory.model_dump(mode="json") for memory in memories]
        table = Table("Message", "Remembered as", box=None, pad_edge=False, header_style="underline", expand=True)
        for column in table.columns:
            column.ratio = 1
        for turn in turns:
            own = [m for m in memories if any(source.message_id == turn.id for source in m.sources)]
            table.add_row(Text(str(turn.content), "" if own else "dim"), _outcome(own))
        self._show(table)
        self._pause(2)

    def context(self, question: DemoQuestion, context: Context, recalled: bool) -> None:
        self._report["questions"].append(
            {"question": question.text, "recalled": recalled, "context": context.model_dump(mode="json")}
        )
        self._console.print()
        self._show(Text(question.text, "bold green"))
        self._show(Panel(Text(context.prompt) if context.prompt else Text("(empty)", "dim"), border_style="dim"))
        self._show(Text.assemble("route ", (context.route, "cyan"), f", {context.tokens} of {MAX_TOKENS} tokens"))
        self.remark(f"reason: {context.reason}")
        if question.expect:
            verdict, style = ("recalled", "green") if recalled else ("NOT recalled", "bold red")
            self._show(Text(f"{verdict}: {question.expect}", style))
        self._pause(1.2)

    def finish(self, missed: Sequence[str], gateway: str | None) -> None:
        if self._as_json:
            print(json.dumps(self._report | {"recalled": not missed, "gateway": gateway}), flush=True)
        if missed:
            return
        self._console.print("\nEvery answer was recalled, in a new session and after a restart.", style="bold green")
        if gateway:
            lines = [
                f"The dashboard is at {gateway}/ with the user {USER}. Or, in another terminal:",
                f'  stillroom search "where do I live" --user {USER} --url {gateway}',
                "Ctrl-C stops the stack and deletes its data.",
            ]
        else:
            lines = ["`stillroom demo --keep` leaves this running, with a dashboard. `stillroom up` runs your own."]
        self._console.print("\n".join(lines), soft_wrap=True)

    def _show(self, what: RenderableType) -> None:
        self._console.print(Padding(what, (0, 0, 0, 3), expand=False))

    def _pause(self, seconds: float) -> None:
        """Time to read, where somebody is watching."""
        if self._console.is_terminal and not self._as_json:
            time.sleep(seconds)


def _outcome(memories: Sequence[Memory]) -> Text:
    lines = []
    for fact in (memory for memory in memories if memory.kind == "fact"):
        if fact.status == "active":
            lines.append(Text.assemble((f"{fact.type} fact: ", "cyan"), fact.text))
        else:
            lines.append(Text.assemble((f"{fact.status} fact: ", "yellow"), (fact.text, "strike")))
    if lines:
        return Text("\n").join(lines)
    return Text("no fact; the passage stays searchable", "blue") if memories else Text("dropped", "dim")
