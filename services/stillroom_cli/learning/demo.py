"""The router's whole cycle, against a running gateway. Only the agent and its users are simulated."""

import random
import signal
import tempfile
import time
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from stillroom import Stillroom
from stillroom.errors import StillroomError
from stillroom.learning.router.tasks import TaskSet
from stillroom.model.routing import Advice
from stillroom_cli.common import print_json, say, table, wants_json
from stillroom_cli.learning.reports import report_text
from stillroom_local.demo.run import default_settings
from stillroom_local.launch import launched

Labelled = tuple[str, str]
"""A task, and the right choice for it."""

_ASIDE = 6
"""The last wordings for each choice, which are never recorded."""
_USERS = ("ana", "ben", "chi", "dev", "eli", "fay")
_LEAST_GAIN = 0.10
_EXAMPLES_SHOWN = 5


def run_demo() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    tell: Callable[[str], None] = say if not wants_json() else lambda _: None
    tell("Starting a temporary stack.")
    with (
        tempfile.TemporaryDirectory(prefix="stillroom-demo-") as scratch,
        launched(Path(scratch) / "data", default_settings(), 0, Path(scratch)) as stack,
        Stillroom(stack["gateway"]) as memory,
    ):
        result = teach_router(memory, tell)
    if wants_json():
        print_json(result)
    if result["learned_accuracy"] - result["description_accuracy"] < _LEAST_GAIN or not result["rollback_restored"]:
        raise StillroomError("The router gained less than 10 points, or the rollback did not restore its advice.")


def teach_router(memory: Stillroom, tell: Callable[[str], None]) -> dict[str, Any]:
    cases = TaskSet.read(files("stillroom_cli.learning").joinpath("tasks.json").read_bytes(), "tasks.json")
    worked = [(task, key) for key, tasks in cases.tasks.items() for task in tasks[:-_ASIDE]]
    aside = [(task, key) for key, tasks in cases.tasks.items() for task in tasks[-_ASIDE:]]
    random.Random(0).shuffle(worked)

    tell(f"\n1. Declare {len(cases.skills)} skills and {len(cases.tools)} tools")
    memory.declare(skills=cases.skills, tools=cases.tools)
    tell("   " + ", ".join(each.name for each in (*cases.skills, *cases.tools)))

    tell(f"\n2. Route {len(aside)} tasks that are kept aside, by the descriptions alone")
    before = _advice(memory, aside)
    tell(f"   {before[0].policy_version}: {_accuracy(before, aside):.1%} right")

    tell(f"\n3. An agent follows the advice on {len(worked)} other tasks, for {len(_USERS)} users who correct it")
    corrected = sum(_work(memory, _USERS[at % len(_USERS)], *labelled) for at, labelled in enumerate(worked))
    tell(f"   {len(worked)} trajectories recorded, {corrected} with a correction")

    tell("\n4. Run the learning cycle\n")
    report = memory.learn()
    tell(report_text(report))

    tell("\n5. Route the tasks that were kept aside again")
    after = _advice(memory, aside)
    tell(f"   {after[0].policy_version}: {_accuracy(after, aside):.1%} right\n")
    changed = [
        [task, _key(old), _key(new), f"{new.confidence:.2f}", "yes" if _key(new) == right else "no"]
        for (task, right), old, new in zip(aside, before, after, strict=True)
        if _key(old) != _key(new)
    ]
    shown = changed[:: max(len(changed) // _EXAMPLES_SHOWN, 1)][:_EXAMPLES_SHOWN]
    tell(table(["TASK", "BEFORE", "AFTER", "CONFIDENCE", "RIGHT"], shown))

    tell(f"\n6. Roll back to {before[0].policy_version}")
    memory.rollback(before[0].policy_version)
    restored = _advice(memory, aside) == before
    tell("   The advice is exactly what it was." if restored else "   The advice differs from what it was.")
    return {
        "tasks": len(worked) + len(aside),
        "kept_aside": len(aside),
        "skills_and_tools": len(cases.skills) + len(cases.tools),
        "description_accuracy": round(_accuracy(before, aside), 4),
        "learned_accuracy": round(_accuracy(after, aside), 4),
        "promoted": report.promoted,
        "rollback_restored": restored,
        "report": report,
    }


def _work(memory: Stillroom, user: str, task: str, right: str) -> bool:
    """Returns whether the user had to correct the agent."""
    started = time.perf_counter()
    advised = _key(memory.route(task, user_id=user))
    decisions = [_decision(advised, ok=False)] * (advised != right) + [_decision(right, ok=True)]
    reward = {"latency_ms": 1000 * (time.perf_counter() - started), "corrections": len(decisions) - 1}
    memory.record_trajectory(task, decisions, "success", user_id=user, reward=reward)
    return advised != right


def _decision(key: str, *, ok: bool) -> dict[str, Any]:
    action, _, name = key.partition(":")
    return {"action": action, "name": name or None, "ok": ok}


def _advice(memory: Stillroom, tasks: Sequence[Labelled]) -> list[Advice]:
    return [memory.route(task, user_id="newcomer") for task, _ in tasks]


def _key(advice: Advice) -> str:
    return f"{advice.action}:{advice.name}" if advice.name else advice.action


def _accuracy(advice: Sequence[Advice], tasks: Sequence[Labelled]) -> float:
    return sum(_key(each) == right for each, (_, right) in zip(advice, tasks, strict=True)) / len(tasks)
