"""The training scenes: short model-written histories, each ending in a turn that needs some of what was said.

In `scenes/*.txt` a scene is `# KIND` and then one turn a line, as `u: text` or `a: text`. `--` starts a later session
and `==` the live one. `u*:` marks a turn that is needed, and `u~:` one that a later turn has made untrue.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from importlib.resources import files

from stillroom.grouping import grouped
from stillroom.learning.training.cases import ContextCase, request_of
from stillroom.learning.training.remembering import Remembering
from stillroom.model.labelled import Conversation
from stillroom.recall.corpus import Corpus
from stillroom.recall.item import Item

TODAY = datetime(2026, 6, 1, tzinfo=UTC)
OTHER = "other"
"""The id of every message of other chat."""

Pools = Sequence[Sequence[Sequence[Item]]]
"""For each source, its sessions."""

_OTHER_SESSIONS = (0, 1, 3, 6, 12, 12, 30)
_LONGEST_OTHER_SESSION = 40


def read_scenes() -> Iterator[Conversation]:
    for file in sorted(files("stillroom.learning.training").joinpath("scenes").iterdir(), key=lambda file: file.name):
        for number, text in enumerate(file.read_text(encoding="utf-8").strip().split("\n\n")):
            yield _scene(f"{file.name}-{number}", *text.strip().split("\n"))


def _scene(name: str, heading: str, *lines: str) -> Conversation:
    messages: list[dict[str, object]] = []
    marked: dict[str, list[str]] = {"*": [], "~": [], "": []}
    left = sum(line in ("--", "==") for line in lines)
    for at, line in enumerate(lines):
        if line in ("--", "=="):
            left -= 1
            continue
        speaker, _, content = line.partition(": ")
        when = TODAY - timedelta(days=left and 21 * left - 18) + timedelta(minutes=at)
        role = "user" if speaker[0] == "u" else "assistant"
        messages.append(
            {"id": f"{name}-{at}", "session_id": f"{name}/{left}", "role": role, "content": content, "created_at": when}
        )
        marked[speaker[1:]].append(f"{name}-{at}")
    question = {"question": messages[-1]["content"], "turn": messages[-1]["id"], "category": heading.lstrip("# ")}
    question |= {"evidence": marked["*"], "stale": [{"ids": [old], "ended_by": marked["*"]} for old in marked["~"]]}
    return Conversation.model_validate({"user_id": name, "messages": messages, "questions": [question]})


def lone_turn(name: str, text: str) -> Conversation:
    """A scene that is one turn, for which nothing is needed."""
    return _scene(name, "# general", f"u: {text}")


def unanswerable(scene: Conversation, own: Sequence[Item]) -> tuple[Conversation, list[Item]]:
    """The same live turns from a user who never said what they need. Otherwise the best match would always be right."""
    question = scene.questions[0].model_copy(update={"needed": [], "outdated": [], "category": "never said"})
    live = [item for item in own if item.record.session_id == scene.messages[-1].session_id]
    return scene.model_copy(update={"questions": [question]}), live


def sessions_in(items: Sequence[Item]) -> list[list[Item]]:
    """Those that can be set among a scene as other chat: short ones, between a user and an assistant."""
    sessions = grouped(items, lambda item: item.record.session_id).values()
    return [s for s in sessions if len(s) <= _LONGEST_OTHER_SESSION and not any(item.record.speaker for item in s)]


async def among_other_chat(
    scene: Conversation, own: Sequence[Item], pools: Pools, seed: int, memory: Remembering
) -> ContextCase:
    """The scene for a user with a random amount of other history."""
    chance, question, messages = random.Random(f"{scene.user_id} {seed}"), scene.questions[0], scene.stored()
    # What is needed is not always recent. Only "where were we" must be about the last session.
    items = with_other_chat(own, pools, chance, 4 if question.category == "resume" or chance.random() < 0.5 else 0.1)
    live = [message for message in messages if message.session_id == messages[-1].session_id]
    return ContextCase(items, await request_of(question.question, live, Corpus(items), TODAY, memory), question)


def with_other_chat(own: Sequence[Item], pools: Pools, chance: random.Random, days_ago: float) -> list[Item]:
    """Adds some sessions from the pools, the newest of them at least `days_ago`."""
    items, used, users = list(own), {item.record.session_id for item in own}, {item.record.user_id for item in own}
    for _ in range(chance.choice(_OTHER_SESSIONS)):
        session = chance.choice(chance.choice(pools))
        if (record := session[0].record).session_id not in used and record.user_id not in users:
            used.add(record.session_id)
            shift = TODAY - timedelta(days=days_ago + 120 * chance.random() ** 1.5) - record.valid_from
            items += (_moved(item, shift) for item in session if item.record.status == "active")
    return items


def _moved(item: Item, shift: timedelta) -> Item:
    record = item.record
    sources = [source.model_copy(update={"message_id": OTHER}) for source in record.sources]
    moved = record.model_copy(update={"valid_from": record.valid_from + shift, "outdated_at": None, "sources": sources})
    return replace(item, record=moved)
