"""The training lives: model-written runs of one person's statements, each marked with the earlier ones that it revises.

In `lives/*.txt` a line is `label|revised labels|text`, and an empty line ends a life.
"""

import random
from collections.abc import Iterator
from datetime import timedelta
from importlib.resources import files

from stillroom.learning.training.scenes import TODAY
from stillroom.model.labelled import Conversation

_SESSION_GOES_ON = 0.5
_DAYS = 120


def read_lives() -> Iterator[Conversation]:
    for file in sorted(files("stillroom.learning.training").joinpath("lives").iterdir(), key=lambda file: file.name):
        for number, text in enumerate(file.read_text(encoding="utf-8").strip().split("\n\n")):
            yield _life(f"{file.name}-{number}", [line.split("|") for line in text.strip().split("\n")])


def _life(name: str, lines: list[list[str]]) -> Conversation:
    chance, session = random.Random(name), 0
    messages, stale = [], []
    for at, (label, revised, text) in enumerate(lines):
        session = session if chance.random() < _SESSION_GOES_ON else at
        when = TODAY - timedelta(days=_DAYS * (1 - session / len(lines))) + timedelta(minutes=at)
        messages.append(
            {"id": label, "session_id": f"{name}/{session}", "role": "user", "content": text, "created_at": when}
        )
        stale += [{"ids": revised.split(","), "ended_by": [label]}] * (revised != "-")
    question = {"question": "What has changed?", "evidence": [], "stale": stale}
    return Conversation.model_validate({"user_id": name, "messages": messages, "questions": [question]})
