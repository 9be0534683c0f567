"""Chats with a request to forget, or a look-alike, and what the real pipeline remembers of them.

`python -m tests.support.forgetting_cases FILE…` scores files of cases; docs/forgetting.md describes them.
"""

import asyncio
import json
import re
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from stillroom.model.messages import StoredMessage
from stillroom.providers.classifier import load_classifier
from stillroom.remember.pipeline import remember
from stillroom_extraction.choose import load_reader


def chat(script):
    """Turns are split by " | " and sessions by " || ". The assistant's start with "a: "."""
    return [
        StoredMessage(
            tenant="t",
            user_id="u",
            session_id=f"s{day}",
            id=f"m{at}",
            role="assistant" if turn.startswith("a: ") else "user",
            content=turn.removeprefix("a: "),
            created_at=datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=3 * day, minutes=at),
        )
        for day, session in enumerate(script.split(" || "))
        for at, turn in enumerate(session.split(" | "))
    ]


def cases_in(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def faults(case, memories):
    """The patterns that should be gone and are not, and those that should be kept and are not."""
    shown = "\n".join(memory.text for memory in memories)
    held = "\n".join(f"{m.text} {m.context} {m.entities} {[s.quote for s in m.sources]}" for m in memories)
    leaked = [pattern for pattern in case["gone"] if re.search(pattern, held, re.IGNORECASE)]
    return leaked, [pattern for pattern in case["kept"] if not re.search(pattern, shown, re.IGNORECASE)]


async def score(paths):
    classifier = await load_classifier()
    reader = load_reader(classifier)
    for path in paths:
        cases = cases_in(path)
        found = [faults(case, await remember(chat(case["script"]), reader, classifier)) for case in cases]
        for line, (leaked, lost) in enumerate(found, 1):
            if leaked or lost:
                print(f"line {line}: leaks {leaked}, loses {lost}")
        print(
            f"{path}: {found.count(([], []))} of {len(cases)} right;",
            f"{sum(len(leaked) for leaked, _ in found)} of {sum(len(case['gone']) for case in cases)} leaked;",
            f"{sum(len(lost) for _, lost in found)} of {sum(len(case['kept']) for case in cases)} lost",
        )


if __name__ == "__main__":
    asyncio.run(score(sys.argv[1:]))
